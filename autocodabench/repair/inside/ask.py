"""Answers questions about an image's libraries. Reads /exchange/questions.json and writes /exchange/answers.json."""

from __future__ import annotations

import importlib
import importlib.util
import json
import pkgutil
import re
import sys
import warnings
from typing import Any

_NOT_SEARCHED = re.compile(
    r"_|tests?$|testing$|conftest|setup|externals|experimental|compat$|v1$|legacy|distutils|f2py|src$|python$|ma$|matlib$"
)


def resolve(name: str) -> Any:
    parts = name.split(".")
    found = importlib.import_module(parts[0])
    for count, part in enumerate(parts[1:], 2):
        try:
            found = getattr(found, part)
        except AttributeError:
            found = importlib.import_module(".".join(parts[:count]))
    if getattr(found, "__name__", "") == "LegacyOptimizerWarning":  # Keras 3 keeps these names, but they only raise
        raise ImportError("not supported in Keras 3")
    return found


def failure(action: Any, *arguments: Any) -> str | None:
    try:
        action(*arguments)
    except (Exception, SystemExit) as error:
        return f"{type(error).__name__}: {error}"[:300]
    return None


def try_example(code: str) -> None:
    space: dict[str, Any] = {}
    if re.search(r"\b(X|y)\b", code):
        numpy = resolve("numpy")
        space.update(X=numpy.arange(80.0).reshape(40, 2) % 7, y=numpy.arange(40) % 2)
    if "frame" in code:
        space["frame"] = resolve("pandas").DataFrame({"a": [1.0, None]})
    for name in re.findall(
        r"\b(?:sklearn|numpy|pandas|scipy|keras|torch|xgboost|lightgbm|transformers|json|io)(?:\.\w+)+", code
    ):
        resolve(name)
        space[name.split(".")[0]] = resolve(name.split(".")[0])
    eval(code, space)


def search(name: str) -> str | None:
    """Where a missing name lives now: the nearest package above it, else the one public place in its library."""
    *path, last = name.split(".")
    for count in range(len(path) - 1, 0, -1):
        candidate = ".".join([*path[:count], last])
        if not failure(resolve, candidate) and callable(resolve(candidate)):
            return candidate
    if not path or failure(resolve, path[0]):
        return None
    found: dict[int, str] = {}
    for module in public_modules(path[0], 2):
        if failure(resolve, module):
            continue
        candidate = module + "." + last
        is_public = last in getattr(resolve(module), "__all__", ())
        if is_public and not failure(resolve, candidate):
            found.setdefault(id(resolve(candidate)), candidate)
    return next(iter(found.values())) if len(found) == 1 else None


def public_modules(package: str, depth: int) -> list[str]:
    if not depth or failure(resolve, package):
        return []
    listed = pkgutil.iter_modules(getattr(resolve(package), "__path__", []))
    children = [package + "." + each.name for each in listed if not _NOT_SEARCHED.match(each.name)]
    return children + [deeper for child in children for deeper in public_modules(child, depth - 1)]


def installed() -> list[str]:
    try:
        return sorted(
            {f"{each.metadata['Name']}=={each.version}" for each in resolve("importlib.metadata").distributions()},
            key=str.lower,
        )
    except ImportError:  # Python 3.7
        return (
            []
            if failure(resolve, "pkg_resources")
            else sorted(f"{each.key}=={each.version}" for each in resolve("pkg_resources").working_set)
        )


def main() -> None:
    warnings.simplefilter("ignore")
    with open("/exchange/questions.json", encoding="utf-8") as file:
        asked = json.load(file)
    errors = {name: failure(resolve, name) for name in asked["names"]}
    answers = {
        "python": sys.version.split()[0],
        "packages": installed(),
        "errors": {**errors, **{code: failure(try_example, code) for code in asked["examples"]}},
        "moved": {name: search(name) for name in asked["movable"] if errors[name]},
    }
    with open("/exchange/answers.json", "w", encoding="utf-8") as file:
        json.dump(answers, file)


if __name__ == "__main__":
    main()
