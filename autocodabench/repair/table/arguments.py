"""Porting the arguments of calls, also those that are held in a dictionary."""

import ast
from collections.abc import Sequence

import libcst as cst
from libcst.metadata import ParentNodeProvider

from autocodabench.core.syntax import parse_quietly
from autocodabench.repair.codemod import Change, Rewriter, text_of, with_first_argument
from autocodabench.repair.names import spread_into
from autocodabench.repair.table.ports import ArgumentPort, plain_keras, ports

ANYWHERE = "*"  # as a call in the table: any call, and any dictionary
_TIGHT = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))
_NOT_GIVEN, _UNKNOWN = "", "?"


def cause_of(port: ArgumentPort, call: str) -> str:
    """Names one entry of the table, for one of its calls."""
    return f"{call} {port.model_dump_json(exclude_defaults=True)}"


class PortArguments(Rewriter):
    """Applies the given entries to each call, in their order."""

    def __init__(self, confirmed: Sequence[tuple[ArgumentPort, str]]) -> None:
        super().__init__()
        self._all = confirmed
        self._confirmed = confirmed  # those of them whose keyword is in the script
        self._spread: dict[str, str] = {}

    def rewrite(self, script: str) -> str:
        self._confirmed = [(port, call) for port, call in self._all if _may_be_in(script, port, call)]
        module = parse_quietly(script)
        self._spread = spread_into(module) if module else {}
        return super().rewrite(script) if self._confirmed else script

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.BaseExpression:
        names = {ANYWHERE, plain_keras(self.imported_name(original_node.func) or "")}
        if isinstance(original_node.func, cst.Attribute):
            names.add(f"*.{original_node.func.attr.value}")
        held_for = self._spread_into(original_node) if text_of(original_node.func) == "dict" else ""
        call, outer = updated_node, None
        for port, name in self._confirmed:
            applies = name in names or (name == held_for and _fits_a_dictionary(port))
            if not applies or not _fits(port, call):
                continue
            if (port.wrap or port.through) and (outer or self._is_wrapped(original_node)):
                continue
            ported = self._with_function(port, _with_arguments(port, call))
            self._note(port, name, call, _enclosed(port, ported))
            call, outer = ported, (port if port.wrap or port.through else outer)
        return _enclosed(outer, call) if outer else call

    def leave_Dict(self, original_node: cst.Dict, updated_node: cst.Dict) -> cst.BaseExpression:
        """A dictionary is read as the call that it is for."""
        names, held = (ANYWHERE, self._spread_into(original_node)), updated_node
        for port, name in self._confirmed:
            if name in names and _fits_a_dictionary(port) and _fits(port, _as_call(held)):
                ported = held.with_changes(elements=[new for each in held.elements for new in _elements(port, each)])
                self._note(port, name, held, ported)
                held = ported
        return held

    def _spread_into(self, node: cst.CSTNode) -> str:
        parent = self.get_metadata(ParentNodeProvider, node)
        variable = text_of(parent.targets[0].target) if isinstance(parent, cst.Assign) else ""
        return plain_keras(self._spread.get(variable, ""))

    def _is_wrapped(self, node: cst.Call) -> bool:
        argument = self.get_metadata(ParentNodeProvider, node)
        outer = self.get_metadata(ParentNodeProvider, argument, None)
        wraps = {port.wrap for port in ports().arguments}
        return isinstance(outer, cst.Call) and isinstance(outer.func, cst.Name) and outer.func.value in wraps

    def _with_function(self, port: ArgumentPort, call: cst.Call) -> cst.Call:
        if not port.function:
            return call
        if isinstance(call.func, cst.Attribute):
            return call.with_changes(func=call.func.with_changes(attr=cst.Name(port.function.rpartition(".")[2])))
        return call.with_changes(func=self.by_own_name(port.function))

    def _note(self, port: ArgumentPort, name: str, before: cst.CSTNode, after: cst.CSTNode) -> None:
        texts = [" ".join(text_of(each).split()) for each in (before, after)]
        self.changes.append(Change(cause_of(port, name), texts[0], texts[1], port.caveat))


def _may_be_in(script: str, port: ArgumentPort, call: str) -> bool:
    if port.old and not port.absent and port.position is None:
        return port.old in script
    return call.rpartition(".")[2] in script


