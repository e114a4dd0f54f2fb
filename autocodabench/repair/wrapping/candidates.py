"""The classes, factories and modules of functions that may be the submitted model."""

import ast
import re
from dataclasses import dataclass, field
from typing import Literal

from autocodabench.repair.interface import Interface
from autocodabench.repair.old_forms import is_old_form
from autocodabench.repair.running import Modules
from autocodabench.repair.wrapping.scopes import Definition
from autocodabench.repair.wrapping.tables import LOADS
from autocodabench.spec.expressions import calls_in

FITS = ["fit", "train", "learn", "fit_model", "train_model", "training"]
PREDICTS = [
    *("predict", "test", "classify", "infer", "inference", "predict_labels", "predict_classes", "make_predictions"),
    *("get_predictions", "predict_proba", "predict_scores", "forward", "__call__"),
]
PROBABILITIES = ["predict_proba", "predict_probabilities", "predict_prob", "predict_scores"]
RAMP_FACTORY = "get_estimator"
_SYNONYMS = {"fit": FITS, "predict": PREDICTS, "predict_proba": PROBABILITIES + PREDICTS}
_ESTIMATOR = re.compile(
    r"\w*(Classifier|Regress\w+|SV[CR]|NB|Pipeline|SearchCV|DiscriminantAnalysis)(CV)?|"
    r"(Ridge|Lasso|ElasticNet|BayesianRidge)(CV)?|Perceptron|NearestCentroid|make_pipeline"
)
_ONLY_PREPARES = re.compile(r"(?i)prepro|transform|feature|scaler|encoder")


@dataclass(eq=False)
class Candidate:
    """Something that can train and predict. An `object` is a library's, which only its use makes the model."""

    file: str
    kind: Literal["class", "factory", "functions", "object"]
    name: str
    methods: dict[str, ast.FunctionDef] = field(default_factory=dict)
    inherits: bool = False  # a library's fit and predict
    nodes: list[Definition] = field(default_factory=list)  # its definition, and those of its own base classes

    def __str__(self) -> str:
        return f"the functions in {self.file}" if self.kind == "functions" else f"{self.name} in {self.file}"

    @property
    def names(self) -> set[str]:
        """Those by which a script calls it."""
        return {node.name for node in self.nodes} if self.kind == "functions" else {self.name}

    def required(self, method: str) -> list[str]:
        """The parameters that a call of this method must give."""
        if method not in self.methods:
            return []
        signature = self.methods[method].args
        positional = [each.arg for each in (*signature.posonlyargs, *signature.args)]
        return positional[int(self.kind == "class") : len(positional) - len(signature.defaults)]

    def method_for(self, role: str, wanted: str = "") -> str | None:
        inherited = ["fit", "predict", "predict_proba"] if self.inherits else []
        offered = {name.lower(): name for name in [*inherited, *self.methods]}
        names = _SYNONYMS[role] if role == "predict_proba" else [wanted, *_SYNONYMS[role]]
        return next((offered[name] for name in names if name in offered), None)

    def routes(self, interface: Interface) -> dict[str, str]:
        """For each method that the bundle calls to train or predict, its own. Empty if one is lacking."""
        routes = {}
        for wanted in filter(role_of, interface.methods):
            role = role_of(wanted)
            had = self.method_for("predict_proba" if role != "fit" and interface.wants_probabilities else role, wanted)
            if not had:
                return {}
            routes[wanted] = had
        return routes


def role_of(method: str) -> str:
    if "proba" in method:
        return "predict_proba"
    return next((role for role, names in _SYNONYMS.items() if method in names), "")


def classes_in(modules: Modules) -> list[Candidate]:
    """All of them, able or not. Of two with one name in a file, the later counts."""
    statements = [(file, node) for file, module in modules.items() for node in module.body]
    classes = {(file, node.name): node for file, node in statements if isinstance(node, ast.ClassDef)}
    anywhere = {name: node for (_, name), node in classes.items()}
    found = []
    for (file, name), node in classes.items():
        family, library_bases = [node], []
        for member in family:
            for base in (ast.unparse(each).rpartition(".")[2] for each in member.bases):
                parent = classes.get((file, base)) or anywhere.get(base)
                if parent and parent not in family:
                    family.append(parent)
                else:
                    library_bases.append(base)
        methods = _functions([statement for member in reversed(family) for statement in member.body])
        found.append(Candidate(file, "class", name, methods, any(map(_ESTIMATOR.fullmatch, library_bases)), [*family]))
    return [each for each in found if not is_old_form(each.name)]


def candidates_in(modules: Modules, interface: Interface) -> list[Candidate]:
    found = [each for each in classes_in(modules) if each.routes(interface)]
    class_names = {each.name for each in found}
    for file, module in modules.items():
        functions = {name: node for name, node in _functions(module.body).items() if not is_old_form(name)}
        for name, node in functions.items():
            if _is_factory(node, class_names):
                found.append(Candidate(file, "factory", name, inherits=True, nodes=[node]))
        together = Candidate(file, "functions", "", functions)
        routes = together.routes(interface)
        together.nodes = [functions[name] for name in routes.values()]
        if routes and all(functions[name].args.args for name in routes.values()):
            found.append(together)
    return found


def _functions(body: list[ast.stmt]) -> dict[str, ast.FunctionDef]:
    return {node.name: node for node in body if isinstance(node, ast.FunctionDef)}


def _is_factory(function: ast.FunctionDef, own_classes: set[str]) -> bool:
    """It needs no arguments, and returns an estimator that it has not trained."""
    if len(function.args.args) > len(function.args.defaults) or _ONLY_PREPARES.search(function.name):
        return False
    if function.name == RAMP_FACTORY:
        return True
    if any(name in FITS or LOADS.fullmatch(name) for name, _ in calls_in(function)):
        return False
    assigned = {ast.unparse(node.targets[0]): node.value for node in ast.walk(function) if isinstance(node, ast.Assign)}
    returned = [each.value for each in function.body if isinstance(each, ast.Return) and each.value]
    made = [assigned.get(ast.unparse(node), node) for node in returned]
    called = [ast.unparse(node.func).rpartition(".")[2] for node in made if isinstance(node, ast.Call)]
    return any(name in own_classes or _ESTIMATOR.fullmatch(name) for name in called)
