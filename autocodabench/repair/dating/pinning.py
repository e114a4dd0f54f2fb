"""Putting old defaults back into the calls that leave them out."""

import ast
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from autocodabench.core.results import Deviation
from autocodabench.repair.dating.age import Age
from autocodabench.repair.dating.defaults import Default, defaults
from autocodabench.repair.dating.reliance import Reliance, keywords_of, reliances_in, uses_in
from autocodabench.repair.names import local_modules
from autocodabench.repair.old_forms import OLD_FORM, with_old_forms
from autocodabench.repair.protocol import Files, Repair
from autocodabench.repair.python2.reading import parsed
from autocodabench.repair.script import Script, last_name
from autocodabench.repair.sources import place_in, with_script
from autocodabench.repair.table.ports import ports

_LEFT = "# Old default, not restored: "  # said in the code too, so that it is said once
_DECIDE_MULTI_CLASS = ("OneVsRestClassifier", "OneVsOneClassifier", "_old_one_vs_rest", "_old_multinomial", "_old_auto")


@dataclass
class _Pin:
    """What was done about one reliance."""

    reliance: Reliance
    change: str  # nothing, if it could not be put back
    caveat: str


class Pinner:
    """Pins the defaults that a submission is proven to be older than, and that the image has changed."""

    def __init__(self, age: Age, as_it_came: dict[str, Script], image_has: Callable[[str], bool]) -> None:
        self._age = age
        self._image_has = image_has
        self._own_modules = local_modules(list(as_it_came))
        self._own_names = _defined_in(as_it_came)
        self._text = "\n".join(script.text for script in as_it_came.values())
        self._calls: dict[tuple[str, frozenset[str]], list[set[str]]] = {}  # the keywords of calls that look alike
        for script in as_it_came.values():
            for use in uses_in(script, self._own_modules, self._own_names):
                for call in use.calls:
                    self._calls.setdefault((use.name, _looks_of(call)), []).append(keywords_of(call))

    def reliances(self, script: Script) -> list[Reliance]:
        return list(reliances_in(script, self._own_modules, self._own_names))

    def pin(self, files: Files, scripts: dict[str, Script], *, proven_only: bool = False) -> Repair:
        """With `proven_only`, leave out what only stops an error."""
        pinned = dict(files)
        deviations: dict[tuple[str, str, str], Deviation] = {}
        said = {line for script in scripts.values() for line in script.text.split("\n") if line.startswith(_LEFT)}
        for name, script in scripts.items():
            due = [each for each in self.reliances(script) if self._is_due(each.default, proven_only)]
            pins = [each for each in self._pins(script, due) if each.change or _remark(each) not in said]
            text = _finished(script, pins, said)
            if not pins:
                continue
            if text is None:
                pins = [_Pin(each.reliance, "", "it could not be written into this call") for each in pins]
                pins = [each for each in pins if _remark(each) not in said]
                text = _with_remarks(script.text, pins, said)
            pinned[name] = with_script(name, files[name], text)
            for pin in pins:
                key = pin.reliance.name, pin.reliance.default.old_way, pin.caveat
                new = self._deviation(pin, place_in(name, script.text, pin.reliance.line))
                deviation = deviations.setdefault(key, new)
                deviation.files += [] if name in deviation.files else [name]
        return Repair(pinned, list(deviations.values()))

    def _is_due(self, default: Default, proven_only: bool) -> bool:
        if default.if_text:
            return not proven_only and default.if_text in self._text and self._image_has(default.release)
        return bool(self._age.proof_before(default.library, default.version)) and self._image_has(default.release)

    def _pins(self, script: Script, due: list[Reliance]) -> list[_Pin]:
        """Make the edits."""
        pins = []
        arguments: dict[ast.Call, list[Default]] = {}
        replaced: set[ast.AST] = set()
        for reliance in due:
            default, node, call = reliance.default, reliance.use.node, reliance.call
            was_given = self._was_given(reliance)
            if was_given == {True} or _is_done(script, reliance):
                continue
            caveat = default.caveat_for(reliance.arguments)
            obstacle = (
                "a call like it gave this argument before its port"
                if True in was_given
                else _obstacle(script, reliance)
            )
            if obstacle or not (default.old or default.instead or default.around):
                pins.append(_Pin(reliance, "", obstacle or caveat))
            elif default.old and call:
                arguments.setdefault(call, []).append(default)
                pins.append(_Pin(reliance, default.old_way, caveat))
            elif default.around:
                script.wrap(node, f"{default.around}(", ")")
                pins.append(_Pin(reliance, f"{default.around}({reliance.name})", caveat))
            elif node not in replaced:
                replaced.add(node)
                script.replace(node, default.instead)
                pins.append(_Pin(reliance, default.instead, caveat))
        for call, pinned in arguments.items():
            _add_arguments(script, call, pinned)
        return pins

    def _was_given(self, reliance: Reliance) -> set[bool]:
        """A port drops some arguments, such as multi_class='multinomial'. Their default was never relied on."""
        argument = reliance.default.argument
        if not reliance.call or reliance.default.old:
            return set()
        return {argument in each for each in self._calls.get((reliance.use.name, _looks_of(reliance.call)), [])}

    def _deviation(self, pin: _Pin, place: str) -> Deviation:
        default = pin.reliance.default
        reason = f"before {default.release}: {default.old_way}"
        caveats = [f"{pin.caveat} ({place})"] if pin.caveat else []
        if not default.if_text and (proof := self._age.proof_before(default.library, default.version)):
            reason += f"; the code is that old, as {proof.sign}"
            caveats += [proof.doubt] if proof.doubt else []
        original = f"{pin.reliance.name} without {default.argument}" if default.argument else pin.reliance.name
        change = pin.change or "left as it is"
        return Deviation(original=original, reason=reason, change=change, files=[], caveat="; ".join(caveats))


