"""Holding a written competition.yaml to the dates, caps and switches that are stated."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from autocodabench.agents.stated import Stated
from autocodabench.codabench.bundle.competition import YAML_FILE, Competition, Phase
from autocodabench.codabench.bundle.document import load_yaml
from autocodabench.codabench.bundle.tree import Tree
from autocodabench.codabench.checks.fields import Fields
from autocodabench.codabench.checks.version2 import in_order
from autocodabench.core.decoding import MAX_TEXT_BYTES, decode
from autocodabench.spec.timetable import span_of

_SAME_MINUTE = timedelta(seconds=60)  # 23:59 and 23:59:59 are one deadline
_ANY_ZONE = timedelta(hours=14)
_SWITCHES = {
    "hide_scores": "hide_score_output",
    "hide_logs": "hide_output",
    "hide_predictions": "hide_prediction_output",
    "migrate": "auto_migrate_to_this_phase",
}
# Submitted code could pass the test inputs on to its author. So these bind where code runs, unless they are stated.
_SEALED = {"hide_output": True, "hide_prediction_output": True}


def settings_faults(stated: Stated, tree: Tree, competition: Competition) -> Iterator[str]:
    """Of a bundle that has passed the lint."""
    if competition.version != 2:
        yield "Write competition.yaml with version: 2, so that its settings can be checked."
        return
    settings = _Settings(stated, tree, competition)
    yield from settings.of_phases()
    yield from settings.of_competition()
    yield from settings.of_leaderboard()


def matched_phases(stated: Stated, competition: Competition) -> dict[int, int]:
    """For each phase of the spec, the position of the bundle's. Their numbers differ only if that was left open."""
    planned, written = stated.draft.phases, competition.phases
    if len(planned) == len(written):
        return {position: position for position in range(len(planned))}
    matched = {0: 0}
    if min(len(planned), len(written)) > 1:
        matched[len(planned) - 1] = len(written) - 1
    names = [phase.name.casefold() for phase in written]
    for position, phase in enumerate(planned):
        name = str(phase.name).casefold()
        if stated.has(f"phases.{position}.name") and name in names:
            matched[position] = names.index(name)
    return matched


