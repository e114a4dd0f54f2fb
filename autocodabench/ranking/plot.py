"""A leaderboard as a plot: a dot for each entry's primary score, and a bar for its interval."""

import math
from collections.abc import Callable
from html import escape

from autocodabench.compiler.templates.plot import BLUE, ORANGE, Chart
from autocodabench.core.rank_results import RankedEntry, RankResult
from autocodabench.core.text import shorten

MAX_ROWS = 40
_WIDTH, _LEFT, _RIGHT, _TOP, _ROW = 760, 270, 725, 56, 24
_GREY = "#566373"
Scale = Callable[[float], float]


def ranking_plot(result: RankResult) -> str | None:
    primary = next((column for column in result.columns if column.key == result.primary_metric), None)
    shown = [entry for entry in result.board if result.primary_metric in entry.scores][:MAX_ROWS]
    if primary is None or not shown:
        return None
    values = [value for entry in shown for value in (entry.scores[primary.key], *(entry.interval or ()))]
    ticks = _ticks(min(values), max(values))

    def x(value: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * (value - ticks[0]) / (ticks[-1] - ticks[0])

    bottom = _TOP + _ROW * len(shown)
    parts = [_text(8, 40, _legend(result, shown), f'fill="{_GREY}"')]
    for tick in ticks:
        parts.append(f'<path d="M{x(tick):.1f} {_TOP}V{bottom}" stroke="#dde3ea"/>')
        parts.append(_text(x(tick), bottom + 16, f"{tick:.10g}", f'text-anchor="middle" fill="{_GREY}"'))
    for number, entry in enumerate(shown):
        parts += _row(entry, entry.scores[primary.key], x, _TOP + _ROW * (number + 0.5))
    title = f"{_in_xml(primary.title)} ({'lower' if primary.sorting == 'asc' else 'higher'} is better)"
    height = bottom + 28
    svg = Chart(title, height, parts, _WIDTH).svg
    return svg.replace("<svg ", f'<svg viewBox="0 0 {_WIDTH} {height}" ', 1)  # so that it shrinks to fit a phone


def _row(entry: RankedEntry, score: float, x: Scale, y: float) -> list[str]:
    colour = ORANGE if entry.tied_with_best else BLUE
    parts = [
        _text(34, y + 4, str(entry.rank), f'text-anchor="end" fill="{_GREY}"'),
        _text(44, y + 4, shorten(entry.name, 26)),
    ]
    if entry.interval:
        low, high = map(x, entry.interval)
        parts.append(f'<path d="M{low:.1f} {y}H{high:.1f}" stroke="{colour}" stroke-width="3" opacity=".55"/>')
    return [*parts, f'<circle cx="{x(score):.1f}" cy="{y}" r="5" fill="{colour}"/>']


def _legend(result: RankResult, shown: list[RankedEntry]) -> str:
    notes = ["Bars are 95% intervals." if any(entry.interval for entry in shown) else "There are no intervals."]
    if any(entry.tied_with_best for entry in shown):
        notes.append("Orange: the best, and those tied with it.")
    if len(shown) < len(result.board):
        notes.append(f"The first {len(shown)} of {len(result.board)}.")
    return " ".join(notes)


def _ticks(low: float, high: float) -> list[float]:
    """A few round numbers around the values."""
    rough = max((high - low or abs(high) or 1) / 5, abs(high) * 1e-9)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
    first = math.floor(low / step + 1e-9)
    last = max(math.ceil(high / step - 1e-9), first + 1)
    return [number * step for number in range(first, last + 1)]


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(_in_xml(text))}</text>'


def _in_xml(text: str) -> str:
    """XML has no way to write some characters."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
