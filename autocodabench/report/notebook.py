"""An executed notebook, cell by cell, for the report."""

import base64
import json
import re
from pathlib import Path
from typing import Any

from autocodabench.core.text import printable
from autocodabench.report.sanitising import as_safe_html

MAX_SHOWN = 20_000  # characters of each log or output
MAX_CELLS = 1000
MAX_OUTPUTS = 50  # of one cell


def tail(text: str) -> str:
    return printable(text if len(text) <= MAX_SHOWN else f"[…]\n{text[-MAX_SHOWN:]}")


def cells_of(path: Path) -> list[dict[str, Any]]:
    cells = json.loads(path.read_bytes())["cells"][:MAX_CELLS]
    return [_cell(cell) for cell in cells if "papermill-error-cell-tag" not in cell["metadata"].get("tags", [])]


def _cell(cell: dict[str, Any]) -> dict[str, Any]:
    source = "".join(cell["source"])
    if cell["cell_type"] == "markdown":
        return {"html": as_safe_html(_with_attachments(source, cell.get("attachments"))), "outputs": []}
    return {"source": tail(source), "outputs": list(map(_output, cell.get("outputs", [])[:MAX_OUTPUTS]))}


def _with_attachments(source: str, attachments: object) -> str:
    """Each is put in once, so that a small cell cannot grow large."""
    for name, forms in attachments.items() if isinstance(attachments, dict) else ():
        if isinstance(forms, dict) and (image := _image(_joined(forms))):
            source = source.replace(f"attachment:{name}", image, 1)
    return source


def _output(output: dict[str, Any]) -> dict[str, str]:
    data = _joined(output.get("data", {}))
    if "image/svg+xml" in data:
        data["image/svg+xml"] = base64.b64encode(data["image/svg+xml"].encode("utf-8", "replace")).decode()
    if image := _image(data):
        return {"image": image}
    if "text/markdown" in data:
        return {"html": as_safe_html(data["text/markdown"])}
    text = "\n".join(output.get("traceback", [])) or "".join(output.get("text", "")) or data.get("text/plain", "")
    return {"text": tail(text), "kind": "error" if output.get("output_type") == "error" else ""}


def _joined(data: dict[str, Any]) -> dict[str, str]:
    return {form: "".join(map(str, value)) if isinstance(value, list) else str(value) for form, value in data.items()}


def _image(data: dict[str, str]) -> str | None:
    for form in ("image/svg+xml", "image/png", "image/jpeg"):
        if form in data:
            return f"data:{form};base64,{re.sub(r'[^A-Za-z0-9+/=]', '', data[form])}"
    return None