class _Settings:
    """One competition.yaml beside what is stated."""

    def __init__(self, stated: Stated, tree: Tree, competition: Competition) -> None:
        self._stated = stated
        self._draft = stated.draft
        self._competition = competition
        self._fields = Fields(tree)
        self._root, _ = load_yaml(decode(tree.read(YAML_FILE, MAX_TEXT_BYTES)) or "", YAML_FILE)

    def of_phases(self) -> Iterator[str]:
        planned, written = len(self._draft.phases), len(self._competition.phases)
        if planned != written and self._stated.has("phases") and not self._stated.is_in_doubt("phases"):
            yield f"The number of phases must be {planned}, and is {written}."
            return
        entries = in_order(self._fields, self._root["phases"].entries(), "index", 0)
        matched = matched_phases(self._stated, self._competition)
        for place, phase in enumerate(self._competition.phases):
            faults: list[str] = []
            switches = dict(_SEALED) if self._runs_code(phase) else {}
            for position in [position for position in matched if matched[position] == place]:
                faults += [*self._dates(position, place), *self._caps(position, place)]
                switches |= self._stated_switches(position)
            for key, wanted in switches.items():
                if self._fields.flag(entries[place][key]) != wanted:
                    faults.append(f"{key} must be {_as_yaml(wanted)}")
            yield from (f"In the phase '{phase.name}', {fault}." for fault in faults)
        own_limits = {
            place: self._draft.phases[position].time_limit
            for position, place in matched.items()
            if self._stated.has(f"phases.{position}.time_limit")
        }
        common_limit = self._draft.time_limit if self._stated.has("time_limit") else None
        for place, phase in enumerate(self._competition.phases):
            limit = own_limits.get(place, common_limit)
            if limit and limit != phase.time_limit:
                yield f"In the phase '{phase.name}', execution_time_limit must be {limit}, and is {phase.time_limit}."

    def of_competition(self) -> Iterator[str]:
        takes_code = self._draft.submission == "code"
        if self._stated.has("submission") and takes_code != any(map(self._runs_code, self._competition.phases)):
            how_many = "an" if takes_code else "no"
            yield f"Participants submit {self._draft.submission}, so the tasks must have {how_many} ingestion program."
        is_open = self._draft.registration == "open"
        if self._stated.has("registration") and self._fields.flag(self._root["registration_auto_approve"]) != is_open:
            yield f"registration_auto_approve must be {_as_yaml(is_open)}."
        for key, wanted in self._draft.platform.model_dump(mode="json").items():
            if self._stated.has(f"platform.{key}") and self._root[key].value != wanted:
                yield f"{key} must be {_as_yaml(wanted)}."

    def of_leaderboard(self) -> Iterator[str]:
        boards = self._root["leaderboards"].entries()
        rule = self._draft.submission_rule
        if self._stated.has("submission_rule") and any(each["submission_rule"].value != rule for each in boards):
            yield f"The leaderboard's submission_rule must be {rule}."
        if len(self._competition.columns) < len(self._draft.metrics):
            yield f"The leaderboard must have a column for each of the plan's {len(self._draft.metrics)} metrics."
        by_key = {column.key: column for column in self._competition.columns}
        for position, metric in enumerate(self._draft.metrics):
            column = by_key.get(metric.key or "") if position else self._competition.primary
            if column and metric.better and column.sorting != _sorting(metric.better):
                yield (
                    f"The column '{column.key}' is sorted against the plan's direction: {metric.better} is better, so"
                    f" write sorting: {_sorting(metric.better)}."
                )

    def _dates(self, position: int, place: int) -> Iterator[str]:
        written = self._competition.phases[place]
        start, end = (moment.replace(tzinfo=None) for moment in span_of(self._draft.phases[position]))
        leeway = _ANY_ZONE if self._stated.is_in_doubt("timezone") else _SAME_MINUTE
        dates: dict[str, tuple[datetime, datetime | None]] = {
            "start": (start, written.start),
            "end": (end, written.end),
        }
        for key, (wanted, found) in dates.items():
            if self._stated.has(f"phases.{position}.{key}") and (not found or abs(found - wanted) > leeway):
                yield f"{key} must be '{wanted}' (UTC), and is {found or 'missing'}"
        if self._stated.has(f"phases.{position}.days"):
            length = written.end - written.start if written.start and written.end else timedelta(0)
            if abs(length - (end - start)) >= timedelta(days=1):
                yield f"the dates must span {round((end - start) / timedelta(days=1))} days"

    def _caps(self, position: int, place: int) -> Iterator[str]:
        planned, written = self._draft.phases[position], self._competition.phases[place]
        total, per_day = written.max_submissions or 0, written.max_per_day or 0
        if self._stated.has(f"phases.{position}.total") and total != planned.total:
            yield f"max_submissions must be {planned.total}, and is {total}"
        # A daily cap above the total allows no more than the total does.
        allowed_a_day = min(per_day, total or per_day)
        if self._stated.has(f"phases.{position}.per_day") and planned.per_day not in (per_day, allowed_a_day):
            yield f"max_submissions_per_day must be {planned.per_day}, and is {per_day}"

    def _stated_switches(self, position: int) -> dict[str, bool]:
        phase = self._draft.phases[position]
        stated = [field for field in _SWITCHES if self._stated.has(f"phases.{position}.{field}")]
        switches = {_SWITCHES[field]: bool(getattr(phase, field)) for field in stated}
        if switches.get("hide_score_output"):  # the logs would show the scores
            switches["hide_output"] = True
        return switches

    def _runs_code(self, phase: Phase) -> bool:
        return any("ingestion_program" in task.parts for task in self._competition.tasks if task.index in phase.tasks)


def _sorting(better: str) -> str:
    return "desc" if better == "higher" else "asc"


def _as_yaml(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else repr(value)
