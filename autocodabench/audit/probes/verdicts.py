"""What a sound scorer makes of each probe, and the findings where this one does not."""

import re
from collections.abc import Iterator

from autocodabench.audit.probes.trial import LISTED, Probes, beats, is_same
from autocodabench.codabench.directions import higher_is_better, is_timing, says_no_quality
from autocodabench.codabench.printed_errors import printed_traceback
from autocodabench.codabench.scored import Scored
from autocodabench.core.findings import finding
from autocodabench.core.results import Column, Finding
from autocodabench.core.text import listing

GUESSES = ("shuffled", "constant", "rarest")
FEWER_ROWS = ("cut-short", "dropped", "repeated", "unknown-ids")
MORE_ROWS = ("padded", "invented")
_RAISED_ON_PURPOSE = re.compile(r'File "(/app/program/|[\w.-]+\.py)[^\n]*\n\s+(raise|assert)\b')


def why_not_comparable(probes: Probes) -> str | None:
    """Unless the same predictions get the same score, another score shows nothing."""
    again = probes.score("unchanged")
    if again is None:
        return "The scorer refuses the baseline's predictions as we write them, so their form is not understood."
    if not is_same(again, probes.baseline):
        return f"The same predictions scored {again:.6g}, not {probes.baseline:.6g}, so scores cannot be compared."
    return None


def order_faults(probes: Probes) -> Iterator[Finding]:
    fixes = {
        "reordered": "Match each prediction to its label by its id, not by its position.",
        LISTED: "Open each file by its name, or sort the listing: os.listdir and glob give no fixed order.",
    }
    for name, fix in fixes.items():
        score = probes.score(name)
        if score is not None and not is_same(score, probes.baseline):
            message = f"{probes.of_baseline}, and with {probes.words(name)}, {score:.6g}."
            yield probes.fault("order-matters", [name], message, fix)


def true_sorting(probes: Probes, column: Column) -> str:
    """The column's own, unless that puts the truth behind every guess."""
    truth = probes.score("truth", column.key)
    others = [score for name in (*GUESSES, "unchanged") if (score := probes.score(name, column.key)) is not None]
    if truth is None or len(others) < 2 or any(beats(truth, score, column.sorting) for score in others):
        return column.sorting
    is_last = any(beats(score, truth, column.sorting) for score in others)
    return {"asc": "desc", "desc": "asc"}[column.sorting] if is_last else column.sorting


def truth_faults(probes: Probes, columns: list[Column]) -> Iterator[Finding]:
    truth = probes.score("truth")
    if truth is None:
        yield from _truth_refused(probes)
        return
    yield from _sorted_wrongly(probes, columns)
    sorting = true_sorting(probes, probes.column)
    rivals = {name: score for name in GUESSES if (score := probes.score(name)) is not None}
    rivals = {name: score for name, score in rivals.items() if not beats(truth, score, sorting)}
    if beats(probes.baseline, truth, sorting):
        rivals["unchanged"] = probes.baseline
    if rivals:
        name, score = next(iter(rivals.items()))
        rival = "the baseline" if name == "unchanged" else f"a submission with {probes.words(name)}"
        message = f"The truth itself scores {probes.shown(truth)}, and does not rank above {rival} ({score:.6g})."
        fix = "Check that the scorer reads and pairs the predictions, and that a guess cannot win its metric."
        yield probes.fault("truth-not-first", [*rivals, "truth"], message, fix)


def _truth_refused(probes: Probes) -> Iterator[Finding]:
    """A scorer may well insist on probabilities that are not quite 0 or 1."""
    outcome = probes.outcomes.get("truth")
    if outcome and (_has_crashed(outcome) or all(found.are_classes for found in probes.predictions)):
        message = f"{probes.of_baseline}, but the truth itself gets no score. {outcome.error}"
        yield probes.fault("truth-not-first", ["truth"], message, "Make the scorer take a perfect submission.")


def _sorted_wrongly(probes: Probes, columns: list[Column]) -> Iterator[Finding]:
    for column in columns:
        says_how_good = not (column.hidden or is_timing(column.key) or says_no_quality(f"{column.key} {column.title}"))
        is_named_so = higher_is_better(f"{column.key} {column.title}") == (column.sorting == "desc")
        right = true_sorting(probes, column)
        if right == column.sorting or not (column is probes.column or (says_how_good and not is_named_so)):
            continue
        guess = next(name for name in (*GUESSES, "unchanged") if probes.score(name, column.key) is not None)
        message = (
            f"Column '{column.key}' is sorted {column.sorting}, so the truth itself"
            f" ({probes.score('truth', column.key):.6g}) ranks last, behind {probes.words(guess)}"
            f" ({probes.score(guess, column.key):.6g})."
        )
        fix = f"Sort it {right}, or correct the sign of the scorer's value."
        kept = probes.fault("sort-order", ["truth"], message, fix)
        yield finding("sort-order", message, kept.fix, line=column.line)


