"""A thin wrapper that gives the author's model the names and the output shape that a bundle wants."""

from autocodabench.core.results import Deviation
from autocodabench.repair.interface import Interface
from autocodabench.repair.protocol import Files, Repair
from autocodabench.repair.wrapping.choice import NotWrappable, Submission
from autocodabench.repair.wrapping.plan import Wrapping

MARK = b"Presents the submitted code, unchanged"


def is_wrapped(files: Files, interface: Interface) -> bool:
    return MARK in files.get(interface.file, b"")


def defines_model(files: Files, interface: Interface) -> bool:
    """Whether the rules find one class, factory or pair of functions. A plain script is better run as it is."""
    if is_wrapped(files, interface):
        return True
    wrapping = _plan(files, interface)
    return isinstance(wrapping, Wrapping) and wrapping.choice.model.kind != "object"


def wrap(files: Files, interface: Interface, *, reshape: bool, failed_on_import: bool = False) -> Repair | None:
    """With `reshape`, wrap even where the names are right, as the output's shape may be the fault."""
    wrapping = _plan(files, interface)
    if not isinstance(wrapping, Wrapping):
        return None
    is_due = not wrapping.fits or wrapping.program or (failed_on_import and wrapping.trims)
    return wrapping.repair() if is_due or (reshape and not interface.wants_probabilities) else None


def why_not_wrapped(files: Files, interface: Interface) -> str:
    refusal = _plan(files, interface)
    return refusal if isinstance(refusal, str) else ""


def why_it_needs_a_wrapper(files: Files, interface: Interface) -> str:
    """For code that has passed with no wrapper, and so with its defaults."""
    wrapping = _of_fitting_code(files, interface)
    if not wrapping or not wrapping.program:
        return ""
    return f"It ran with its defaults, but its author's predictions come from {wrapping.choice.use}."


def doubt_about_defaults(files: Files, interface: Interface) -> Deviation | None:
    """For the same code, where the author's own use differs but may be only a trial."""
    wrapping = _of_fitting_code(files, interface)
    if not wrapping or not wrapping.choice.caveats:
        return None
    return Deviation(
        original=str(wrapping.choice.model),
        change="run as it stands",
        reason="it has the names that the bundle calls",
        files=[interface.file],
        caveat="; ".join(wrapping.choice.caveats),
    )


def _of_fitting_code(files: Files, interface: Interface) -> Wrapping | None:
    wrapping = _plan(files, interface) if interface.file in files else None
    return wrapping if isinstance(wrapping, Wrapping) and wrapping.fits else None


def _plan(files: Files, interface: Interface) -> Wrapping | str:
    """Or else why there is none, which is nothing where the code has its wrapper already."""
    try:
        return "" if is_wrapped(files, interface) else Wrapping(Submission(files, interface), files)
    except NotWrappable as refusal:
        return str(refusal)
    except RecursionError:
        return f"The code is nested too deeply for the rules to read. Add a class {interface.name} in {interface.file}."
