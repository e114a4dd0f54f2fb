"""The true reason why a submission was not ported, which the last traceback may only hint at."""

import re
import warnings
from dataclasses import dataclass

from autocodabench.core.syntax import parse_module
from autocodabench.repair.guard.verdict import reads_reference
from autocodabench.repair.imports.libraries import lacking, libraries_in, what_to_supply
from autocodabench.repair.imports.unneeded import running_code
from autocodabench.repair.interface import Interface
from autocodabench.repair.names import local_modules
from autocodabench.repair.probe import Probe
from autocodabench.repair.protocol import Diagnosis, Files
from autocodabench.repair.sources import parsed, place_in, script_of
from autocodabench.repair.wrapper import why_not_wrapped


@dataclass
class AskedImage:
    """The image of the run, and the way to ask what it has."""

    probe: Probe
    id: str
    name: str


def explain(files: Files, interface: Interface, diagnosis: Diagnosis, error: str, image: AskedImage) -> str:
    """`error` is the last attempt's. It is left out where it would only mislead."""
    if place := reads_reference(files):
        return f"The submission reads the reference data ({place}), which is off limits. {error}"
    printed = f"{diagnosis.error}\n{diagnosis.output}"
    lacks_wrapper = _lacks_wrapper(printed, interface)
    reasons = []
    if lacks_wrapper or re.search(r"(Syntax|Indentation|Tab)Error", printed):
        reasons.append(_why_it_does_not_parse(files))
    if not any(reasons) and (lacks_wrapper or "AttributeError" in printed or "required positional" in printed):
        reasons.append(why_not_wrapped(files, interface))
    if lacks_wrapper or "No module named" in printed:
        reasons.append(_what_is_missing(files, interface, image))
    only_misleads = lacks_wrapper and any(reasons) and error == diagnosis.error
    return " ".join(filter(None, [*reasons, "" if only_misleads else error]))


def _lacks_wrapper(printed: str, interface: Interface) -> bool:
    module, name = re.escape(interface.module), re.escape(interface.name)
    signs = [
        f"No module named '{module}'",
        f"cannot import name '{name}'",
        f"module '{module}' has no attribute '{name}'",
        f"The submission has no {module}.py",
    ]
    return bool(re.search("|".join(signs), printed))


def _why_it_does_not_parse(files: Files) -> str:
    readable = parsed(files)
    if len(files) == 1 and not any(script_of(name, content).strip() for name, content in files.items()):
        return f"No code can be read from {next(iter(files))}. Check that it is whole, and is Python or a notebook."
    for file in (name for name in files if name.endswith(".py") and name not in readable):
        script = script_of(file, files[file])
        try:
            with warnings.catch_warnings(action="ignore"):
                parse_module(script)
        except SyntaxError as error:
            place = place_in(file, script, error.lineno or 1)
            return f"{place} is not valid Python ({error.msg}), so no model can be read from it. Correct that line."
        except (ValueError, RecursionError, MemoryError):
            return f"{file} cannot be read as Python. Submit the source code as plain text."
    return ""


def _what_is_missing(files: Files, interface: Interface, image: AskedImage) -> str:
    modules, reached = running_code(files, interface)
    imported = {library for file, nodes in reached.items() for library in libraries_in(modules[file], nodes)}
    imported -= local_modules([*files, *(name for name in interface.files if name.startswith("ingestion_program/"))])
    return what_to_supply(lacking(imported, image.probe, image.id), imported, image.name)
