"""What keeps a draft whose values all fit from being a spec: decisions that are missing, or contradict each other."""

import ast
import codecs
from collections.abc import Iterator
from pathlib import PurePath

from autocodabench.core.syntax import parse_module
from autocodabench.core.text import listing
from autocodabench.spec.defaults import usual_predictions_file
from autocodabench.spec.faults import Fault
from autocodabench.spec.known import direction_of
from autocodabench.spec.model import Draft, Metric, Period, Split
from autocodabench.spec.tasks import SPECIAL_KEYS, TASKS, is_plain_table, named_baseline, named_metric, rules_of
from autocodabench.spec.timetable import span_of


def faults_in_draft(given: Draft, filled: Draft) -> list[Fault]:
    """`filled` is `given` with its defaults."""
    return [
        *_missing(filled),
        *_tables(filled),
        *_data(filled),
        *_task(filled),
        *(_own_split(filled) if filled.data.train else _split(filled)),
        *_metrics(given, filled),
        *_baselines(given, filled),
        *_phases(given, filled),
    ]


def _missing(draft: Draft) -> Iterator[Fault]:
    if not draft.title:
        yield Fault("title", "There is no title", "Give one.")
    if not draft.task:
        yield Fault("task", "The kind of task is not stated", f"Write one of: {listing(TASKS)}.")
    if not draft.data.source and not draft.data.tables:
        fix = "Name a table (CSV, TSV, Parquet, xlsx, JSONL), a folder of classes, or a call such as load_wine()."
        yield Fault("data.source", "No data source is named", f"{fix} No data is ever invented.")
    elif (
        draft.data.file and not draft.data.target and not (draft.data.may_be_folder and draft.task == "classification")
    ):
        yield Fault("data.target", f"It is not said which column of {draft.data.file} is the target", "Name it.")
    if not draft.metrics:
        fix = "Name one, such as accuracy, or a call such as sklearn.metrics.f1_score(y_true, y_pred, average='macro')."
        yield Fault("metrics", "No metric is named that can be compiled", fix)


def _tables(draft: Draft) -> Iterator[Fault]:
    data = draft.data
    own_split = [key for key in data.tables if key != "source"]
    if own_split and data.source:
        yield Fault("data.source", "There is a source, and also a split of your own", "Give one of the two.")
    elif own_split and own_split not in (["train", "test"], ["train", "feedback", "final"]):
        fix = "Give `train` with `test`, or with `feedback` and `final`. Or name one `source`, to be split."
        yield Fault(f"data.{own_split[0]}", "The tables of your own split do not fit together", fix)


def _task(draft: Draft) -> Iterator[Fault]:
    task, data, rules = draft.task, draft.data, rules_of(draft.task)
    if not task:
        return
    if data.call and task not in ("classification", "regression"):
        yield Fault("data.source", f"A {task} task needs a table, not a call", "Export the data, and name the file.")
    for key in rules.needs:
        if not getattr(data, key):
            yield Fault(f"data.{key}", f"A {task} task needs data.{key}", "Name that column.")
    for key in SPECIAL_KEYS:
        if getattr(data, key) and key not in rules.may_have:
            yield Fault(f"data.{key}", f"data.{key} has no meaning in a {task} task", "Remove it.")
    if len(data.targets) > 1 and task != "regression":
        yield Fault("data.target", f"A {task} task has one target column", "Name one.")
    if task == "forecasting" and (withheld := {data.time, data.group} & {*data.hidden}):
        yield Fault(
            "data.hidden", f"A forecast cannot be made without {listing(sorted(map(str, withheld)))}", "Do not hide it."
        )
    if draft.output and rules.estimator != "Classifier":
        yield Fault("output", f"{task.capitalize()} has neither labels nor probabilities", "Remove the output.")
    if draft.interval and (not rules.predictions_by_row or any(metric.per for metric in draft.metrics[:1])):
        yield Fault("interval", "Rows cannot be resampled for a metric that is a mean over groups", "Remove it.")
    if not draft.ids and not is_plain_table(draft):
        yield Fault("ids", "Only one plain table, with no code of your own, can do without ids", "Remove it.")
    usual = usual_predictions_file(draft, has_ids=bool(draft.ids))
    if _form_of(draft.predictions_file or usual) != _form_of(usual):
        cause = f"The predictions of this task cannot be in {draft.predictions_file}"
        yield Fault("predictions_file", cause, f"Give a name like {usual}, or remove it.")


def _form_of(file: str) -> str:
    return PurePath(file).suffix.replace(".txt", ".csv")


