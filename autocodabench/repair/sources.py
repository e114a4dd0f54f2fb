"""Python files and notebooks alike as one module of source text, and back."""

import ast
import json
import re
from typing import Any

from autocodabench.codabench.bundle.tree import Tree
from autocodabench.core.decoding import decode
from autocodabench.core.syntax import parse_quietly
from autocodabench.repair.protocol import Files

MAX_SOURCE_BYTES = 2 * 1024**2
MAX_NOTEBOOK_BYTES = 32 * 1024**2
MAX_SOURCES = 2000
MASK = "pass  # not Python: "  # before a line of a notebook that Python cannot parse
CELL_MARKER = "__cell__ = "  # with its index, before each cell


def is_python(name: str) -> bool:
    return name.lower().endswith((".py", ".ipynb"))


def is_notebook(name: str) -> bool:
    return name.lower().endswith(".ipynb")


def is_metadata(name: str) -> bool:
    return name.rpartition("/")[2] in ("metadata", "metadata.yaml")


def code_of(tree: Tree, prefix: str = "") -> Files:
    limits = {
        name: MAX_NOTEBOOK_BYTES if is_notebook(name) else MAX_SOURCE_BYTES
        for name in tree.files
        if is_python(name) or is_metadata(name)
    }
    fitting = [name for name, limit in limits.items() if tree.files[name].size <= limit][:MAX_SOURCES]
    return {prefix + name: tree.read(name, limits[name]) for name in fitting}


def script_of(name: str, content: bytes) -> str:
    """A notebook's cells follow each other behind markers, with magics and shell lines masked."""
    if not is_notebook(name):
        return decode(content) or ""
    return "".join(
        f"{CELL_MARKER}{index}\n{_masked(_source(cell))}\n" for index, cell in _code_cells(_notebook(content))
    )


def with_script(name: str, content: bytes, script: str) -> bytes:
    if script == script_of(name, content):
        return content
    if not is_notebook(name):
        declared = re.match(rb"(?:.*\n)?[ \t]*#.*coding[:=]\s*(latin|iso|cp|windows)[-\w]*", content, re.I)
        line_end = "\r\n" if b"\r\n" in content else "\n"
        encoding = "cp1252" if declared else "utf-8"
        return script.replace("\n", line_end).encode(encoding, "replace")
    notebook = _notebook(content)
    for index, source in re.findall(rf"(?ms)^{CELL_MARKER}(\d+)\n(.*?)\n(?=^{CELL_MARKER}\d+$|\Z)", script):
        cell, restored = notebook["cells"][int(index)], source.replace(MASK, "")
        if restored != _source(cell):
            cell["source"] = restored.splitlines(keepends=True)
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode("utf-8", "replace") + b"\n"


def parsed(files: Files) -> dict[str, ast.Module]:
    """The Python files and notebooks that parse."""
    modules = {name: parse_quietly(script_of(name, content)) for name, content in files.items() if is_python(name)}
    return {name: module for name, module in modules.items() if module}


def replaced(script: str, edits: dict[ast.stmt, str]) -> str:
    """The script with other text for some of its statements. All others keep their lines."""
    lines = script.encode().split(b"\n")  # columns count bytes
    for node in sorted(edits, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        line = lines[first][: node.col_offset] + edits[node].encode() + lines[last][node.end_col_offset :]
        lines[first : last + 1] = [line, *[b""] * (last - first)]
    return b"\n".join(lines).decode()


def masked_code(name: str, content: bytes) -> str | None:
    """A notebook's first line that may compute something, and that is not read: behind `%time`, or in a broken cell."""
    if not is_notebook(name):
        return None
    lines = (line.strip() for line in re.findall(rf"(?m)^[ \t]*{MASK}(.*)$", script_of(name, content)))
    only_sets_up = re.compile(r"[!?#]|%(pip|conda|matplotlib|config|load_ext|env|cd|%)|print\b")
    return next((line for line in lines if re.search(r"[(=]|%run", line) and not only_sets_up.match(line)), None)


def place_in(name: str, script: str, line: int) -> str:
    above = script.split("\n")[:line]
    markers = [(number, text) for number, text in enumerate(above, 1) if text.startswith(CELL_MARKER)]
    if not markers:
        return f"{name}, line {line}"
    marker_line, marker = markers[-1]
    cell = int(marker.removeprefix(CELL_MARKER)) + 1
    return f"{name}, cell {cell}, line {line - marker_line}"


def _notebook(content: bytes) -> Any:
    try:
        return json.loads(decode(content) or "")
    except (ValueError, RecursionError):
        return {}


def _code_cells(notebook: Any) -> list[tuple[int, dict[str, Any]]]:
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list):
        return []
    return [
        (index, cell) for index, cell in enumerate(cells) if isinstance(cell, dict) and cell.get("cell_type") == "code"
    ]


def _source(cell: dict[str, Any]) -> str:
    source = cell.get("source", "")
    return "".join(map(str, source)) if isinstance(source, list) else str(source)


def _masked(source: str) -> str:
    if parse_quietly(source):
        return source
    masked = re.sub(r"(?m)^([ \t]*)(?=[%!?]|\w+ *= *[%!]|[\w.]+\?+$)", rf"\1{MASK}", source)
    runs_python = not source.lstrip().startswith("%%") or re.match(r"\s*%%(time|capture|writefile)", source)
    return masked if runs_python and parse_quietly(masked) else re.sub(r"(?m)^", MASK, source)
