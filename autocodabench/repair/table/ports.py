"""The table of API changes, and of the port for each."""

import functools
import re
import tomllib
from pathlib import Path

from autocodabench.core.results import Record
from autocodabench.repair.old_forms import OLD_FORM


class Renamed(Record):
    """A name that a release replaced with another, or that one of our old forms now stands for."""

    release: str
    old: str
    new: str
    caveat: str = ""


class ArgumentPort(Record):
    """An argument that a release renamed, changed or dropped. The head of ports.toml explains the fields."""

    release: str
    calls: list[str]
    old: str
    when: list[str] = []
    unless: list[str] = []
    beside: dict[str, list[str]] = {}
    position: int | None = None
    following: list[str] = []
    absent: bool = False
    library: str = ""
    symptom: str = ""
    ignored: bool = False
    new: str | None = None
    value: str | None = None
    adds: dict[str, str] = {}
    function: str | None = None
    wrap: str | None = None
    through: str | None = None
    caveat: str = ""
    use: str = "{f}({a}).fit(X, y)"
    sample: str = "None"

    def fits(self, function: str, keyword: str | None, value: str) -> bool:
        """Whether this keyword is outdated whatever else the call and the run hold, and its port changes no more."""
        depends = self.beside or self.absent or self.library or self.symptom or self.position is not None
        named = function in self.calls or f"*.{function.rpartition('.')[2]}" in self.calls
        return not depends and not self.wrap and named and keyword == self.old and self.takes(value)

    def takes(self, value: str) -> bool:
        return (not self.when or value in self.when) and value not in self.unless

    def examples(self, call: str) -> tuple[str, str]:
        """One use before the port, and the same after it. An old form is left out: the image has none."""
        value = next(iter(self.when), self.sample)
        outdated = value if self.position is not None else f"{self.old}={value}"
        before = self.use.format(f=call.replace("*", "frame"), a="" if self.absent else outdated)
        function = (self.function or call).replace("*", "frame")
        argument = f"{self.new}={self.value or value}" if self.new else ""
        after = self.use.format(f=function, a=argument)
        return before, after


class Ports(Record):
    """The whole of ports.toml."""

    changed: list[str]
    names: list[Renamed]
    methods: list[Renamed]
    common_methods: list[Renamed]
    attributes: list[Renamed]
    arguments: list[ArgumentPort]

    @property
    def members(self) -> list[Renamed]:
        return [*self.methods, *self.common_methods, *self.attributes]

    @functools.cached_property
    def words(self) -> set[str]:
        """All that a port may take out of code, and the arguments that it may name."""
        texts = [each.old for each in [*self.names, *self.methods]]
        texts += [
            text for each in self.arguments for text in (each.old, each.new or "", each.function or "", *each.when)
        ]
        return set(re.findall(r"[A-Za-z_]\w+", " ".join(texts)))

    def entry_for(self, name: str) -> Renamed | None:
        return _entry_among(self.names, name)

    def has_changed(self, name: str) -> bool:
        return any(name == each or name.startswith(each + ".") for each in self.changed)

    def successor(self, name: str) -> str:
        """The library's own name for it today. Where an old form stands in, that is only the nearest thing."""
        own = [each for each in self.names if not each.new.startswith(OLD_FORM)]
        return self._after(name, _entry_among(own, name))

    def ported_name(self, name: str) -> str:
        return self._after(name, self.entry_for(name))

    def _after(self, name: str, entry: Renamed | None) -> str:
        return entry.new + name[len(entry.old) :] if entry and not self.has_changed(name) else name


def _entry_among(entries: list[Renamed], name: str) -> Renamed | None:
    covering = [each for each in entries if name == each.old or name.startswith(each.old + ".")]
    return max(covering, key=lambda each: len(each.old), default=None)


@functools.cache
def ports() -> Ports:
    table = tomllib.loads(Path(__file__).with_name("ports.toml").read_text(encoding="utf-8"))
    caveats = table.pop("caveats")
    for kind in ("names", "methods", "common_methods", "attributes"):
        table[kind] = [
            {"release": release, "old": old, "new": new, "caveat": caveats.get(old, "")}
            for release, pairs in table[kind].items()
            for old, new in pairs.items()
        ]
    return Ports.model_validate(table)


def plain_keras(name: str) -> str:
    """Keras is the same library under either name."""
    return name.removeprefix("tensorflow.") if name.startswith("tensorflow.keras.") else name
