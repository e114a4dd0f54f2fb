"""A made-up competition of each kind: enough of its spec and its data's facts to write its programs and pages."""

from typing import Any, NamedTuple

from autocodabench.compiler.facts import Facts, FileFacts, Parameter, Staged
from autocodabench.spec.model import Spec, Task
from autocodabench.spec.reading import Values

ROWS, TEST_ROWS = 150, 30
_IMAGES = FileFacts(holds="images", count=ROWS, size=ROWS * 1000, suffix=".png")
_NUMBERS = {"features": ["a", "b"], "numeric": ["a", "b"]}
_TEXT = {"features": ["text"], "free_text": ["text"]}
_FILES = {"features": ["image"], "files": {"image": _IMAGES}}
OWN_CODE = {
    "exact_match.py": '''\
def exact_match(y_true, y_pred):
    """The share of the answers that are right."""
    return sum(true == given for true, given in zip(y_true, y_pred)) / len(y_true)
''',
    "model.py": '''\
class Model:
    """It always gives the first answer that it saw."""

    def fit(self, X, y):
        self.answer = y[0]

    def predict(self, X):
        return [self.answer] * len(X)
''',
}


class Sketch(NamedTuple):
    """`columns`, `metric` and `baseline` are parts of a spec. `staged` is what reading its table would find."""

    task: Task
    columns: Values
    metric: Values
    staged: dict[str, Any]
    baseline: Values | None = None  # None: the kind's usual one

    @property
    def data(self) -> Values:
        return {"source": "example.csv", "target": "target"} | self.columns

    def facts(self, spec: Spec) -> Facts:
        tests = [TEST_ROWS] * len(spec.test_sets)
        sizes = [ROWS - sum(tests), *tests]
        classes = [0, 1, 2] if self.task == "classification" else []
        table = self._table(spec)
        taken = [Parameter(name=name, required=True, by_position=True) for name in ("y_true", "y_pred")]
        return Facts(
            kind=self.task,
            features=table.features,
            rows=ROWS,
            sizes=sizes,
            classes=classes,
            meanings=[],
            counts=[[size // len(classes) for _ in classes] for size in sizes],
            modules={},
            table=table,
            parameters={field: taken for field in spec.own_code if field.startswith("metrics")},
        )

    def _table(self, spec: Spec) -> Staged:
        header = [*self.staged.get("others", []), *self.staged["features"], *spec.data.targets]
        usual = {"text": [], "many_valued": [], "has_gaps": False, "dropped_rows": 0}
        names = {"targets": list(spec.data.targets), "header": header, "named": {name: name for name in header}}
        return Staged.model_validate(usual | names | self.staged)


SKETCHES: dict[Task, Sketch] = {
    "classification": Sketch("classification", {}, {"name": "accuracy"}, _NUMBERS),
    "regression": Sketch("regression", {}, {"name": "RMSE"}, _NUMBERS),
    "multilabel": Sketch(
        "multilabel", {"separator": " "}, {"name": "micro F1"}, _NUMBERS | {"tags": ["blue", "green", "red"]}
    ),
    "ranking": Sketch(
        "ranking",
        {"group": "query"},
        {"name": "NDCG@10"},
        {**_NUMBERS, "others": ["query"], "context": ["query"], "for_metrics": ["query"], "groups": 30},
    ),
    "forecasting": Sketch(
        "forecasting",
        {"group": "series", "time": "date", "season": 7},
        {"name": "MASE"},
        {
            "features": ["series", "date", "step"],
            "text": ["series", "date"],
            "added": ["step"],
            "for_metrics": ["series", "date"],
        },
    ),
    "tagging": Sketch(
        "tagging",
        {},
        {"name": "span F1"},
        {"features": ["tokens"], "lists": ["tokens"], "tokens": "tokens", "tags": ["B-LOC", "I-LOC", "O"]},
    ),
    "segmentation": Sketch(
        "segmentation",
        {"files": ["image"], "target": "mask"},
        {"name": "Dice"},
        {"features": ["image"], "files": {"image": _IMAGES, "mask": _IMAGES}, "tags": ["255"]},
    ),
    "custom": Sketch(
        "custom",
        {"text": ["text"]},
        {"file": "exact_match.py", "function": "exact_match", "better": "higher"},
        _TEXT,
        baseline={"file": "model.py"},
    ),
}


def on_text(sketch: Sketch) -> Sketch:
    return sketch._replace(columns=sketch.columns | {"text": ["text"]}, staged=sketch.staged | _TEXT | {"numeric": []})


def on_images(sketch: Sketch) -> Sketch:
    columns = sketch.columns | {"files": ["image"]}
    return sketch._replace(columns=columns, staged=sketch.staged | _FILES | {"numeric": []})


def with_two_targets(sketch: Sketch) -> Sketch:
    return sketch._replace(columns=sketch.columns | {"target": ["first", "second"]})


def with_probabilities(sketch: Sketch) -> Sketch:
    return sketch._replace(metric={"call": "sklearn.metrics.log_loss(y_true, y_score)", "better": "lower"})
