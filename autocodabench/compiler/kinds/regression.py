"""Regression: one number for each row, or several."""

import re
from typing import Any

from autocodabench.compiler.facts import Facts
from autocodabench.compiler.kinds.protocol import ONE_COLUMN, TaskKind
from autocodabench.compiler.sets import StagedRow


class Regression(TaskKind):
    """With several targets, y and the predictions are matrices."""

    def target_cells(self, target: Any, facts: Facts) -> list[Any]:
        return target if isinstance(target, list) else [target]

    def prediction_columns(self, facts: Facts, *, probabilities: bool) -> list[str]:
        return facts.targets if len(facts.targets) > 1 else ONE_COLUMN

    def sample(self, row: StagedRow, example: StagedRow, facts: Facts, *, probabilities: bool) -> list[Any]:
        return self.target_cells(example.target, facts)

    def estimator(self, call: str, facts: Facts, said: list[str]) -> str:
        takes_one_target = re.search(r"SVR|GradientBoosting|SGD|Huber|Bayesian|AdaBoost|LGBM|Quantile|Poisson", call)
        if len(facts.targets) == 1 or not takes_one_target or re.search(r"MultiOutput|Chain", call):
            return call
        said.append("The baseline is fitted once for each target.")
        return f"sklearn.multioutput.MultiOutputRegressor({call})"
