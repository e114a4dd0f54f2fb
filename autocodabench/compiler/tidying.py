"""The imports and blank lines of generated code, so that its templates need track neither."""

import ast
import re
from collections import defaultdict

from autocodabench.core.syntax import parse_module

MARK = "# imports\n"
_STANDARD = {
    name: f"import {name}"
    for name in ["csv", "importlib", "json", "shutil", "sys", "tarfile", "tempfile", "traceback", "zipfile"]
} | {
    "Counter": "from collections import Counter",
    "lru_cache": "from functools import lru_cache",
    "escape": "from html import escape",
    "Path": "from pathlib import Path",
}
_LIBRARIES = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "average_precision_score": "from sklearn.metrics import average_precision_score",
    "ndcg_score": "from sklearn.metrics import ndcg_score",
    "train_test_split": "from sklearn.model_selection import train_test_split",
}


def imports_for(code: str, offered: dict[str, str], libraries: str = "") -> str:
    """For the names that `code` uses and does not define. `offered` has the module of each name in the bundle."""
    tree = parse_module(f"{libraries}\n{code}")
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - _defined_in(tree)
    groups = [
        [line for name, line in _STANDARD.items() if name in used],
        [*(line for name, line in _LIBRARIES.items() if name in used), *libraries.splitlines()],
        [f"from {module} import {name}" for name, module in offered.items() if name in used],
    ]
    return "\n\n".join(_merged(lines) for lines in groups if lines) + "\n"


def tidied(code: str) -> str:
    """Two blank lines stand round each function and class, and one elsewhere."""
    starts = r"(?:def|class) |@|if __name__"
    code = re.sub(r"\n{3,}", "\n\n", code.strip())
    code = re.sub(rf"(?m)^((?!@).+)\n+(?={starts})", r"\1\n\n\n", code)
    blocks = re.split(r"\n\n\n", code)
    # What follows a function at the top level is set apart from it too.
    spaced = [re.sub(r"\n\n(?=\S)", "\n\n\n", block, count=1) if re.match(starts, block) else block for block in blocks]
    return "\n\n\n".join(spaced) + "\n"


def _defined_in(tree: ast.Module) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names


def _merged(lines: list[str]) -> str:
    by_module = defaultdict(set)
    for line in lines:
        if line.startswith("from "):
            start, _, names = line.partition(" import ")
            by_module[start].update(names.split(", "))
    plain = sorted({line for line in lines if line.startswith("import ")})
    return "\n".join(
        [*plain, *(f"{start} import {', '.join(sorted(names))}" for start, names in sorted(by_module.items()))]
    )