def _fits_a_dictionary(port: ArgumentPort) -> bool:
    """Only a change to the argument itself can be made there."""
    needs_the_call = port.function or port.wrap or port.through or port.absent or port.position is not None
    drops_on_a_guess = port.beside and not port.new  # the call may have more arguments than the dictionary
    return port.calls == [ANYWHERE] or not (needs_the_call or drops_on_a_guess)


def _fits(port: ArgumentPort, call: cst.Call) -> bool:
    if any(_value_of(name, call) not in values for name, values in port.beside.items()):
        return False
    if not port.old:
        return True
    if port.absent:
        return _value_of(port.old, call) == _NOT_GIVEN
    if port.position is None:
        value = _value_of(port.old, call)
        return value not in (_NOT_GIVEN, _UNKNOWN) and port.takes(value)
    unnamed = [each for each in call.args if not each.keyword and each.star != "**"]
    extra = unnamed[port.position :]
    can_be_named = 0 < len(extra) <= 1 + len(port.following) and not any(each.star for each in unnamed)
    return can_be_named and port.takes(_literal(extra[0].value))


def _value_of(keyword: str, call: cst.Call) -> str:
    for argument in call.args:
        if argument.keyword and argument.keyword.value == keyword:
            return _literal(argument.value)
    may_hide_it = any(each.star for each in call.args) or sum(not each.keyword for each in call.args) > 1
    return _UNKNOWN if may_hide_it else _NOT_GIVEN


def _with_arguments(port: ArgumentPort, call: cst.Call) -> cst.Call:
    if port.through or not port.old:
        return call
    arguments = list(call.args)
    if port.position is not None:
        for place, name in enumerate([port.old, *port.following], port.position):
            if place < len(arguments) and not arguments[place].keyword and not arguments[place].star:
                arguments[place] = arguments[place].with_changes(keyword=cst.Name(name), equal=_TIGHT)
    elif not port.absent:
        place = next(place for place, each in enumerate(arguments) if each.keyword and each.keyword.value == port.old)
        outdated = arguments.pop(place)
        if port.new:
            value = cst.parse_expression(port.value) if port.value else outdated.value
            arguments.insert(place, outdated.with_changes(keyword=cst.Name(port.new), value=value))
        elif arguments and place == len(arguments):
            ending = {"comma": outdated.comma, "whitespace_after_arg": outdated.whitespace_after_arg}
            arguments[-1] = arguments[-1].with_changes(**ending)
    added = {port.old: port.value} if port.absent and port.value else port.adds
    arguments += [cst.Arg(cst.parse_expression(value), cst.Name(name), _TIGHT) for name, value in added.items()]
    return call.with_changes(args=arguments)


def _enclosed(port: ArgumentPort, call: cst.Call) -> cst.Call:
    if port.wrap:
        return cst.Call(cst.Name(port.wrap), [cst.Arg(call)])
    if port.through:
        return call.with_changes(func=cst.Name(port.through), args=with_first_argument(call.func, call))
    return call


def _as_call(held: cst.Dict) -> cst.Call:
    arguments = []
    for element in held.elements:
        key = _key_of(element)
        arguments.append(cst.Arg(element.value, cst.Name(key)) if key else cst.Arg(element.value, star="**"))
    return cst.Call(cst.Name("dict"), arguments)


def _key_of(element: cst.BaseDictElement) -> str:
    if not isinstance(element, cst.DictElement) or not isinstance(element.key, cst.SimpleString):
        return ""
    return element.key.raw_value if element.key.raw_value.isidentifier() else ""


def _elements(port: ArgumentPort, element: cst.BaseDictElement) -> list[cst.BaseDictElement]:
    """What takes the place of one element of a dictionary."""
    if not isinstance(element, cst.DictElement) or _key_of(element) != port.old:
        return [element]
    if not port.new:
        return []
    key = cst.parse_expression(text_of(element.key).replace(port.old, port.new))
    value = cst.parse_expression(port.value) if port.value else element.value
    added = [
        cst.DictElement(cst.SimpleString(repr(name)), cst.parse_expression(each)) for name, each in port.adds.items()
    ]
    return [*added, element.with_changes(key=key, value=value)]


def _literal(node: cst.BaseExpression) -> str:
    module = parse_quietly(f"({text_of(node)})")
    return ast.unparse(module.body[0].value) if module and isinstance(module.body[0], ast.Expr) else _UNKNOWN
