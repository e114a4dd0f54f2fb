"""The problem's own requirements, for the experimenter and the grader alike."""

import logging
import re
from collections.abc import Iterable
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from autocodabench.core.errors import InputError
from autocodabench.core.files import hash_values
from autocodabench.repair.probe import Probe
from autocodabench.sandbox.packages import cached_packages
from autocodabench.sandbox.protocol import Mount

log = logging.getLogger("autocodabench")


def requirement_mounts(text: str, probe: Probe, image: str) -> list[Mount]:
    """Wheels for the image's Python, unpacked on the host once and mounted read-only, unless the image has them all."""
    lines = [re.sub(r"(^|\s)#.*", "", line).strip() for line in text.splitlines()]
    wanted = [_requirement(line) for line in lines if line]
    if not wanted:
        return []
    answers = probe.ask(image)
    installed = _versions(answers.packages)
    if all(_is_met(each, installed) for each in wanted):
        return []
    log.info("Fetching the problem's requirements")
    arguments = [
        "--python-version",
        answers.python,
        "--python-platform",
        f"{probe.sandbox.images.architecture(image)}-manylinux_2_28",
        *map(str, wanted),
    ]
    folder: Path = cached_packages(f"requirements-{hash_values(arguments)[:16]}", arguments)
    return [Mount(folder, "/requirements")]


def _versions(pins: Iterable[str]) -> dict[str, str]:
    parts = (pin.partition("==") for pin in pins)
    return {canonicalize_name(name): version for name, _, version in parts}


def _is_met(requirement: Requirement, installed: dict[str, str]) -> bool:
    """Never with extras, as a list of versions does not show them."""
    version = installed.get(canonicalize_name(requirement.name))
    return not requirement.extras and version is not None and requirement.specifier.contains(version)


def _requirement(line: str) -> Requirement:
    try:
        requirement = Requirement(line)
    except InvalidRequirement:
        requirement = None
    if requirement is None or requirement.url:
        raise InputError(
            f"requirements.txt: '{line}' is not a package name with an optional version. Put anything else into an"
            " image, and give --image."
        )
    return requirement
