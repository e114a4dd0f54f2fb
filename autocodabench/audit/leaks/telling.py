"""Whether one list of values tells the labels, far beyond chance."""

import itertools
import math
import statistics
from collections import Counter, defaultdict

from autocodabench.audit.cells import number_of

MIN_BITS = 20  # of evidence, so that chance gives it about once in a million
MIN_ROWS_FOR_CUT = 60  # a good, honest feature can part fewer rows without a mistake
NEARLY_ALL = 0.98
MIN_CORRELATION = 0.997
MAX_PERIOD = 12


def bits_in(labels: list[str]) -> float:
    """How surprising it is to guess them all, knowing only how common each is."""
    return -sum(count * math.log2(count / len(labels)) for count in Counter(labels).values())


def is_recoding(feature: list[str], labels: list[str]) -> bool:
    """Whether each value of the feature stands for one label. A value that occurs once shows nothing."""
    if len(set(feature)) > len(feature) / 3:
        return False
    by_value: dict[str, Counter[str]] = defaultdict(Counter)
    for value, label in zip(feature, labels, strict=True):
        by_value[value][label] += 1
    mistakes = len(labels) - sum(max(counts.values()) for counts in by_value.values())
    mistakes_without_it = len(labels) - max(Counter(labels).values())
    evidence = bits_in(labels) * (1 - len(by_value) / len(labels))
    return mistakes <= (1 - NEARLY_ALL) * mistakes_without_it and evidence >= MIN_BITS


def follows_numbers(feature: list[str], labels: list[str], *, classes: bool) -> bool:
    """Whether thresholds on the feature give the classes, or a rising or falling curve gives the numbers."""
    numbers = _numbers(feature)
    if numbers is None or len(set(numbers)) < 3:
        return False
    if classes:
        in_order = [label for _, label in sorted(zip(numbers, labels, strict=True))]
        has_ties = len(set(zip(numbers, labels, strict=True))) > len(set(numbers))
        is_clean = _changes(in_order) == len(set(labels)) - 1 and not has_ties
        return is_clean and len(labels) >= MIN_ROWS_FOR_CUT and bits_in(labels) >= 2 * MIN_BITS
    targets = _numbers(labels)
    if targets is None or len(set(targets)) < MIN_BITS:
        return False
    return _correlates(numbers, targets) or _correlates(_ranks(numbers), _ranks(targets))


def _correlates(one: list[float], other: list[float]) -> bool:
    try:
        return abs(statistics.correlation(one, other)) > MIN_CORRELATION
    except statistics.StatisticsError:  # the squares of tiny numbers are all 0
        return False


def _ranks(numbers: list[float]) -> list[float]:
    ranks = {number: float(rank) for rank, number in enumerate(sorted(numbers))}
    return [ranks[number] for number in numbers]


def pattern_in(labels: list[str], *, classes: bool) -> str | None:
    """How the labels follow their order, if they do."""
    if not classes:
        numbers = _numbers(labels)
        return "are sorted" if numbers and len(set(numbers)) >= MIN_BITS and _is_monotone(numbers) else None
    counts = Counter(labels).values()
    by_chance = len(labels) * (1 - sum((count / len(labels)) ** 2 for count in counts))
    if bits_in(labels) >= MIN_BITS and _changes(labels) <= max(len(counts) - 1, by_chance / 20):
        return "come in blocks"
    for period in range(2, min(len(labels) // 4, max(MAX_PERIOD, len(counts))) + 1):
        if labels[period:] == labels[:-period] and bits_in(labels[period:]) >= MIN_BITS:
            return f"repeat every {period} rows"
    return None


def _changes(labels: list[str]) -> int:
    return sum(one != other for one, other in itertools.pairwise(labels))


def _is_monotone(numbers: list[float]) -> bool:
    rises = [one < other for one, other in itertools.pairwise(numbers) if one != other]
    return not 1 - NEARLY_ALL < statistics.fmean(rises) < NEARLY_ALL


def _numbers(values: list[str]) -> list[float] | None:
    numbers = []
    for value in values:
        number = number_of(value)
        if number is None or abs(number) > 1e100:
            return None
        numbers.append(number)
    return numbers