def _data(draft: Draft) -> Iterator[Fault]:
    data = draft.data
    for field in sorted(data.model_fields_set - {"source", "positive"}) if data.call else []:
        if getattr(data, field):
            yield Fault(f"data.{field}", f"data.{field} needs a table as the source", "Export the data, or remove it.")
    for target in set(data.targets) & {*data.inputs, data.id, data.group if draft.task == "ranking" else None}:
        cause = f"The target '{target}' is among the features, which would publish the labels"
        yield Fault("data.inputs", cause, "Remove it there.")
    if len(set(data.targets)) < len(data.targets):
        yield Fault("data.target", "A target is listed twice", "Name each once.")
    if set(data.targets) & set(data.files) and draft.task not in ("segmentation", "custom"):
        yield Fault("data.files", f"The target of a {draft.task} task cannot be a file", "Remove it there.")
    if both := [name for name in data.text if name in data.files]:
        yield Fault("data.files", f"{listing(both)} is listed both as text and as files", "Keep one of the two.")
    if both := [name for name in data.inputs if name in data.hidden]:
        yield Fault("data.hidden", f"{listing(both)} is both an input and hidden", "Remove it from one of the two.")
    try:
        codecs.encode("a", data.encoding or "utf-8").hex()
    except (LookupError, ValueError, TypeError, AttributeError):
        yield Fault("data.encoding", f"{data.encoding} is no known encoding", "Write one such as cp1250 or utf-8.")


def _own_split(draft: Draft) -> Iterator[Fault]:
    if draft.split != Split():
        yield Fault("split", "Your own split is used as it is, so `split` would have no effect", "Remove `split`.")


def _split(draft: Draft) -> Iterator[Fault]:
    split, data = draft.split, draft.data
    fair = rules_of(draft.task).split
    if fair and split.kind != fair:
        yield Fault("split.kind", f"A {split.kind} split is not fair in a {draft.task} task", f"Write kind: {fair}.")
    if fair == "grouped" and data.time:
        yield Fault("data.time", "data.time is given, but the split is grouped", "Remove it.")
    if split.kind == "stratified" and not split.stratify_by and draft.task in ("tagging", "segmentation", "custom"):
        cause = f"The targets of a {draft.task} task cannot stratify a split"
        yield Fault("split.kind", cause, "Name a column as stratify_by, or write kind: random.")
    for kind, field in () if fair else (("grouped", "group"), ("temporal", "time")):
        if split.kind == kind and not getattr(data, field):
            yield Fault("split.kind", f"A {kind} split needs a column of a table", f"Name it as data.{field}.")
        elif split.kind != kind and getattr(data, field):
            cause = f"data.{field} is given, but the split is {split.kind}"
            yield Fault("split.kind", cause, f"Write kind: {kind}, or remove data.{field}.")
    if split.stratify_by and (split.kind != "stratified" or data.call):
        yield Fault("split.stratify_by", "stratify_by needs a stratified split of a table", "Remove it.")
    if (split.test and (split.feedback or split.final)) or bool(split.feedback) != bool(split.final):
        yield Fault("split", "The test sets do not fit together", "Give `test`, or both `feedback` and `final`.")
    sizes = [size for size in (split.train, split.test, split.feedback, split.final) if size]
    periods = [size for size in sizes if isinstance(size, Period)]
    if periods and (split.kind != "temporal" or len(periods) < len(sizes)):
        yield Fault("split", "Periods need a temporal split, and no other sizes beside them", "Give all as periods.")
    if any(not each.model_fields_set or (each.first and each.after) or (each.to and each.before) for each in periods):
        yield Fault("split", "A period has no bound, or two on one side", "Give `from` or `after`, `to` or `before`.")
    if type(split.feedback) is not type(split.final) and split.feedback and split.final:
        yield Fault("split", "The two test sets are measured in different ways", "Give both as shares, or as counts.")
    if sum(size for size in sizes if isinstance(size, float)) > 1.001:
        yield Fault("split", "The shares add up to more than 100%", "Make them fit into the data.")


def _metrics(given: Draft, filled: Draft) -> Iterator[Fault]:
    for position, (stated, metric) in enumerate(zip(given.metrics, filled.metrics, strict=True)):
        field = f"metrics.{position}"
        if sum(map(bool, (stated.name, stated.call, stated.file))) != 1:
            yield Fault(field, "A metric has either a name or a call or a file", "Give one of them.")
        elif bool(metric.file) != bool(metric.function) or (metric.needs and not metric.file):
            yield Fault(field, "Your own metric needs both its `file` and its `function`", "Give both.")
        elif fault := _in_metric(metric, filled):
            yield fault._replace(field=f"{field}.{fault.field}")
        if metric.key and [each.key for each in filled.metrics[:position]].count(metric.key):
            yield Fault(f"{field}.key", f"Two metrics have the key {metric.key}", "Give each its own.")


