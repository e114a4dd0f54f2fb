"""The code of a bundle: its programs, its solutions and its starting kit."""

import re
from pathlib import Path
from typing import Any

from autocodabench.compiler.baselines import Solution, table_columns
from autocodabench.compiler.choices import Choices
from autocodabench.compiler.code import Code
from autocodabench.compiler.facts import Facts
from autocodabench.compiler.own_code import OwnCode
from autocodabench.compiler.rendering import TEMPLATES, as_notebook, code_cells, render
from autocodabench.compiler.settings import solution_entries
from autocodabench.compiler.stopping import stop
from autocodabench.compiler.tidying import MARK, imports_for, tidied
from autocodabench.spec.model import Spec
from autocodabench.spec.reading import Origin

Files = dict[str, bytes]
DRIVER = "make_predictions"  # the build runs this, so it has no other name
# What each of our modules offers the others.
_OFFERS = {
    "metrics": ("CLASSES", "TAGS", "METRICS", "metric_arguments", "take"),
    "details": ("write_details", "write_refusal"),
    "plot": ("BarChart", "Gallery", "LineChart", "Matrix", "TaggedText", "histogram"),
    "submitted": ("Refused", "find_files", "has_header", "read_json_lines", "read_lines", "read_table"),
    "image_files": ("as_png", "preview", "read_image", "shrunk"),
    "loading": ("predict", "read_features", "read_targets", "train_and_write"),
    "score": (),
}
_COPIED = ("plot", "submitted", "image_files")  # these are plain Python, not templates


def module_names(spec: Spec, own: dict[str, OwnCode]) -> dict[str, str]:
    """The name of each of our modules. The organiser's files keep theirs, so ours give way."""
    taken = {Path(name).parts[0].removesuffix(".py").casefold() for each in own.values() for name in each.paths}
    taken.add(spec.model_file.removesuffix(".py").casefold())
    names = {}
    for module in _OFFERS:
        names[module] = module
        while names[module] in taken:
            names[module] = f"competition_{names[module]}"
    return names | ({} if spec.submission == "code" else {"loading": DRIVER})


class Programs:
    """Each method returns the files of some folders, by their path in the bundle."""

    def __init__(
        self,
        spec: Spec,
        facts: Facts,
        choices: Choices,
        own: dict[str, OwnCode],
        origin: Origin,
        values: dict[str, Any],
    ) -> None:
        self._spec, self._facts, self._choices, self._own, self._origin = spec, facts, choices, own, origin
        self._values = values
        self._names: dict[str, str] = values["modules"]
        self._offered = {name: self._names[module] for module, names in _OFFERS.items() for name in names}
        self._offered[spec.model_class] = spec.model_file.removesuffix(".py")

    def scoring(self) -> Files:
        score = self._names["score"]
        files = {f"{score}.py": self._python("score.py"), f"{self._names['details']}.py": self._python("details.py")}
        files["metadata.yaml"] = f"command: python3 $program/{score}.py $input $output\n".encode()
        return _under("scoring_program", self._joined(self._with_helpers(files), self._metrics(), "metrics"))

    def ingestion(self) -> Files:
        if self._spec.submission != "code":
            return {}
        files = self._with_helpers({"ingestion.py": self._python("ingestion.py")})
        files["metadata.yaml"] = b"command: python3 $program/ingestion.py $input $output $submission_program\n"
        return _under("ingestion_program", files)

    def solutions(self) -> Files:
        files: Files = {}
        for entry in solution_entries(self._spec, self._choices):
            name = re.split("[/_]", entry["path"])[1]
            files |= _under(entry["path"], self._joined(self._model(name), self._driver(), name))
        return files

    def kit(self) -> Files:
        model = self._model("baseline")
        script = render("notebook.py", self._values | {"model_files": list(model)})
        imports = imports_for(code_cells(script), self._offered)
        ours = {"README.ipynb": as_notebook(script.replace(MARK, imports), tidied).encode()}
        ours |= self._driver() or {f"{self._names['loading']}.py": self._python("loading.py")}
        ours = self._joined(self._with_helpers(ours, imports), self._metrics(), "metrics")
        return _under("starting_kit", self._joined(ours, model, "baseline"))

    def _metrics(self) -> Files:
        code = Code(self._facts.modules)
        columns = self._choices.columns
        formulas = [code.render(column.code, 4) if column.metric.call else column.code for column in columns]
        own = {column.key: self._own[f"metrics.{n}"] for n, column in enumerate(columns) if column.metric.file}
        values = {"formulas": formulas, "own_modules": {key: each.module for key, each in own.items()}}
        files = {f"{self._names['metrics']}.py": self._python("metrics.py", values, code.imports())}
        for each in own.values():
            files = self._joined(files, _read(each), "metrics")
        return files

    def _model(self, name: str) -> Files:
        """What a participant would zip."""
        solution = self._choices.solutions[name]
        if solution.estimator or solution.named:
            return self._with_helpers({self._spec.model_file: self._generated_model(name, solution)})
        own = self._own[name]
        if own.file == self._spec.model_file:
            return _read(own)
        return self._joined(
            {self._spec.model_file: self._python("own_model.py", {"module": own.module})}, _read(own), name
        )

    def _generated_model(self, name: str, solution: Solution) -> bytes:
        code = Code(self._facts.modules)
        numbers, text, _ = table_columns(solution, self._facts)
        estimator = solution.estimator and code.render(solution.estimator, 8)
        values = {"name": name, "solution": solution, "estimator": estimator, "numbers": numbers, "text": text}
        return self._python("model.py", values, code.imports())

    def _driver(self) -> Files:
        if self._spec.submission == "code":
            return {}
        return self._with_helpers({f"{DRIVER}.py": self._python("make_predictions.py")})

    def _python(self, template: str, values: dict[str, Any] | None = None, libraries: str = "") -> bytes:
        code = render(template, self._values | (values or {}))
        return tidied(code.replace(MARK, imports_for(code, self._offered, libraries))).encode()

    def _with_helpers(self, files: Files, more_imports: str = "") -> Files:
        """Add those of our plain modules that these files import."""
        code = b"".join(files.values()).decode() + more_imports
        used = [module for module in _COPIED if re.search(rf"(?m)^from {self._names[module]} import", code)]
        return files | {f"{self._names[each]}.py": (TEMPLATES / f"{each}.py").read_bytes() for each in used}

    def _joined(self, files: Files, more: Files, field: str) -> Files:
        for name in sorted(files.keys() & more.keys()):
            if files[name] != more[name]:
                cause = f"Two different files would both ship as {name}."
                stop(self._origin, field, f"{cause} Rename yours, or the model_file.")
        return files | more


def _read(own: OwnCode) -> Files:
    return {name: path.read_bytes() for name, path in own.paths.items()}


def _under(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": content for name, content in files.items()}
