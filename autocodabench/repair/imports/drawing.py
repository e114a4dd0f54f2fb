"""The statements that only draw, and what must remain of each when it is dropped."""

import ast

from autocodabench.spec.expressions import dotted

DRAWING = {
    *("IPython", "altair", "bokeh", "graphviz", "matplotlib", "missingno", "mpl_toolkits", "plotly", "plotnine"),
    *("pydot", "pydotplus", "pylab", "scikitplot", "seaborn"),
}
# These share a library with plots, but compute, or draw on NumPy's global random state.
_NOT_ONLY_DRAWING = {"stripplot", "catplot", "factorplot", "random", "seed", "shuffle", "get_ipython", "copyto", "put"}
_WITHOUT_EFFECT = {"range", "len", "str", "int", "float", "round", "abs", "dict"}


def drawing_statements(nodes: list[ast.AST], names: set[str]) -> dict[ast.stmt, str] | None:
    """Each statement that draws through these names, with its replacement. None if their values are needed."""
    names = set(names)
    statements = [node for node in nodes if isinstance(node, ast.Expr | ast.Assign)]
    found: dict[ast.stmt, str] = {}
    while fresh := [each for each in statements if each not in found and _draws(each, names)]:
        for statement in fresh:
            names |= _assigned_by(statement)  # a figure or its axes
            found[statement] = ""
    kept = {statement: _effects_in(statement, names) for statement in found}
    dropped = {node for statement in found for node in ast.walk(statement)}
    dropped -= {node for effects in kept.values() for effect in effects for node in ast.walk(effect)}
    if any(_variable(node) in names and node not in dropped for node in nodes):
        return None
    return {each: "; ".join(f"({ast.unparse(effect)})" for effect in kept[each]) or "pass" for each in found}


def _variable(node: ast.AST) -> str | None:
    if isinstance(node, ast.arg):
        return node.arg
    return node.id if isinstance(node, ast.Name) else None


def _chain(node: ast.expr) -> list[ast.expr]:
    """For `ax[0].plot(x)`: that call, `ax[0].plot`, `ax[0]` and `ax`."""
    if isinstance(node, ast.Call):
        return [node, *_chain(node.func)]
    if isinstance(node, ast.Attribute | ast.Subscript):
        return [node, *_chain(node.value)]
    return [node]


def _draws(statement: ast.Expr | ast.Assign, names: set[str]) -> bool:
    def is_drawing(node: ast.expr) -> bool:
        chain = _chain(node)
        words = {link.attr if isinstance(link, ast.Attribute) else _variable(link) for link in chain}
        return _variable(chain[-1]) in names and not words & _NOT_ONLY_DRAWING

    if isinstance(statement, ast.Expr):
        return is_drawing(statement.value)
    if all(isinstance(target, ast.Attribute | ast.Subscript) and is_drawing(target) for target in statement.targets):
        return True  # a style, such as rcParams["font.size"] = 9
    parts = [node for target in statement.targets for node in ast.walk(target)]
    return is_drawing(statement.value) and not any(isinstance(part, ast.Attribute | ast.Subscript) for part in parts)


def _assigned_by(statement: ast.stmt) -> set[str]:
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    names = [node for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _effects_in(node: ast.AST, names: set[str]) -> list[ast.expr]:
    """The arguments that must still be evaluated, as they may train or draw random numbers."""
    if isinstance(node, ast.Call):
        is_harmless = dotted(node.func) in _WITHOUT_EFFECT or _variable(_chain(node)[-1]) in names
        if not is_harmless:
            return [node]
    if isinstance(node, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.Await):
        return [node]
    effects = [effect for child in ast.iter_child_nodes(node) for effect in _effects_in(child, names)]
    decides_when = ast.IfExp | ast.BoolOp | ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
    return [node] if effects and isinstance(node, decides_when) else effects
