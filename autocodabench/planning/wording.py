"""How decisions are said in the template's words. These are offers: the writer keeps those that read back."""

from collections.abc import Iterator
from datetime import datetime, time
from typing import NamedTuple

from autocodabench.planning.decisions import decisions_of
from autocodabench.spec.dates import zone_named
from autocodabench.spec.model import Baseline, Size, Spec
from autocodabench.spec.timetable import span_of

SECTIONS = (
    "Task formulation",
    "Data & splits",
    "Metric",
    "Baseline",
    "Rules",
    "Ethics & dual-use",
    "Schedule & sustainability",
)
_KEYS_OF_SECTIONS = {
    2: ("data", "split"),
    3: ("metrics", "interval"),
    4: ("baseline", "trivial", "preparation", "image"),
    5: ("time_limit", "registration", "submission_rule", "contact", "platform"),
    7: ("phases", "timezone"),
}
_COLUMN_LABELS = {"target": "Target", "inputs": "Features", "hidden": "Hidden columns", "categorical": "Categorical"}
_OTHER_COLUMN_LABELS = {"id": "ID column", "positive": "Positive class", "text": "Free text", "files": "File columns"}
_SEALED_FOR_CODE = ("hide_logs", "hide_predictions")
_TABLE_LABELS = {
    "source": "Source",
    "train": "Training set",
    "test": "Test set",
    "feedback": "Feedback set",
    "final": "Final set",
}
_PARTS_OF_A_SPLIT = {"train": "train", "test": "test", "feedback": "feedback test", "final": "final test"}


class Wording(NamedTuple):
    """A line that states `fields`. The `implied` ones follow from it, and need no line of their own."""

    label: str  # empty for a plain sentence
    text: str
    fields: tuple[str, ...]
    implied: tuple[str, ...] = ()


def section_of(field: str) -> int:
    key, *rest = field.split(".")
    if key == "phases" and rest[-1] in ("per_day", "total", "hide_scores"):
        return 5
    return next((number for number, keys in _KEYS_OF_SECTIONS.items() if key in keys), 1)


def wordings_of(spec: Spec) -> list[Wording]:
    """Where two state the same field, the first is preferred."""
    sections = (_task, _data, _split, _metrics, _baselines, _rules, _schedule)
    made = decisions_of(spec).keys()
    return [wording for section in sections for wording in section(spec) if made >= set(wording.fields)]


def _task(spec: Spec) -> Iterator[Wording]:
    yield Wording("Title", spec.title, ("title",))
    yield Wording("Task kind", spec.task, ("task",))
    protocol = "code submission" if spec.submission == "code" else "result submission"
    sealed = [f"phases.{position}.{key}" for position in range(len(spec.phases)) for key in _SEALED_FOR_CODE]
    yield Wording("Submission protocol", protocol, ("submission",), tuple(sealed))
    yield Wording("Submission protocol", protocol, ("submission",))
    if spec.output:
        yield Wording("Output shape", "a label" if spec.output == "labels" else "probabilities", ("output",))


def _data(spec: Spec) -> Iterator[Wording]:
    data = spec.data
    for key, label in (_TABLE_LABELS | _COLUMN_LABELS | _OTHER_COLUMN_LABELS | _labels_of_kind(spec)).items():
        value = getattr(data, key)
        names = [value] if isinstance(value, str) else value
        if names:
            yield Wording(label, ", ".join(f"`{name}`" for name in names), (f"data.{key}",))
    yield Wording("Season", f"{data.season} steps", ("data.season",))


def _labels_of_kind(spec: Spec) -> dict[str, str]:
    """Beside a split that is made here, the group and the time are otherwise a part of its policy."""
    if spec.task == "ranking":
        return {"group": "Query column"}
    if spec.task == "forecasting":
        return {"time": "Time column", "group": "Series column"}
    of_own_split = {"time": "Time column", "group": "Group column"} if spec.data.train else {}
    return of_own_split | {"separator": "Tag separator"}


