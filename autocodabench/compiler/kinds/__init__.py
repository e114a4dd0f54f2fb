"""The kinds of task. Each is one module here, one template in templates/kinds, and its rules in spec/tasks.py."""

from autocodabench.compiler.kinds.classification import Classification
from autocodabench.compiler.kinds.custom import Custom
from autocodabench.compiler.kinds.forecasting import Forecasting
from autocodabench.compiler.kinds.multilabel import Multilabel
from autocodabench.compiler.kinds.protocol import TaskKind
from autocodabench.compiler.kinds.ranking import Ranking
from autocodabench.compiler.kinds.regression import Regression
from autocodabench.compiler.kinds.segmentation import Segmentation
from autocodabench.compiler.kinds.tagging import Tagging
from autocodabench.spec.model import Task

KINDS: dict[Task, TaskKind] = {
    "classification": Classification(),
    "regression": Regression(),
    "multilabel": Multilabel(),
    "ranking": Ranking(),
    "forecasting": Forecasting(),
    "tagging": Tagging(),
    "segmentation": Segmentation(),
    "custom": Custom(),
}


def kind_of(task: Task) -> TaskKind:
    return KINDS[task]
