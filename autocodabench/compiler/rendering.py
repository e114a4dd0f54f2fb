"""Filling in the templates, so that a user's text stays text."""

import html
import json
import re
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import nbformat
from jinja2 import Environment, FileSystemLoader, StrictUndefined

TEMPLATES = Path(__file__).with_name("templates")
_CELL = re.compile(r"(?ms)^# %%( markdown)?\n(.*?)(?=^# %%|\Z)")


def as_python(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def as_markdown(value: object) -> str:
    """Keep emphasis, code and web links. Anything that a browser could run becomes visible text."""

    def tamed(found: re.Match[str]) -> str:
        if found[1] and "<" not in found[1]:
            return found[1]
        escaped = html.escape(found[0], quote=False).replace("`", "")
        return re.sub(r"\](?=[(:])(?!\(https?://)", "] ", escaped)  # breaks every link but a web link

    return re.sub(r"(`[^`\\]*`)|[^`]+|`", tamed, " ".join(str(value).split()))


def as_cell(value: object) -> str:
    """A name from the data, for a Markdown table or sentence."""
    one_line = " ".join(str(value).split())
    escaped = html.escape(one_line, quote=False)
    return re.sub(r"([\\`*_|\[\]])", r"\\\1", escaped)


def as_name(value: object) -> str:
    """The same, set as code if it is plain enough for that."""
    return f"`{value}`" if re.fullmatch(r"[\w.:+/-]+( [\w.:+/-]+)*", str(value)) else as_cell(value)


_environment = Environment(
    loader=FileSystemLoader(TEMPLATES),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_environment.filters |= {"py": as_python, "md": as_markdown, "cell": as_cell, "name": as_name, "set": set}


def render(template: str, values: dict[str, Any]) -> str:
    return _environment.get_template(f"{template}.jinja").render(values)


def with_macros(values: dict[str, Any], task: str) -> dict[str, Any]:
    """The values, with `io` and `kind`. A kind's macros take the place of the usual ones of the same name."""
    io, kind = SimpleNamespace(), SimpleNamespace()
    values = values | {"io": io, "kind": kind}
    for namespace, template in ((io, "_io"), (kind, "kinds/_usual"), (kind, f"kinds/{task}")):
        module = _environment.get_template(f"{template}.jinja").make_module(values)
        vars(namespace).update({name: each for name, each in vars(module).items() if not name.startswith("_")})
    return values


def code_cells(script: str) -> str:
    return "\n".join(source for kind, source in _CELL.findall(script) if not kind)


def as_notebook(script: str, tidy: Callable[[str], str] = str) -> str:
    """Cells begin at lines '# %%' and '# %% markdown'."""
    notebook = nbformat.v4.new_notebook(
        metadata={"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    )
    for number, (kind, source) in enumerate(_CELL.findall(script)):
        new_cell: Any = nbformat.v4.new_markdown_cell if kind else nbformat.v4.new_code_cell
        notebook.cells.append(new_cell((source if kind else tidy(source)).strip(), id=f"cell-{number}"))
    return f"{nbformat.writes(notebook)}\n"
