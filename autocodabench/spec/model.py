"""The spec: every decision in a competition, and the compiler's only input.

Calls stay text. They are parsed here, and run only inside the image.
"""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictInt

from autocodabench.codabench.checks.leaderboards import RULES
from autocodabench.core.text import slugify
from autocodabench.spec.expressions import expression
from autocodabench.spec.value_types import (
    Call,
    ClassName,
    Count,
    FunctionName,
    ImageName,
    ModuleFile,
    Name,
    Point,
    Script,
    Seconds,
    Share,
    When,
    Zone,
)

Task = Literal[
    "classification", "regression", "multilabel", "ranking", "forecasting", "tagging", "segmentation", "custom"
]
SplitKind = Literal["random", "stratified", "grouped", "temporal", "ordered"]
TestSet = Literal["test", "feedback", "final"]
MAX_PHASES = 100
MAX_METRICS = 50
MAX_RESAMPLES = 100_000
_LOADER = re.compile(r"(?:(?:sklearn\.)?datasets\.)?((?:load|make|fetch)_\w+\(.*\))", re.S)


class Part(BaseModel):
    """The base of the spec and its parts: immutable, with no key that is not known."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, use_attribute_docstrings=True, defer_build=True
    )


class Data(Part):
    """Where the rows come from, and what each column is for."""

    source: Name | None = None
    """A table (CSV, TSV, Parquet, xlsx, JSONL), a folder with a sub-folder for each class, or a call such as
    sklearn.datasets.load_wine(). `split` divides it."""
    train: Name | None = None
    """In place of `source`: your own split, with `test`, or with `feedback` and `final`."""
    test: Name | None = None
    feedback: Name | None = None
    final: Name | None = None
    prepare: Script | None = None
    """Your script, which writes those tables. It runs in the image as: python SCRIPT /input /output"""
    root: Name | None = None
    """The folder that `prepare` gets, and that paths in `files` columns start from. Default: the spec's, or --data."""
    target: Name | tuple[Name, ...] | None = None
    """The column that is predicted. Regression may list several."""
    id: Name | None = None
    """A column of unique ids, which submissions carry. It is no input. Default: ids are made."""
    inputs: tuple[Name, ...] = ()
    """The columns that participants get. Default: all but the id, the target and the hidden ones."""
    hidden: tuple[Name, ...] = ()
    """Columns that never reach participants."""
    text: tuple[Name, ...] = ()
    """Columns of free text."""
    files: tuple[Name, ...] = ()
    """Columns that hold the paths of files: images, sound, anything."""
    group: Name | None = None
    """No value of this column is in two sets. In ranking it is the query. In forecasting it tells series apart."""
    time: Name | None = None
    """For forecasting and for a temporal split: the column that orders the rows."""
    season: Annotated[StrictInt, Field(ge=1, le=10**6)] | None = None
    """For forecasting: the number of steps after which the pattern repeats."""
    separator: Name | None = None
    """For multilabel: what joins the tags of a row. Default: a space."""
    categorical: tuple[Name, ...] = ()
    """Columns that are text, whatever they hold."""
    missing: tuple[str, ...] = ()
    """Marks that stand for a gap, such as -999."""
    not_missing: tuple[str, ...] = ()
    """Marks such as NA that are real values here."""
    positive: Name | None = None
    """The positive class, of two."""
    sheet: Name | None = None
    encoding: Name | None = None

    @property
    def call(self) -> str | None:
        """The source in full, if it is one of scikit-learn's loaders or generators."""
        loader = _LOADER.fullmatch(self.source or "")
        return f"sklearn.datasets.{loader[1]}" if loader and expression(loader[1]) else None

    @property
    def file(self) -> str | None:
        """The first table or folder."""
        return None if self.call else self.source or self.train

    @property
    def tables(self) -> dict[str, str]:
        """Each table or folder by its key."""
        named = {key: getattr(self, key) for key in ("source", "train", "test", "feedback", "final")}
        return {} if self.call else {key: name for key, name in named.items() if name}

    @property
    def may_be_folder(self) -> bool:
        return bool(self.file) and not re.search(r"\.[A-Za-z]\w{1,6}$", self.file or "")

    @property
    def targets(self) -> tuple[str, ...]:
        return (self.target,) if isinstance(self.target, str) else self.target or ()


