"""The best score over time, one line for each approach, as SVG."""

import math
from html import escape

from autocodabench.core.experiment_results import Standing, timeline_from

MAX_LINES = 14
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"]
_LEFT, _RIGHT, _TOP, _BOTTOM = 100, 660, 16, 270


def progress_plot(ranking: list[Standing]) -> str | None:
    """Time is that of the budgets: each round begins where the longest approach of the last one ended."""
    lines = [each for each in ranking if each.progress][:MAX_LINES]
    if not lines:
        return None
    starts = _starts_of_rounds(ranking)
    timelines = [each.timeline or timeline_from(each.progress, each.began, each.seconds_used) for each in lines]
    span = max(1, *(starts[each.round] + each.seconds_used for each in lines))
    scores = [score for timeline in timelines for _, score in timeline]
    levels = ticks(min(scores), max(scores))

    def x(seconds: float) -> str:
        return f"{_LEFT + (_RIGHT - _LEFT) * min(seconds / span, 1):.1f}"

    def y(score: float) -> str:
        share = (score / 2 - levels[0] / 2) / (levels[-1] / 2 - levels[0] / 2)  # halved, so that nothing overflows
        return f"{_BOTTOM - (_BOTTOM - _TOP) * share:.1f}"

    unit, unit_name = (3600, "hours") if span > 3 * 3600 else (60, "minutes") if span > 180 else (1, "seconds")
    parts = [_text((_LEFT + _RIGHT) // 2, _BOTTOM + 38, f"{unit_name} of the budget used", 'text-anchor="middle"')]
    for level, label in zip(levels, labels_of(levels), strict=True):
        parts.append(f'<path d="M{_LEFT} {y(level)}H{_RIGHT}" stroke="#dde3ea"/>')
        parts.append(_text(_LEFT - 8, y(level), label, 'dy="4" text-anchor="end"'))
    for moment in ticks(0, span / unit):
        if moment * unit <= span:
            parts.append(_text(x(moment * unit), _BOTTOM + 20, f"{moment:g}", 'text-anchor="middle"'))
    for place, (each, timeline) in enumerate(zip(lines, timelines, strict=True)):
        colour, start = _COLOURS[place % len(_COLOURS)], starts[each.round]
        points = [(x(start + seconds), y(score)) for seconds, score in timeline]
        steps = "".join(f"H{across}V{down}" for across, down in points)
        path = f"M{points[0][0]} {points[0][1]}{steps}H{x(start + each.seconds_used)}"
        parts.append(f'<path class="approach" d="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts.append(f'<circle cx="{points[-1][0]}" cy="{points[-1][1]}" r="3.5" fill="{colour}"/>')
        parts.append(_text(_RIGHT + 16, _TOP + 8 + 18 * place, each.approach_id[:34], f'fill="{colour}"'))
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 920 320" width="920" font-family="sans-serif"'
        f' font-size="13" style="background:white">{"".join(parts)}</svg>'
    )


def ticks(low: float, high: float) -> list[float]:
    """A few round values that reach from below `low` to above `high`."""
    largest = max(abs(low), abs(high))
    if not 1e-290 < largest < 1e290:
        return [min(low, -1), max(high, 1)]
    if low == high:
        low, high = low - largest / 10, high + largest / 10
    rough = max((high - low) / 5, largest * 1e-10)
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    return [count * step for count in range(first, max(math.ceil(high / step), first + 1) + 1)]


def labels_of(values: list[float]) -> list[str]:
    """With as many digits as it takes to write each exactly."""
    step = values[1] - values[0]
    for digits in range(6, 13):
        labels = [f"{value:.{digits}g}" for value in values]
        if all(abs(float(label) - value) <= step / 100 for label, value in zip(labels, values, strict=True)):
            break
    return labels


def _starts_of_rounds(ranking: list[Standing]) -> dict[int, float]:
    starts, elapsed = {}, 0.0
    for round in sorted({each.round for each in ranking}):
        starts[round] = elapsed
        elapsed += max(each.seconds_used for each in ranking if each.round == round)
    return starts


def _text(x: object, y: object, text: str, attributes: str) -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(text)}</text>'
