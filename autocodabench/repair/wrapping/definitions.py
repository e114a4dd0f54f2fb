"""A script or a notebook without its exploration: the definitions, and the imports and constants that they need."""

import ast
import copy
import re

from autocodabench.repair.imports.unneeded import REGISTERS
from autocodabench.repair.running import Function, Modules, is_main_block, words_in
from autocodabench.repair.sources import is_notebook, replaced
from autocodabench.repair.wrapping.candidates import FITS
from autocodabench.repair.wrapping.options import PARSES
from autocodabench.repair.wrapping.scopes import Definition, bound_in_scope, free_names, module_attributes
from autocodabench.repair.wrapping.tables import LOADS
from autocodabench.spec.expressions import calls_in

_CONFIGURES = re.compile(r"\w*seed\w*|set_\w+|seterr|\w*filter\w*|append|insert|use_\w+|(en|dis)able_\w+")
_DRAWS = re.compile(r"(plt|sns|mpl|matplotlib|pd)\.")


class Definitions:
    """Decides which top-level statements of some modules the model needs."""

    def __init__(self, modules: Modules, wanted: set[str], supplied: set[str]) -> None:
        """`wanted` are the names that the wrapper takes, and `supplied` the globals that it sets."""
        self._modules = modules
        self._acting = _acting_functions(modules)
        self._needed = set(wanted)
        self._kept: set[ast.stmt] = set()
        self._imported = {
            file: bound_in_scope(each for each in modules[file].body if _is_import(each)) for file in modules
        }
        self._exploring = {file: self._exploration(file) for file in modules}
        for file, module in modules.items():
            if not self.must_trim(file):
                self._needed |= {x.name for each in module.body if isinstance(each, ast.ImportFrom) for x in each.names}
        statements = [(file, each) for file, module in modules.items() for each in module.body]
        waiting = [(file, each) for file, each in statements if not is_main_block(each)]
        while fresh := [each for file, each in waiting if each not in self._kept and self._is_needed(file, each)]:
            self._kept.update(fresh)
            for statement in fresh:
                self._needed |= (free_names(statement) | module_attributes(statement)) - supplied
                self._needed |= {x.name for x in ast.walk(statement) if isinstance(x, ast.alias) and self._wants(x)}

    def must_trim(self, file: str) -> bool:
        return is_notebook(file) or bool(self._exploring[file] - self._kept)

    def kept_exploration(self) -> tuple[str, ast.stmt] | None:
        """A step that trains or loads on import, and yet cannot go, as the model reads its result."""
        kept = [(file, each) for file, found in self._exploring.items() for each in found & self._kept]
        return min(kept, key=lambda pair: (pair[0], pair[1].lineno), default=None)

    def trimmed(self, file: str, script: str) -> str:
        body = self._modules[file].body
        texts = {each: self._text(each) for each in body if each not in self._kept or _is_import(each)}
        if not is_notebook(file):
            return replaced(script, {each: text or "pass" for each, text in texts.items() if not is_main_block(each)})
        defined = bound_in_scope(each for each in body if isinstance(each, Definition))
        kept = [each for each in body if not (_is_import(each) and bound_in_scope([each]) <= defined)]
        kept.sort(key=lambda each: getattr(each, "module", "") != "__future__")  # in a file, these must come first
        return "".join(f"{text}\n" for each in kept if (text := texts.get(each, ast.unparse(each))))

    def _text(self, statement: ast.stmt) -> str:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            return ""
        rest = copy.copy(statement)
        always = REGISTERS.search(ast.unparse(statement)) or getattr(statement, "module", "") == "__future__"
        rest.names = [alias for alias in statement.names if always or self._wants(alias)]
        return ast.unparse(rest) if rest.names else ""

    def _wants(self, alias: ast.alias) -> bool:
        return alias.name == "*" or bool(bound_in_scope([alias]) & self._needed)

    def _exploration(self, file: str) -> set[ast.stmt]:
        """The statements that load, train or read options on import, and those that use their results."""
        found: set[ast.stmt] = set()
        results: set[str] = set()
        for statement in self._modules[file].body:
            if isinstance(statement, Definition) or is_main_block(statement):
                continue
            if _acts(statement, self._acting) or free_names(statement) & results:
                found.add(statement)
                results |= bound_in_scope([statement]) | (_changed_by(statement) - self._imported[file])
            else:
                results -= bound_in_scope([statement])
        return found

    def _is_needed(self, file: str, statement: ast.stmt) -> bool:
        imported, changed = self._imported[file], _changed_by(statement)
        if (bound_in_scope([statement]) | (changed - imported)) & self._needed:
            return True
        if statement in self._exploring[file] or _DRAWS.match(ast.unparse(statement)):
            return False
        match statement:
            case ast.Expr(value=ast.Call(func=ast.Name(id=name), args=arguments)):
                is_own = any(isinstance(each, Function) and each.name == name for each in self._modules[file].body)
                return bool(_CONFIGURES.fullmatch(name)) or (is_own and not arguments)
            case ast.Expr(value=ast.Call(func=ast.Attribute(attr=name))):
                return bool(changed & imported and _CONFIGURES.fullmatch(name))
            case ast.Assign():  # such as np.float = float, or an environment variable
                return bool(changed & imported)
        return False


def _is_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _acts(node: ast.AST, acting: set[str]) -> bool:
    called = {name for name, _ in calls_in(node)}
    return (
        bool(called & {*FITS, *PARSES, *acting, "input"})
        or any(map(LOADS.fullmatch, called))
        or "argv" in words_in(ast.walk(node))
    )


def _acting_functions(modules: Modules) -> set[str]:
    functions = [each for module in modules.values() for each in module.body if isinstance(each, Function)]
    acting: set[str] = set()
    while fresh := {each.name for each in functions if each.name not in acting and _acts(each, acting)}:
        acting |= fresh
    return acting


def _changed_by(statement: ast.stmt) -> set[str]:
    """The variables that it may change in place, as `weights[0] = 1` and `scaler.fit(X)` do."""
    if isinstance(statement, Definition):
        return set()
    changed = set()
    for node in ast.walk(statement):
        is_store = isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store)
        is_method = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
        root = re.match(r"(\w+)[.\[]", ast.unparse(node)) if is_store or is_method else None
        changed |= {root[1]} if root else set()
    return changed