class Period(Part):
    """A span of the time column. A year or a month includes all its days."""

    first: Point | None = Field(None, alias="from")
    to: Point | None = None
    after: Point | None = None
    before: Point | None = None


Size = Share | Annotated[StrictInt, Field(ge=1)] | Period


class Split(Part):
    """How the rows are divided. A size is a share, a count or a period. A part without one takes the rest."""

    kind: SplitKind | None = None
    train: Size | None = None
    test: Size | None = None
    feedback: Size | None = None
    """With `final`, in place of `test`: a test set for each phase."""
    final: Size | None = None
    seed: Annotated[StrictInt, Field(ge=0, lt=2**32)] | None = None
    stratify_by: Name | None = None
    """For a stratified split: a column other than the target."""


class Metric(Part):
    """A column of the leaderboard. Give a `name`, a `call`, or a `file` and its `function`."""

    key: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,27}$")] | None = None
    name: Name | None = None
    """One that we know, such as accuracy, macro F1 or RMSE."""
    call: Call | None = None
    """An expression in y_true, and y_pred or y_score."""
    file: Script | None = None
    """Your own code. The modules beside it that it imports go with it."""
    function: FunctionName | None = None
    """It takes y_true, and y_pred or y_score. Parameters named `rows` and `train` get those rows as data frames."""
    needs: tuple[Name, ...] = ()
    """Other files beside `file` that it opens."""
    per: Name | None = None
    """A column. The metric is computed within each of its values, and the mean is the score."""
    better: Literal["higher", "lower"] | None = None
    title: Annotated[str, Field(min_length=1, max_length=36)] | None = None
    precision: Annotated[StrictInt, Field(ge=0, le=10)] = 4
    """The decimals that the leaderboard shows."""
    hidden: bool = False

    @property
    def calls_for_scores(self) -> bool:
        """By the whole word, as accuracy_score ends the same way."""
        return bool(re.search(r"\by_score\b", self.call or ""))


class Interval(Part):
    """A percentile bootstrap of the first metric."""

    resamples: Annotated[StrictInt, Field(ge=2, le=MAX_RESAMPLES)] | None = None
    confidence: Share | None = None


class Baseline(Part):
    """A model. Give a `name`, a `call` or a `file`."""

    name: Name | None = None
    """One that we know, such as logistic regression or majority class."""
    call: Call | None = None
    file: Script | None = None
    """Your own code, with a class Model that has fit(X, y) and predict(X)."""
    needs: tuple[Name, ...] = ()
    """Other files beside `file` that it opens."""


class Preparation(Part):
    """What is put in front of a baseline, so that it can read the table."""

    fill_numbers: Literal["median", "mean", "most_frequent", "zero"] | None = None
    fill_categories: Literal["most_frequent"] | None = None
    encode: Literal["one-hot", "ordinal"] | None = None
    standardise: bool | None = None


class Phase(Part):
    """A period in which submissions are taken."""

    name: Annotated[str, Field(min_length=1, max_length=256)] | None = None
    description: str | None = None
    start: When | None = None
    end: When | None = None
    """A day counts to its last second."""
    days: Annotated[StrictInt, Field(ge=1, le=36500)] | None = None
    """Its length, in place of one of the dates."""
    test: TestSet | None = None
    """The test set that scores it. Default: final for the last phase, and feedback for the others."""
    per_day: Count | None = None
    """Submissions a day. 0 is no limit."""
    total: Count | None = None
    time_limit: Seconds | None = None
    """In place of the competition's."""
    hide_scores: bool = False
    """Participants get no logs and no scoring output. The platform cannot hide the leaderboard of one phase."""
    hide_predictions: bool | None = None
    """Participants cannot download what their model wrote. Default: true for code, which could save the test set."""
    hide_logs: bool | None = None
    """Participants get no logs or output files. Default: true for code, and with your own metric."""
    migrate: bool = False
    """Each participant's leaderboard entry in the phase before is submitted here."""


