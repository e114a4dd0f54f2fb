"""What was understood, one decision to a line, for the organiser to check at a glance."""

from autocodabench.compiler.facts import Facts
from autocodabench.core.results import Decision, SpecResult
from autocodabench.core.text import listing
from autocodabench.spec.model import Baseline, Draft, Period, Phase, Size
from autocodabench.spec.reading import Reading
from autocodabench.spec.tasks import rules_of
from autocodabench.spec.timetable import span_of

MAX_NAMES = 30
Row = tuple[str, str | None, str]  # the topic, what is decided (None: nothing to show), and the fields that say it


def describe_reading(result: SpecResult, reading: Reading, facts: Facts | None = None) -> None:
    result.name = reading.draft.title or ""
    result.spec = reading.draft.as_json()
    result.understood = decisions(reading, facts)
    result.questions = list(reading.questions)
    result.unread = list(reading.unread)
    result.defaults += reading.defaults


def decisions(reading: Reading, facts: Facts | None = None) -> list[Decision]:
    """What is in question is left out, as it is not understood."""
    draft = reading.draft
    rows = [*_data(draft, facts), *_split(draft, facts), *_scoring(draft), *_rules(draft)]
    doubtful = {*reading.tentative, *(question.field for question in reading.questions)}
    found = []
    for topic, text, names in rows:
        fields = names.split()
        if text and not any(_overlap(field, other) for field in fields for other in doubtful):
            lines = [line for name, line in reading.origin.lines.items() if any(_is_in(name, f) for f in fields)]
            found.append(Decision(topic=topic, text=text, line=min(lines, default=None)))
    return found


def _is_in(field: str, part: str) -> bool:
    return f"{field}.".startswith(f"{part}.")


def _overlap(one: str, other: str) -> bool:
    return _is_in(one, other) or _is_in(other, one)


def _data(draft: Draft, facts: Facts | None) -> list[Row]:
    data = draft.data
    inputs = listing(data.inputs, MAX_NAMES) if data.inputs else "all other columns"
    source = data.source or ", ".join(data.tables.values())
    is_by_row = rules_of(draft.task).predictions_by_row
    if facts:
        inputs = listing(facts.features, MAX_NAMES)
        source = f"{source}: {facts.rows:,} rows"
    return [
        ("Task", draft.task, "task"),
        ("Prepared by", data.prepare, "data.prepare"),
        ("Data", source, "data.source data.train"),
        ("Target", _names(data.targets), "data.target"),
        ("Tag separator", data.separator and repr(data.separator), "data.separator"),
        ("Season", f"{data.season} steps" if data.season else None, "data.season"),
        ("Positive class", data.positive, "data.positive"),
        ("Inputs", inputs if data.file else None, "data.inputs"),
        ("Free text", _names(data.text), "data.text"),
        ("Files", _names(data.files), "data.files"),
        ("Query" if draft.task == "ranking" else "Series", None if is_by_row else data.group, "data.group"),
        ("Id" if draft.ids else "Id, not shipped", data.id, "data.id"),
        ("Hidden columns", listing(data.hidden, MAX_NAMES) if data.file else None, "data.hidden"),
    ]


def _names(columns: tuple[str, ...]) -> str | None:
    return listing(columns, MAX_NAMES) if columns else None


def _split(draft: Draft, facts: Facts | None) -> list[Row]:
    if draft.data.train:
        return _own_split(draft, facts)
    split = draft.split
    column = (draft.data.time if split.kind == "temporal" else draft.data.group) or split.stratify_by
    rows: list[Row] = [
        ("Split", f"{split.kind} by {column}" if column else split.kind, "split.kind"),
        ("Split seed", None if split.seed is None else str(split.seed), "split.seed"),
    ]
    names = ["train", *draft.test_sets]
    for position, name in enumerate(names):
        size = getattr(split, name)
        text = _size(size)
        if facts and not isinstance(size, int):
            text += f": {facts.sizes[position]:,} rows"
        elif facts and facts.sizes[position] != size:  # a grouped split counts groups
            text = f"{size:,} groups: {facts.sizes[position]:,} rows"
        fields = [name] if size else names  # the rest follows from the other sizes
        rows.append((_set_topic(name), text, " ".join(f"split.{field}" for field in fields)))
    return rows


def _own_split(draft: Draft, facts: Facts | None) -> list[Row]:
    rows: list[Row] = []
    for position, (name, table) in enumerate(draft.data.tables.items()):
        text = f"{table}: {facts.sizes[position]:,} rows" if facts else table
        rows.append((_set_topic(name), text, f"data.{name}"))
    return rows


def _set_topic(name: str) -> str:
    return "Training set" if name == "train" else f"{name.capitalize()} set"


def _size(size: Size | None) -> str:
    if isinstance(size, Period):
        bounds = size.model_dump(by_alias=True, exclude_none=True)
        return " ".join(f"{word} {point}" for word, point in bounds.items())
    if isinstance(size, float):
        return f"{size * 100:g}%"
    return f"{size:,} rows" if size else "the rest"


def _scoring(draft: Draft) -> list[Row]:
    rows: list[Row] = []
    for position, metric in enumerate(draft.metrics):
        what = f"{metric.function} in {metric.file}" if metric.file else metric.call or metric.name
        text = what and f"{what}{f' within each {metric.per}' if metric.per else ''}, {metric.better} is better"
        rows.append(("Also scored" if position else "Ranked by", text, f"metrics.{position}"))
    if draft.interval and draft.interval.confidence:
        text = f"{draft.interval.confidence * 100:g}%, from {draft.interval.resamples} resamples"
        rows.append(("Interval", text, "interval"))
    usual = "a linear model" if draft.task in ("classification", "regression") else "a simple model"
    rows.append(("Baseline", _model(draft.baseline) or usual, "baseline"))
    rows.append(("Trivial baseline", _model(draft.trivial), "trivial"))
    return rows


def _model(baseline: Baseline | None) -> str | None:
    return (baseline.file or baseline.call or baseline.name) if baseline else None


def _rules(draft: Draft) -> list[Row]:
    protocol = f"code: {draft.model_file}" if draft.submission == "code" else f"results: {draft.predictions_file}"
    rows: list[Row] = [("Submission", protocol, "submission")]
    for position, phase in enumerate(draft.phases):
        start, end = span_of(phase)
        field = f"phases.{position}"
        dates = f"{start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC"
        caps = f"{phase.per_day or 'no limit'} a day, {phase.total or 'no limit'} in all"
        rows.append((f"{phase.name} phase", dates, f"{field}.start {field}.end {field}.days"))
        rows.append((f"{phase.name} caps", caps, f"{field}.per_day {field}.total"))
        switches = f"{field}.hide_scores {field}.hide_logs {field}.hide_predictions {field}.migrate {field}.time_limit"
        rows.append((f"{phase.name} rules", _switches(phase), switches))
    rows.append(("Time limit", f"{draft.time_limit} s", "time_limit"))
    rows.append(("Registration", draft.registration, "registration"))
    rows.append(("Submission rule", draft.submission_rule, "submission_rule"))
    return rows


def _switches(phase: Phase) -> str:
    switches = {
        "scores hidden": phase.hide_scores,
        "logs hidden": phase.hide_logs,
        "predictions hidden": phase.hide_predictions,
        "entries migrate to it": phase.migrate,
        f"{phase.time_limit} s for each step": phase.time_limit,
    }
    return ", ".join(words for words, is_on in switches.items() if is_on)
