"""Filling in what a spec leaves open, as far as that needs no look at the data. Each choice is reported."""

import ast
from datetime import date
from typing import Any

from autocodabench.core.text import listing
from autocodabench.spec.expressions import calls_in, expression, keyword_of, set_keyword
from autocodabench.spec.known import baseline_call, direction_of, key_and_title, metric_call
from autocodabench.spec.model import Baseline, Data, Draft, Interval, Metric, Phase, Split, Task
from autocodabench.spec.tasks import is_plain_table, named_baseline, named_metric, rules_of
from autocodabench.spec.timetable import lay_out

SEED = 42
TIME_LIMIT = 600
_WHY_CODE_IS_SEALED = (
    "Logs and output files are hidden, as submitted code could use them to pass on the test inputs. So participants see"
    " scores and detailed results, and must debug with the starting kit. To show them, set hide_logs and"
    " hide_predictions to false in a phase."
)
_WHY_OWN_METRIC_IS_SEALED = (
    "Logs are hidden, as an error in your metric could quote the test labels. Participants see a refusal in the"
    " detailed results. To show the logs, set hide_logs to false in a phase."
)


def with_defaults(draft: Draft, today: date, *, is_plan: bool = False) -> tuple[Draft, list[str]]:
    """Names become calls, and dates become instants in UTC. Doing it twice changes nothing more."""
    said: list[str] = []
    filled: dict[str, Any] = {}
    plain = {
        "submission": ("code", f"Submission protocol: code submission ({draft.model_file} with a class Model)."),
        "time_limit": (TIME_LIMIT, f"Time limit: {TIME_LIMIT} s for each step of a submission."),
        "registration": ("open", "Registration is approved automatically."),
        "submission_rule": ("Force_Last", "Each participant's last submission is ranked."),
    }
    for field, (value, sentence) in plain.items():
        if getattr(draft, field) is None:
            filled[field] = value
            said.append(sentence)
    draft = draft.model_copy(update={"data": _data(draft, said)})
    filled["split"] = draft.split if draft.data.train else _split(draft, said)
    filled["data"] = _seeded(draft.data, filled["split"].seed, said)
    filled["ids"] = not (is_plan and is_plain_table(draft)) if draft.ids is None else draft.ids
    filled["predictions_file"] = draft.predictions_file or usual_predictions_file(draft, has_ids=filled["ids"])
    filled["metrics"] = _metrics(draft.metrics, draft.task, said)
    filled["interval"] = draft.interval and _interval(draft.interval, said)
    filled["baseline"] = _as_call(draft.baseline, draft.task)
    filled["trivial"] = _as_call(draft.trivial, draft.task)
    filled["phases"] = lay_out(draft, today, said)
    if draft.submission != "results":
        filled["phases"] = _sealed(filled["phases"], ("hide_logs", "hide_predictions"), _WHY_CODE_IS_SEALED, said)
    elif any(metric.file for metric in draft.metrics):
        filled["phases"] = _sealed(filled["phases"], ("hide_logs",), _WHY_OWN_METRIC_IS_SEALED, said)
    return draft.model_copy(update=filled), said


def usual_predictions_file(draft: Draft, *, has_ids: bool) -> str:
    if draft.task == "custom" and set(draft.data.targets) & set(draft.data.files):
        return "predictions"
    return rules_of(draft.task).predictions_file if has_ids else "predictions.txt"


def _data(draft: Draft, said: list[str]) -> Data:
    data = draft.data
    filled: dict[str, Any] = {}
    if len(data.targets) == 1:
        filled["target"] = data.targets[0]
    if data.prepare and not data.tables and not data.call:
        has_two = any(phase.test in ("feedback", "final") for phase in draft.phases)
        names = ["train", "feedback", "final"] if has_two else ["train", "test"]
        filled |= {name: name for name in names}
        said.append(f"The tables that {data.prepare} writes: {listing(names)}.")
    return data.model_copy(update=filled)