class Platform(Part):
    """Codabench's remaining settings, under its own names. One that is left out keeps the site's default."""

    competition_type: Literal["competition", "benchmark"] | None = None
    reward: Annotated[str, Field(max_length=256)] | None = None
    queue: str | None = None
    fact_sheet: dict[str, dict[str, Any]] | None = None
    forum_enabled: bool | None = None
    auto_run_submissions: bool | None = None
    can_participants_make_submissions_public: bool | None = None
    make_programs_available: bool | None = None
    make_input_data_available: bool | None = None
    enable_detailed_results: bool = True
    show_detailed_results_in_submission_panel: bool | None = None
    show_detailed_results_in_leaderboard: bool | None = None


class Draft(Part):
    """A spec as far as it is known."""

    spec: Literal[1] = 1
    """The version of this format."""
    title: Annotated[str, Field(min_length=1, max_length=256)] | None = None
    description: str | None = None
    task: Task | None = None
    submission: Literal["code", "results"] | None = None
    output: Literal["labels", "probabilities"] | None = None
    """For classification and multilabel. Default: probabilities if a metric needs them."""
    ids: bool | None = None
    """Whether the data files and submissions carry ids. Default: true, but false for a plan of one plain table."""
    data: Data = Field(default_factory=Data)
    split: Split = Field(default_factory=Split)
    metrics: Annotated[tuple[Metric, ...], Field(max_length=MAX_METRICS)] = ()
    """The first one ranks."""
    interval: Interval | None = None
    baseline: Baseline | None = None
    trivial: Baseline | None = None
    """A baseline that ignores the inputs."""
    preparation: Preparation = Field(default_factory=Preparation)
    timezone: Zone | None = None
    """Of dates without an offset: AoE, or a name such as Europe/Paris. Default: UTC."""
    phases: Annotated[tuple[Phase, ...], Field(max_length=MAX_PHASES)] = ()
    time_limit: Seconds | None = None
    """In seconds, for each step of a submission."""
    registration: Literal["open", "approval"] | None = None
    submission_rule: Literal[RULES] | None = None  # type: ignore[valid-type]
    """Which of a participant's submissions are on the leaderboard."""
    image: ImageName | None = None
    contact: Annotated[str, Field(pattern=r"^[\w.+-]+@[\w-]+(\.[\w-]+)+$")] | None = None
    model_file: ModuleFile = "model.py"
    model_class: ClassName = "Model"
    predictions_file: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+(\.(txt|csv|jsonl))?$")] | None = None
    """Default: predictions.csv, or .jsonl for lists, or .txt without ids. For masks and files it is their folder."""
    platform: Platform = Field(default_factory=Platform)

    @property
    def slug(self) -> str:
        return slugify(self.title or "", "competition")

    @property
    def test_sets(self) -> tuple[TestSet, ...]:
        has_two = self.split.feedback or self.split.final or self.data.feedback or self.data.final
        return ("feedback", "final") if has_two else ("test",)

    @property
    def own_code(self) -> dict[str, Metric | Baseline]:
        """The metrics and baselines that are files of the organiser's, by their field."""
        parts: dict[str, Metric | Baseline | None] = {f"metrics.{n}": each for n, each in enumerate(self.metrics)}
        parts |= {"baseline": self.baseline, "trivial": self.trivial}
        return {field: part for field, part in parts.items() if part and part.file}

    def as_json(self) -> dict[str, Any]:
        """What it says, without the keys that say nothing."""
        return {"spec": self.spec} | self.model_dump(mode="json", by_alias=True, exclude_defaults=True)


class Spec(Draft):
    """A competition for AutoCodabench to build."""

    title: Annotated[str, Field(min_length=1, max_length=256)]
    task: Task
    data: Data
    metrics: Annotated[tuple[Metric, ...], Field(min_length=1, max_length=MAX_METRICS)]
    """The first one ranks."""


def json_schema() -> dict[str, Any]:
    schema = Spec.model_json_schema()
    schema["required"].insert(0, "spec")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
