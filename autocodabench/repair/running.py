"""Which of a submission's files and functions can run, once the bundle has imported it."""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

Modules = dict[str, ast.Module]  # by file
Function = ast.FunctionDef | ast.AsyncFunctionDef
# Libraries call methods that no code names, such as `transform`. So only a method named like these can lie idle.
_FOR_PEOPLE = re.compile(r"(?i)plot|draw|show|visuali[sz]|display|report|summary|animat")


def is_main_block(node: ast.AST) -> bool:
    if not isinstance(node, ast.If):
        return False
    return ast.unparse(node.test) in ("__name__ == '__main__'", "'__main__' == __name__")


def words_in(nodes: Iterable[ast.AST]) -> set[str]:
    """Every name, attribute and text in these very nodes, as each may refer to a definition."""
    words = set()
    for node in nodes:
        match node:
            case ast.Name(id=word) | ast.Attribute(attr=word) | ast.Constant(value=str(word)):
                words.add(word)
            case ast.alias(name=word, asname=str()):
                words.add(word)
    return words


def file_of(module: str, importer: str, files: Iterable[str], level: int = 0) -> str | None:
    """The submitted file that an import names: beside the importer, or else at the top."""
    parents = list(PurePosixPath(importer).parents)
    folders = parents[level - 1 : level] if level else [parents[0], parents[-1]]
    paths = [folder.joinpath(*module.split(".")) for folder in folders]
    choices = [choice for path in paths for choice in (f"{path}.py", str(path / "__init__.py"))]
    return next((choice for choice in choices if choice in files), None)


def imported_files(roots: Iterable[str], modules: Modules) -> list[str]:
    """These files, and all submitted ones that they import, by a statement or by name."""
    found = [root for root in dict.fromkeys(roots) if root in modules]
    for importer in found:
        for module, level in _imported_modules(modules[importer]):
            parts = module.split(".")
            for count in range(1, len(parts) + 1):
                file = file_of(".".join(parts[:count]), importer, modules, level)
                if file and file not in found:
                    found.append(file)
    return found


def reached_nodes(modules: Modules, called: Iterable[str], *, as_scripts: bool) -> dict[str, list[ast.AST]]:
    """For each file, its nodes outside functions that nothing names. `called` are the names that the bundle calls."""
    reached: dict[str, list[ast.AST]] = {file: [] for file in modules}
    idle: dict[str, list[tuple[str, Function]]] = {}
    named = set(called)
    waiting: list[tuple[str, ast.AST]] = list(modules.items())
    while waiting:
        file, node = waiting.pop()
        reached[file].append(node)
        for word in words_in([node]) - named:
            named.add(word)
            waiting += [(home, statement) for home, function in idle.pop(word, []) for statement in function.body]
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.If) and is_main_block(node) and not as_scripts:
            children = list(node.orelse)
        for child in children:
            if isinstance(child, Function) and child.name not in named and _can_lie_idle(child, node):
                idle.setdefault(child.name, []).append((file, child))
                waiting += [(file, part) for part in (child.args, child.returns) if part]
            else:
                waiting.append((file, child))
    return reached


def _can_lie_idle(function: Function, owner: ast.AST) -> bool:
    if isinstance(owner, ast.ClassDef):
        return bool(_FOR_PEOPLE.search(function.name)) and not function.decorator_list
    return isinstance(owner, ast.Module) and not function.decorator_list


def _imported_modules(module: ast.Module) -> Iterator[tuple[str, int]]:
    for node in ast.walk(module):
        match node:
            case ast.Import():
                yield from ((alias.name, 0) for alias in node.names)
            case ast.ImportFrom():
                yield from ((f"{node.module or ''}.{alias.name}".lstrip("."), node.level) for alias in node.names)
            case ast.Call(func=ast.Attribute(attr="import_module"), args=[ast.Constant(value=str(name))]):
                yield name, 0