def _sealed(phases: tuple[Phase, ...], keys: tuple[str, ...], why: str, said: list[str]) -> tuple[Phase, ...]:
    """These switches are on, unless a phase turns them off."""
    if any(getattr(phase, key) is None for phase in phases for key in keys):
        said.append(why)
    return tuple(each.model_copy(update={key: getattr(each, key) is not False for key in keys}) for each in phases)


def _split(draft: Draft, said: list[str]) -> Split:
    split = draft.split
    filled: dict[str, Any] = {}
    if not (split.train or split.test or split.feedback or split.final):
        filled["test"] = 0.2
        said.append("Test size: 20% of the rows.")
    if split.kind is None:
        filled["kind"] = rules_of(draft.task).split or "random"
        said.append("Split: random, not stratified." if filled["kind"] == "random" else f"Split: {filled['kind']}.")
    draws_lots = filled.get("kind", split.kind) not in ("temporal", "ordered")
    if split.seed is None and draws_lots:
        filled["seed"] = SEED
        said.append(f"Split seed: {SEED}.")
    if len(draft.test_sets) == 2 and draws_lots:
        said.append("Two test sets: both are held out together, then divided by a second split with the same seed.")
    return split.model_copy(update=filled)


def _seeded(data: Data, seed: int | None, said: list[str]) -> Data:
    """A generator without a seed would make other data at each build."""
    node = expression(data.call or "")
    if node is None:
        return data
    name, call = next(calls_in(node))
    if name.startswith("make_") and keyword_of(call, "random_state") is None:
        seed = SEED if seed is None else seed
        set_keyword(call, "random_state", seed)
        said.append(f"Generator seed: random_state={seed}.")
    return data.model_copy(update={"source": ast.unparse(node)})


def _metrics(metrics: tuple[Metric, ...], task: Task | None, said: list[str]) -> tuple[Metric, ...]:
    taken = {metric.key for metric in metrics if metric.key}
    filled = []
    for position, metric in enumerate(metrics):
        known = _known_of(metric, task, taken - {metric.key})
        known["key"] = metric.key or known.get("key")
        known["better"] = metric.better or known.get("better")
        taken.add(known["key"] or "")
        if metric.better is None and known["better"] and position == 0:
            said.append(f"Direction of {known['call'] or known['name']}: {known['better']} is better.")
        filled.append(metric.model_copy(update=known))
    return tuple(filled)


def _known_of(metric: Metric, task: Task | None, taken: set[str]) -> dict[str, str | None]:
    """Nothing if it is not known, which is a question of its own."""
    if metric.file:  # a function's name is too little to tell its direction by
        return {"key": key_and_title(f"{(metric.function or '').strip('_0123456789') or 'score'}()", taken)[0]}
    if named := named_metric(metric.name, task):
        key = f"{named.key}_{len(taken) + 1}" if named.key in taken else named.key
        return {"name": named.title, "call": metric.call, "key": key, "better": named.better}
    # The library's metrics take one label or number for each row, or a matrix of them.
    is_known = metric.name and rules_of(task).estimator
    node = metric_call(metric.name or "") if is_known else expression(metric.call or "")
    if node is None:
        return {}
    call = ast.unparse(node)
    return {"name": None, "call": call, "key": key_and_title(call, taken)[0], "better": direction_of(call)}


def _interval(interval: Interval, said: list[str]) -> Interval:
    if interval.confidence is None:
        said.append("Confidence interval: 95%, by the percentile method.")
    if interval.resamples is None:
        said.append("Bootstrap: 1000 resamples.")
    return Interval(resamples=interval.resamples or 1000, confidence=interval.confidence or 0.95)


def _as_call(baseline: Baseline | None, task: Task | None) -> Baseline | None:
    if baseline is None or baseline.file:
        return baseline
    if name := named_baseline(baseline.name, task):
        return baseline.model_copy(update={"name": name})
    estimator = rules_of(task).estimator
    by_name = estimator and baseline_call(baseline.name or "", estimator)
    node = expression(baseline.call or by_name or "")
    return baseline.model_copy(update={"name": None, "call": ast.unparse(node)}) if node else baseline