def _is_done(script: Script, reliance: Reliance) -> bool:
    node, default = reliance.use.node, reliance.default
    parent = script.parent(node)
    if default.around:
        return isinstance(parent, ast.Call) and last_name(parent.func) == default.around
    if not default.instead:
        return False
    outer = script.parent(reliance.call) if reliance.call else None
    is_decided = isinstance(outer, ast.Call) and last_name(outer.func) in _DECIDE_MULTI_CLASS
    return last_name(node).startswith(OLD_FORM) or (is_decided and reliance.name == "LogisticRegression")


def _obstacle(script: Script, reliance: Reliance) -> str:
    """Why the old way cannot be put back here, if so."""
    default, call = reliance.default, reliance.call
    is_a_base = isinstance(script.parent(reliance.use.node), ast.ClassDef)
    if default.around:
        is_called = call is not None and call.func is reliance.use.node
        return "" if is_called else "it is inherited or handed on, and not called here"
    if default.instead:
        hides_it = default.argument and call and "**" in reliance.arguments and default.argument in script.text
        return f"its hidden arguments may give {default.argument}" if hides_it else ""
    if not default.old:
        return ""
    if not call:
        return "a subclass inherits it" if is_a_base else "it is handed on, and called elsewhere"
    if default.position_in(reliance.use.name) is not None and any(isinstance(each, ast.Starred) for each in call.args):
        return "" if is_a_base and default.position_in(reliance.use.name) else "its arguments are hidden behind *"
    spread = [index for index, each in enumerate(call.keywords) if each.arg is None]
    return "its arguments are hidden behind several **" if len(spread) > 1 else ""


def _add_arguments(script: Script, call: ast.Call, pinned: list[Default]) -> None:
    spread = next((each.value for each in call.keywords if each.arg is None), None)
    if spread is None:
        script.add_argument(call, ", ".join(each.old_way for each in pinned))
        return
    # What the dictionary gives comes later, and so wins.
    entries = "".join(f"{each.argument!r}: {each.old}, " for each in pinned)
    is_simple = isinstance(spread, ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Dict)
    script.wrap(spread, f"{{{entries}**{'' if is_simple else '('}", f"{'' if is_simple else ')'}}}")


def _finished(script: Script, pins: list[_Pin], said: set[str]) -> str | None:
    edited = parsed(script.edited()) if pins else None
    return _with_remarks(with_old_forms(edited.text), pins, said) if edited else None


def _with_remarks(text: str, pins: list[_Pin], said: set[str]) -> str:
    remarks = dict.fromkeys(_remark(each) for each in pins if not each.change)
    lines = "".join(f"{each}\n" for each in remarks if each not in said)
    return text.removesuffix("\n") + "\n" + lines if lines else text


def _remark(pin: _Pin) -> str:
    return f"{_LEFT}{pin.reliance.name}, {pin.reliance.default.old_way}"


def _looks_of(call: ast.Call) -> frozenset[str]:
    """What no port changes in a call, by which it is known again afterwards."""

    def looks() -> Iterator[str]:
        for keyword in call.keywords:
            value = ast.unparse(keyword.value) if isinstance(keyword.value, ast.Constant) else ""
            if keyword.arg == "solver" and value != "'liblinear'":
                yield f"solver={value}"
            elif keyword.arg and keyword.arg not in _changeable():
                yield keyword.arg

    return frozenset(looks())


@functools.cache
def _changeable() -> set[str | None]:
    ported = {name for each in ports().arguments for name in (each.old, each.new, *each.adds)}
    return ported | {each.argument for each in defaults()}


def _defined_in(scripts: dict[str, Script]) -> set[str]:
    statements = [each for script in scripts.values() for each in script.module.body]
    return {each.name for each in statements if isinstance(each, ast.ClassDef | ast.FunctionDef)}
