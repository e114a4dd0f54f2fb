"""The settings that a script gets from argparse when it is run with no options."""

import ast

from autocodabench.repair.wrapping.values import Value

PARSES = ("parse_args", "parse_known_args")
_TYPES = {"int": int, "float": float, "str": str}


def default_options(parser: Value) -> dict[str, object]:
    """An option that must be given, or whose default is no literal, is left out."""
    defaults: dict[str, object] = {}
    for step in parser.effects:
        keywords = {each.arg: each.value for each in step.call.keywords if each.arg} if step.call else {}
        if step.called == "set_defaults":
            defaults |= {name: step.constant(node) for name, node in keywords.items()}
        elif step.called == "add_argument" and step.call:
            flags = [str(step.constant(node)) for node in step.call.args] or [""]
            long_flag = next((flag for flag in flags if flag.startswith("--")), flags[0])
            name = step.constant(keywords["dest"]) if "dest" in keywords else long_flag.lstrip("-").replace("-", "_")
            defaults.setdefault(str(name), _default(step, keywords, is_positional=not long_flag.startswith("-")))
    return {name: default for name, default in defaults.items() if default is not ... and name.isidentifier()}


def _default(step: Value, keywords: dict[str, ast.expr], *, is_positional: bool) -> object:
    is_required = step.constant(keywords.get("required")) is True or (is_positional and "nargs" not in keywords)
    if is_required:
        return ...
    if "default" not in keywords:
        return {"store_true": False, "store_false": True}.get(str(step.constant(keywords.get("action"))))
    node = keywords["default"]
    default = step.constant(node)
    if not isinstance(default, str) or "type" not in keywords:
        return default
    try:
        return _TYPES[ast.unparse(keywords["type"])](default)  # argparse converts a default that is text
    except (KeyError, ValueError):
        return ...