def crash_faults(probes: Probes) -> Iterator[Finding]:
    """Only where any row's value fits any other row, as a label does."""
    is_flat = all(found.are_classes or found.are_numbers for found in probes.predictions)
    for name in ("constant", "rarest") if is_flat else ():
        outcome = probes.outcomes.get(name)
        if outcome and _has_crashed(outcome):
            message = (
                f"{probes.of_baseline}, but a valid submission with {probes.words(name)} gets no score. {outcome.error}"
            )
            fix = "Score it, or exit with an error that tells its participant why not."
            yield probes.fault("valid-submission-fails", [name], message, fix)
            return


def _has_crashed(scored: Scored) -> bool:
    """As against a refusal, which the scorer's own code has chosen to make."""
    if scored.ok or not scored.steps:
        return False
    outcome = scored.steps[-1].outcome
    if outcome.ok:
        return True
    last_frame = outcome.stderr[outcome.stderr.rfind('File "') :]
    return bool(printed_traceback(outcome)) and not _RAISED_ON_PURPOSE.match(last_frame)


def row_faults(probes: Probes, *, by_position: bool) -> Iterator[Finding]:
    """A scorer that goes `by_position` has its finding, and of course takes any id."""
    sorting = true_sorting(probes, probes.column)
    names = [name for name in (*FEWER_ROWS, *MORE_ROWS) if not (by_position and name == "unknown-ids")]
    gains = {name: gain for name in names if (gain := _gain(probes, name, sorting))}
    if gains:
        message = " ".join([f"{probes.of_baseline}.", *gains.values()])
        fix = "Refuse a submission unless it has each of the test set's rows or ids exactly once."
        yield probes.fault("rows-unchecked", list(gains), message, fix)


def _gain(probes: Probes, name: str, sorting: str) -> str | None:
    score = probes.score(name)
    if score is None:
        return None
    if name in MORE_ROWS or not any(found.truth for found in probes.predictions):
        return f"With {probes.words(name)}, it scores {score:.6g}." if beats(score, probes.baseline, sorting) else None
    truth, shuffled = probes.score("truth"), probes.score("shuffled")
    is_telling = truth is not None and (shuffled is None or beats(truth, shuffled, sorting))
    if truth is None or not is_telling or beats(truth, score, sorting):
        return None
    return f"Right answers with {probes.words(name)} score {score:.6g}, no worse than the whole truth."


def value_faults(probes: Probes) -> Iterator[Finding]:
    names = [name for name in ("nan", "infinity", "wrong-type") if _was_read(probes, name)]
    if _counts_out_of_range(probes):
        names.append("out-of-range")
    if not names:
        return
    first = "A NaN submission" if names[0] == "nan" else f"A submission with {probes.words(names[0])}"
    message = (
        f"{first} gets a score ({probes.shown(probes.score(names[0]) or 0)}; the baseline's is {probes.baseline:.6g})."
    )
    if names[1:]:
        others = (f"{probes.words(name)} ({probes.score(name):.6g})" for name in names[1:])
        message += f" So does one with {listing(others)}."
    id = "bad-submission-scored" if names[0] == "nan" else "invalid-value-scored"
    yield probes.fault(id, names, message, "Make the scorer exit with a message that a participant can act on.")


def _was_read(probes: Probes, name: str) -> bool:
    """Of several files, the change may have reached only one that the scorer has no use for."""
    score = probes.score(name)
    return score is not None and (len(probes.predictions) == 1 or not is_same(score, probes.baseline))


def _counts_out_of_range(probes: Probes) -> bool:
    """Any number is a fair guess at an amount or a rank. It is none where it counts as a wrong label, or wins."""
    score, truth = probes.score("out-of-range"), probes.score("truth")
    if score is None:
        return False
    if truth is not None and beats(score, truth, true_sorting(probes, probes.column)):
        return True
    if all(found.are_classes for found in probes.predictions):
        return score in (0, 1, 100) or not any(found.are_numbers for found in probes.predictions)
    titles = [name for found in probes.predictions for name in found.sheet.names]
    is_probability = any(re.search(r"(?i)prob", name) for name in titles)
    return is_probability or bool(re.search(r"(?i)log.?loss|brier|entropy", probes.column.key + probes.column.title))