def _in_metric(metric: Metric, draft: Draft) -> Fault | None:
    rules = rules_of(draft.task)
    named = named_metric(metric.name, draft.task)
    names = {node.id for node in ast.walk(parse_module(metric.call or "0")) if isinstance(node, ast.Name)}
    known = named.better if named else direction_of(metric.call or "")
    shown = metric.call or metric.name or metric.function
    if metric.name and not named:
        titles = [each.title.format(k="k") for each in rules.metrics.values()]
        fix = f"Write it as a call, or as your own file{f', or choose from: {listing(titles)}' if titles else ''}."
        return Fault("name", f"The metric '{metric.name}' is not known by name in a {draft.task} task", fix)
    if metric.call and ("y_true" not in names or not names & {"y_pred", "y_score"}):
        return Fault("call", "The call lacks the labels or the predictions", "Pass y_true and y_pred.")
    if not metric.better:
        return Fault("better", f"The direction of {shown} is unknown", "Say: higher or lower.")
    if known and known != metric.better:
        cause = f"For {shown} {known} is better, but the opposite is stated"
        return Fault("better", cause, "Correct the direction or the metric.")
    has_scores = draft.task == "ranking" or (rules.estimator == "Classifier" and draft.output != "labels")
    if "y_score" in names and not has_scores:
        cause = "The metric needs probabilities, but the output is a label or a number"
        return Fault("call", cause, "Make the two agree.")
    if metric.per and draft.data.call:
        return Fault("per", "`per` needs a column of a table", "Export the data, or remove it.")
    return None


def _baselines(given: Draft, filled: Draft) -> Iterator[Fault]:
    task, rules = filled.task, rules_of(filled.task)
    if task == "custom" and not filled.baseline:
        yield Fault("baseline", "A custom task needs a baseline of your own", "Name its file, like {file: model.py}.")
    for field in ("baseline", "trivial"):
        stated, known_as = getattr(given, field), getattr(filled, field)
        if not stated:
            continue
        if sum(map(bool, (stated.name, stated.call, stated.file))) != 1 or (stated.needs and not stated.file):
            yield Fault(field, "A baseline has either a name or a call or a file", "Give one of them.")
        elif known_as.name and not named_baseline(known_as.name, task):
            own = f", or choose from: {listing(rules.baselines.values())}" if rules.baselines else ""
            fix = f"Write it as {'a call' if rules.estimator else 'a file with a class Model'}{own}."
            yield Fault(f"{field}.name", f"The baseline '{stated.name}' is not known by name", fix)
        elif known_as.call and not rules.estimator:
            yield Fault(f"{field}.call", f"No estimator fits a {task} task", "Give a file with a class Model.")
        elif known_as.name == "seasonal naive" and not filled.data.season:
            yield Fault("data.season", "The seasonal naive baseline needs a season", "Give its length in steps.")
    if filled.preparation.model_fields_set and filled.baseline and not filled.baseline.call:
        yield Fault("preparation", "`preparation` applies only to a baseline that is a call", "Remove it.")


def _phases(given: Draft, filled: Draft) -> Iterator[Fault]:
    sets = filled.test_sets
    previous_end = None
    for position, phase in enumerate(filled.phases):
        field = f"phases.{position}"
        start, end = span_of(phase)
        stated = given.phases[position] if given.phases else phase
        if end <= start:
            yield Fault(f"{field}.end", f"The phase '{phase.name}' ends before it starts", "Correct the dates.")
        elif previous_end and start <= previous_end:
            cause = f"The phase '{phase.name}' starts before the previous one has ended"
            yield Fault(f"{field}.start", cause, "Correct the dates.")
        elif stated.days and stated.start and stated.end and abs((end - start).days + 1 - stated.days) > 3:
            cause = f"The phase '{phase.name}' is said to last {stated.days} days, but its dates disagree"
            yield Fault(f"{field}.days", cause, "Keep the dates or the length.")
        if phase.test not in sets:
            yield Fault(f"{field}.test", f"The split has no test set '{phase.test}'", f"It has: {listing(sets)}.")
        if phase.migrate and not position:
            yield Fault(f"{field}.migrate", "Nothing can migrate into the first phase", "Move that to a later one.")
        elif phase.migrate and filled.submission == "results" and phase.test != filled.phases[position - 1].test:
            cause = "Predictions for one test set cannot migrate to a phase with another"
            yield Fault(f"{field}.migrate", cause, "Remove it, or take code submissions.")
        previous_end = end
    if unused := [name for name in sets if name not in {phase.test for phase in filled.phases}]:
        yield Fault("split", f"No phase is scored on the {unused[0]} set", "Make the split and the phases agree.")
