"""A thin wrapper that gives untouched code the names and the output shape that a bundle wants."""

import ast
import re
from dataclasses import dataclass

from autocodabench.compiler.rendering import render
from autocodabench.core.results import Deviation
from autocodabench.repair.interface import DRIVER, Interface, modules_in
from autocodabench.repair.protocol import Files, Repair

MARK = b"Presents the submitted code, unchanged"
_SYNONYMS = {
    "fit": ["fit", "train", "learn", "fit_model", "train_model", "training"],
    "predict": [
        "predict",
        "test",
        "classify",
        "infer",
        "inference",
        "predict_labels",
        "predict_classes",
        "make_predictions",
        "get_predictions",
        "predict_proba",
        "predict_scores",
        "forward",
        "__call__",
    ],
    "predict_proba": ["predict_proba", "predict_probabilities", "predict_prob", "predict_scores"],
}
_SYNONYMS["predict_proba"] += _SYNONYMS["predict"]


@dataclass
class Candidate:
    """A class, or a module of functions, that may be the submitted model."""

    file: str
    name: str | None  # None: the module's own functions
    methods: dict[str, int]  # name -> how many arguments it needs
    inherits: bool = False


def models_in(files: Files, interface: Interface) -> list[Candidate]:
    """The classes, and modules of functions, that can train and predict."""
    found = []
    for file, module in modules_in({name: content for name, content in files.items() if name != DRIVER}).items():
        classes = {node.name: node for node in module.body if isinstance(node, ast.ClassDef)}
        for name, node in classes.items():
            bases = [classes[base.id] for base in node.bases if isinstance(base, ast.Name) and base.id in classes]
            inherits = any(
                re.search(r"Classifier$|Regress\w+$|SV[CR]|NB$|Pipeline", ast.unparse(base)) for base in node.bases
            )
            body = [statement for owner in [*bases, node] for statement in owner.body]
            found.append(Candidate(file, name, _functions(body, 1), inherits))
        found.append(Candidate(file, None, _functions(module.body, 0)))
    return [each for each in found if _routes(each, interface) and re.fullmatch(r"(\w+/)*[\w -]+\.py", each.file)]


def find_model(files: Files, interface: Interface) -> Candidate | None:
    def merit(each: Candidate) -> tuple[bool, bool, bool, bool]:
        return (
            (each.name or "").lower() == interface.name.lower(),
            each.file == f"{interface.module}.py",
            each.name is not None,
            "/" not in each.file,
        )

    able = sorted(models_in(files, interface), key=merit)
    if not able:
        return None
    tied = len(able) > 1 and merit(able[-1]) == merit(able[-2])
    return None if tied else able[-1]


def wrap(files: Files, interface: Interface, *, reshape: bool) -> Repair | None:
    """With `reshape`, wrap even where the names are right, as the output's shape may be the fault."""
    target = f"{interface.module.replace('.', '/')}.py"
    model = None if MARK in files.get(target, b"") else find_model(files, interface)
    routes = _routes(model, interface) if model else None
    if not model or not routes:
        return None
    names_fit = (model.file, model.name) == (target, interface.name) and all(
        wanted == had for wanted, had in routes.items()
    )
    if names_fit and not (reshape and not interface.wants_probabilities):
        return None
    home = model.file
    if model.file.casefold() == target.casefold():  # the wrapper needs that name
        home = f"submitted_{interface.module.rpartition('.')[2]}.py"
    if (home != model.file and home in files) or (target in files and model.file != target):
        return None
    predictor = next((had for wanted, had in routes.items() if _role(wanted) != "fit"), "")
    values = {
        "interface": interface,
        "model": model,
        "module": home[:-3].replace("/", "."),
        "routes": [(wanted, had, _role(wanted)) for wanted, had in routes.items()],
        "passes_state": model.name is None and model.methods.get(predictor) == 2,
    }
    wrapped = {name: content for name, content in files.items() if name != model.file}
    wrapped |= {home: files[model.file], target: render("wrapper.py", values).encode()}
    notes = []  # what it was, what it is now, why, and where
    if not names_fit:
        had = f"{model.file}: {model.name or 'functions'} with {', '.join(routes.values())}"
        notes.append(
            (had, f"wrapped as {interface.name} with {', '.join(routes)}", "the bundle calls those names", target)
        )
    if home != model.file:
        notes.append((model.file, f"renamed to {home}, unchanged", "the wrapper needs its name", home))
    if not interface.wants_probabilities:
        shape = "where a target is one value, a column is flattened"
        shape += ", and class scores become the likeliest class" if interface.has_classes else ""
        notes.append((f"the output of {predictor}", shape, "the bundle wants that shape", target))
    return Repair(
        wrapped, [Deviation(original=old, change=new, reason=why, files=[file]) for old, new, why, file in notes]
    )


def _functions(body: list[ast.stmt], implicit: int) -> dict[str, int]:
    return {
        node.name: len(node.args.args) - len(node.args.defaults) - implicit
        for node in body
        if isinstance(node, ast.FunctionDef)
    }


def _role(method: str) -> str:
    if "proba" in method:
        return "predict_proba"
    return next((role for role, names in _SYNONYMS.items() if method in names), "")


def _routes(model: Candidate, interface: Interface) -> dict[str, str] | None:
    """For each method that the bundle calls to train or predict, the submission's own."""
    inherited = ["fit", "predict", "predict_proba"] if model.inherits else []
    offered = {name.lower(): name for name in [*inherited, *model.methods]}
    routes = {}
    for wanted in filter(_role, interface.methods):
        role = _role(wanted)
        if role == "predict" and interface.wants_probabilities:
            role = "predict_proba"
        names = _SYNONYMS[role] if role == "predict_proba" else [wanted, *_SYNONYMS[role]]
        fitting = [offered[name] for name in names if name in offered]
        if not fitting:
            return None
        routes[wanted] = fitting[0]
    return routes or None
