"""Code in the form it has after every port, so that it reads the same before and after one."""

import ast
import re

from autocodabench.core.syntax import parse_expression, parse_module, parse_quietly
from autocodabench.repair.names import Imports, spread_into
from autocodabench.repair.table.ports import plain_keras, ports
from autocodabench.spec.expressions import dotted


def canonical(script: str) -> ast.Module:
    module = _tolerant_parse(script)
    _Canonical(Imports(module), spread_into(module)).visit(module)
    return ast.fix_missing_locations(module)


def _tolerant_parse(script: str) -> ast.Module:
    """Code too old or broken to parse is read without its bad lines, which then count as new once mended."""
    script = (
        re.sub(
            r"(?m)^(\s*)print (?!\()(.*)$",
            r"\1print(\2)",
            re.sub(r"(?m)^(\s*except [\w.]+), (\w+):", r"\1 as \2:", script),
        )
        if not parse_quietly(script)
        else script
    )
    lines = script.split("\n")
    for _ in range(30):
        try:
            return parse_quietly("\n".join(lines)) or parse_module("\n".join(lines))
        except SyntaxError as error:
            bad = min(error.lineno or 1, len(lines)) - 1
            lines[bad] = re.sub(
                r"\S.*",
                "if True:" if re.match(r"\s*(def|class|if|for|while|with)\b", lines[bad]) else "pass",
                lines[bad],
            )
        except (ValueError, RecursionError, MemoryError):
            break
    return ast.Module([], [])


class _Canonical(ast.NodeTransformer):
    def __init__(self, imports: Imports, spread: dict[str, str]) -> None:
        self._imports, self._spread = imports, spread
        self._methods = {each.old.rpartition(".")[2]: each.new for each in ports().methods}

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return self._resolved(node) or node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        node.attr = self._methods.get(node.attr, node.attr)
        return self._resolved(node) or self.generic_visit(node)

    def _resolved(self, node: ast.Name | ast.Attribute) -> ast.AST | None:
        name = self._imports.resolve(node)
        return (
            ast.copy_location(ast.Name(plain_keras(ports().successor(name)).removeprefix("builtins."), node.ctx), node)
            if name
            else None
        )

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        _name_the_axis(node)
        result = node
        for keyword in list(node.keywords):
            name = dotted(node.func) or f"*.{getattr(node.func, 'attr', '')}"
            matching = [
                (port, call)
                for port in ports().arguments
                for call in port.calls
                if _same(call, name) and port.fits(call, keyword.arg, ast.unparse(keyword.value))
            ]
            for port, _ in matching[:1]:
                keyword.arg = port.new
                if port.value:
                    keyword.value = ast.copy_location(parse_expression(port.value), keyword)
                node.keywords = [each for each in node.keywords if each is not keyword or port.new]
                if port.function and isinstance(node.func, ast.Attribute):
                    node.func.attr = port.function.rpartition(".")[2]
                elif port.function:
                    node.func = ast.copy_location(ast.Name(port.function, ast.Load()), node)
                result = (
                    ast.copy_location(ast.Call(ast.Name(port.wrap, ast.Load()), [node], []), node)
                    if port.wrap
                    else result
                )
        takes_root = (dotted(node.func) or "").endswith(".sqrt") and node.args
        return _rooted(node.args[0] if takes_root else None) or result

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        """Arguments held in a dictionary read as the call that they are for."""
        function, held = self._spread.get(ast.unparse(node.targets[0])), node.value
        if function and isinstance(held, ast.Dict) and all(isinstance(key, ast.Constant) for key in held.keys):
            pairs = [
                ast.copy_location(ast.keyword(str(getattr(key, "value", "")), value), value)
                for key, value in zip(held.keys, held.values, strict=True)
            ]
            node.value = ast.copy_location(ast.Call(ast.Name(plain_keras(function), ast.Load()), [], pairs), held)
        elif function and isinstance(held, ast.Call) and dotted(held.func) == "dict":
            held.func = ast.Name(plain_keras(function), ast.Load())
        return self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        return _rooted(node.left if ast.unparse(node).endswith(") ** 0.5") else None) or node


def _name_the_axis(call: ast.Call) -> None:
    """pandas 2 takes an axis only by name, and drop(x, axis=1) is drop(columns=x)."""
    method = (dotted(call.func) or getattr(call.func, "attr", "")).rpartition(".")[2]
    if method in ("drop", "concat") and len(call.args) == 2:
        call.keywords.append(ast.copy_location(ast.keyword("axis", call.args.pop()), call))
    by_column = [each for each in call.keywords if each.arg == "axis" and ast.unparse(each.value) in ("1", "'columns'")]
    if method == "drop" and len(call.args) == 1 and by_column:
        by_column[0].arg, by_column[0].value = "columns", call.args.pop()


def _same(listed: str, name: str) -> bool:
    return listed.rpartition(".")[2] == name.rpartition(".")[2] and listed.partition(".")[0] in (
        "*",
        name.partition(".")[0],
    )


def _rooted(node: ast.AST | None) -> ast.Call | None:
    """The root of a mean squared error, as the function that has that name."""
    name = dotted(node.func) or "" if isinstance(node, ast.Call) else ""
    if isinstance(node, ast.Call) and re.fullmatch(r"sklearn\..*\.mean_squared(_log)?_error", name):
        node.func = ast.Name(name.replace(".mean_", ".root_mean_"), ast.Load())
        return node
    return None
