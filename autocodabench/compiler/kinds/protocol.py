"""The seam between the compiler and a kind of task."""

from typing import Any, NamedTuple, Protocol

from autocodabench.compiler.facts import Doubt, Facts
from autocodabench.compiler.sets import Sets, StagedRow
from autocodabench.compiler.table.targets import Amounts, Columns, Targets
from autocodabench.spec.model import Baseline, Spec

ONE_COLUMN = ["prediction"]


class Baselines(NamedTuple):
    """Each is a call, or the name of a model in the kind's template."""

    modest: Baseline | None
    trivial: Baseline | None


class TaskKind(Protocol):
    """What the host does for one kind. The code of its bundles is in its template.

    A kind that inherits from this starts as one number for each row, and overrides what differs.
    """

    takes_lists: bool = False  # whether cells may hold lists and records
    exact_target: bool = False  # whether a target from JSON keeps its type

    def targets(self, spec: Spec, columns: Columns) -> Targets:
        """The reader of the organiser's target columns."""
        return Amounts(spec, columns)

    def target_cells(self, target: Any, facts: Facts) -> list[Any]:
        """What that reader gave, as the cells of y_train.csv."""
        return [target]

    def arrange(self, spec: Spec, facts: Facts, sets: Sets) -> list[Doubt]:
        """Put each set's rows in the order in which they ship. Raises InputError if the sets cannot be scored."""
        if not spec.data.time:
            sets.shuffle_tests()
        return []

    def prediction_columns(self, facts: Facts, *, probabilities: bool) -> list[str]:
        """The header of a submission, after the id."""
        return ONE_COLUMN

    def sample(self, row: StagedRow, example: StagedRow, facts: Facts, *, probabilities: bool) -> list[Any] | bytes:
        """A valid prediction that tells nothing of this row's target: cells, or a file. `example` is a training row."""
        return [0]

    def sample_suffix(self, facts: Facts) -> str:
        """The ending of a prediction that is a file."""
        return ""

    def baselines(self, spec: Spec, *, probabilities: bool) -> Baselines:
        """For a spec that names none."""
        return Baselines(
            Baseline(call="sklearn.linear_model.Ridge()"),
            Baseline(call="sklearn.dummy.DummyRegressor(strategy='mean')"),
        )

    def estimator(self, call: str, facts: Facts, said: list[str]) -> str:
        """A baseline's call, made able to learn this kind's targets. Adds to `said` what it chose."""
        return call

    def formula(self, call: str, facts: Facts, positive: int | str | None, said: list[str]) -> str:
        """A metric's call, with the arguments and shapes that this data needs."""
        return call

    def scored_within(self, spec: Spec) -> str | None:
        """The column within each value of which every metric is computed."""
        return None
