"""The design, judged by the scores of the baseline, the truth and a constant."""

from collections.abc import Iterator

from autocodabench.audit.probes.trial import Probes, beats, is_same
from autocodabench.audit.probes.verdicts import true_sorting
from autocodabench.core.findings import finding
from autocodabench.core.results import Finding, Interval


def baseline_faults(probes: Probes) -> Iterator[Finding]:
    sorting = true_sorting(probes, probes.column)
    truth, constant = probes.score("truth"), probes.score("constant")
    name, shown = probes.subject.name, probes.shown(probes.baseline)
    is_constant = all(len({repr(each.value_of(row)) for row in each.rows}) == 1 for each in probes.predictions)
    if truth is not None and is_same(probes.baseline, truth):
        message = f"The baseline is already perfect: it scores {shown}, as the truth itself does. Nobody can beat it."
        yield finding("perfect-baseline", message, "Look for a leak, or make the task or its test set harder.", name)
    elif is_constant or (constant is not None and not beats(probes.baseline, constant, sorting)):
        trivial = probes.baseline if constant is None or is_constant else constant
        message = f"The baseline scores {shown}, no better than the trivial guess of a constant ({trivial:.6g})."
        yield finding("weak-baseline", message, "Check the features, the target and the split.", name)


def precision_faults(probes: Probes, interval: Interval | None) -> Iterator[Finding]:
    column = probes.column
    digits = max(-20, min(column.precision, 20))
    shown = round(probes.baseline, digits)
    others = {"the truth": probes.score("truth"), "a constant": probes.score("constant"), "zero": 0.0}
    alike = [
        f"{name} ({score:.3g})"
        for name, score in others.items()
        if score is not None and not is_same(score, probes.baseline) and round(score, digits) == shown
    ]
    gap = interval.smallest_gap if interval else None
    if alike:
        cause = f"the baseline's {probes.baseline:.6g} is rounded to {shown:g}, and so looks like {alike[0]}"
    elif gap and 10.0**-digits > 2 * gap:
        cause = f"scores are rounded to {10.0**-digits:g}, though this test set tells gaps of {gap:.2g} apart"
    else:
        return
    message = f"With precision {column.precision} in the column '{column.key}', {cause}."
    yield finding("precision-low", message, "Raise its precision, or scale the score.", line=column.line)
