"""The table of defaults that libraries have changed."""

import functools
import re
import tomllib
from pathlib import Path

from autocodabench.core.results import Record

Version = tuple[int, ...]


def version_of(text: str) -> Version:
    """Without its last zeros, so that 1.0 and 1.0.0 compare as equal."""
    found = re.search(r"\d+(\.\d+)*", text)
    return tuple(map(int, re.sub(r"(\.0+)+$", "", found[0]).split("."))) if found else ()


def parts_of(release: str) -> tuple[str, Version]:
    """The library's module and its version, for a release such as 'scikit-learn 0.22'."""
    library, _, version = release.lower().rpartition(" ")
    return library.replace("scikit-learn", "sklearn"), version_of(version)


class Default(Record):
    """One default that a release changed. defaults.toml explains the fields."""

    release: str
    calls: list[str]
    argument: str = ""
    aliases: list[str] = []
    position: int | dict[str, int] = {}
    old: str = ""
    instead: str = ""
    around: str = ""
    was: str = ""
    when: str = ""
    unless: str = ""
    beside: str = ""
    caveat: str = ""
    doubt_when: str = ""
    minor: bool = False
    minor_when: str = ""
    if_text: str = ""

    @property
    def library(self) -> str:
        return parts_of(self.release)[0]

    @property
    def version(self) -> Version:
        return parts_of(self.release)[1]

    @property
    def old_way(self) -> str:
        return self.was or f"{self.argument}={self.old}"

    def position_in(self, call: str) -> int | None:
        return self.position if isinstance(self.position, int) else self.position.get(call)

    def concerns(self, arguments: str) -> bool:
        return bool(re.search(self.when, arguments)) and not (self.unless and re.search(self.unless, arguments))

    def is_minor(self, arguments: str) -> bool:
        return self.minor or bool(self.minor_when and re.search(self.minor_when, arguments))

    def caveat_for(self, arguments: str) -> str:
        return self.caveat if re.search(self.doubt_when, arguments) else ""


@functools.cache
def defaults() -> list[Default]:
    table = tomllib.loads(Path(__file__).with_name("defaults.toml").read_text(encoding="utf-8"))
    return [Default.model_validate(entry) for entry in table["defaults"]]


def known_old_defaults() -> set[tuple[str, str, str]]:
    """Each class or function by its last name, with an argument and that argument's old default."""
    pins = [each for each in defaults() if each.old]
    return {(call.rpartition(".")[2], each.argument, each.old) for each in pins for call in each.calls}
