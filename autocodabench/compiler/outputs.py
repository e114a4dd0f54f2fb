"""The form of a competition's predictions."""

from autocodabench.compiler.facts import Facts
from autocodabench.spec.model import Spec
from autocodabench.spec.tasks import rules_of


def has_ids(spec: Spec) -> bool:
    """Whether predictions carry ids. Even without `ids` they can, where one phase's would fit another."""
    return bool(spec.ids) or (spec.submission == "results" and len(spec.test_sets) > 1)


def wants_probabilities(spec: Spec, facts: Facts) -> bool:
    in_calls = any(metric.calls_for_scores for metric in spec.metrics)
    in_own_code = any(each.name == "y_score" and each.required for taken in facts.parameters.values() for each in taken)
    is_asked_for = in_calls or in_own_code or spec.output == "probabilities"
    return rules_of(spec.task).estimator == "Classifier" and is_asked_for


def has_groups(spec: Spec) -> bool:
    """Whether the reference data says which test rows belong together. With a time, a group is a series."""
    return bool(spec.data.group) and not spec.data.time