def _split(spec: Spec) -> Iterator[Wording]:
    split, data = spec.split, spec.data
    if spec.task in ("ranking", "forecasting"):
        yield Wording("Split policy", str(split.kind), ("split.kind",))
    elif data.group:
        yield Wording("Split policy", f"grouped by `{data.group}`", ("split.kind", "data.group"))
    elif data.time:
        yield Wording("Split policy", f"temporal, by `{data.time}`", ("split.kind", "data.time"))
    elif split.stratify_by:
        yield Wording("Split policy", f"stratified by `{split.stratify_by}`", ("split.kind", "split.stratify_by"))
    else:
        yield Wording("Split policy", str(split.kind), ("split.kind",))
    sizes = {part: words for part in _PARTS_OF_A_SPLIT if (words := _size_in_words(getattr(split, part)))}
    if sizes:
        text = ", ".join(f"{words} {_PARTS_OF_A_SPLIT[part]}" for part, words in sizes.items())
        yield Wording("Sizes", text, tuple(f"split.{part}" for part in sizes))
    if split.seed is not None:
        yield Wording("Split seed", f"`random_state={split.seed}`", ("split.seed",))


def _size_in_words(size: Size | None) -> str:
    if isinstance(size, float):
        return f"{100 * size:g}%"
    return str(size) if isinstance(size, int) else ""


def _metrics(spec: Spec) -> Iterator[Wording]:
    for position, metric in enumerate(spec.metrics):
        label = "Secondary" if position else "Primary"
        what = metric.name or f"`{metric.call}`"
        within = f" per `{metric.per}`" if metric.per else ""
        yield Wording(label, f"{what}{within}, {metric.better} is better", (f"metrics.{position}",))
    if spec.interval and spec.interval.confidence:
        text = f"{100 * spec.interval.confidence:g}%, bootstrap N={spec.interval.resamples}"
        yield Wording("Confidence interval", text, ("interval",))


def _baselines(spec: Spec) -> Iterator[Wording]:
    if spec.trivial:
        yield Wording("Trivial baseline", _in_words(spec.trivial), ("trivial",))
    if spec.baseline:
        yield Wording("Modest baseline", _in_words(spec.baseline), ("baseline",))
    if spec.image:
        yield Wording("Docker image", f"`{spec.image}`", ("image",))


def _in_words(baseline: Baseline) -> str:
    return baseline.name or f"`{baseline.call}`"


def _rules(spec: Spec) -> Iterator[Wording]:
    yield Wording("Time limit", f"{spec.time_limit} seconds", ("time_limit",))
    yield Wording("Registration", "open" if spec.registration == "open" else "needs approval", ("registration",))
    if counted := {"Force_Last": "last", "Force_Best": "best"}.get(str(spec.submission_rule)):
        yield Wording("", f"The {counted} submission counts", ("submission_rule",))
    if spec.contact:
        yield Wording("Contact", spec.contact, ("contact",))
    for position, phase in enumerate(spec.phases):
        where = f"in the {str(phase.name).lower()} phase"
        daily, total = f"phases.{position}.per_day", f"phases.{position}.total"
        if phase.per_day:
            yield Wording("Submission caps", f"{phase.per_day} per day {where}", (daily,))
        if phase.total:
            yield Wording("Submission caps", f"{phase.total} in total {where}", (total,))
        if phase.hide_scores:
            yield Wording("", f"Scores are hidden {where}", (f"phases.{position}.hide_scores",))


def _schedule(spec: Spec) -> Iterator[Wording]:
    if spec.timezone:
        yield Wording("Time zone", spec.timezone, ("timezone",))
    zone = zone_named(spec.timezone or "UTC")
    for position, phase in enumerate(spec.phases):
        start, end, name, test = (f"phases.{position}.{key}" for key in ("start", "end", "name", "test"))
        opening, closing = (moment.astimezone(zone) for moment in span_of(phase))
        first, last = _moment_in_words(opening, time()), _moment_in_words(closing, time(23, 59, 59))
        label = f"{phase.name} phase"
        yield Wording(label, f"{first} to {last}", (start, end), (name, test))
        yield Wording(label, f"{first} to {last}", (start, end), (test,))
        yield Wording(label, f"starts {first}", (start,))
        yield Wording(label, f"ends {last}", (end,))


def _moment_in_words(moment: datetime, usual: time) -> str:
    return f"{moment:%Y-%m-%d}" if moment.time() == usual else f"{moment:%Y-%m-%d %H:%M}"
