"""Putting a bundle's own make_predictions.py beside a submitted model."""

import re

from autocodabench.compiler.rendering import TEMPLATES
from autocodabench.repair.interface import DRIVER, Interface
from autocodabench.repair.protocol import Files


def driver_files(interface: Interface, submitted: Files) -> Files:
    """The script and the modules that it imports. One whose name the submission has taken gets another."""
    if interface.driver is None:
        return {DRIVER: (TEMPLATES / DRIVER).read_bytes()}
    files = {DRIVER: interface.driver, **interface.driver_modules}
    for name, content in interface.driver_modules.items():
        if "/" not in name and submitted.get(name, content) != content:
            old = new = name.removesuffix(".py")
            while f"{new}.py" in submitted | files:
                new = f"kit_{new}"
            files[f"{new}.py"] = files.pop(name)
            files = {each: _importing(code, old, new) for each, code in files.items()}
    return {name: content for name, content in files.items() if name not in submitted}


def _importing(code: bytes, old: str, new: str) -> bytes:
    name = re.escape(old)
    forms = {
        rf"from {name}(?= import)": f"from {new}",
        rf"import {name}(?= as )": f"import {new}",
        rf"import {name}(?=\s*$)": f"import {new} as {old}",
    }
    for before, after in forms.items():
        code = re.sub(rf"(?m)^([ \t]*){before}".encode(), rf"\1{after}".encode(), code)
    return code
