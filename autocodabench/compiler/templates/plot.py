"""Charts as plain SVG and HTML, which need no plotting library."""

from __future__ import annotations

import base64
from html import escape
from typing import Any, Sequence

BLUE, ORANGE = "#3b7ea1", "#d9772b"


def _text(x: float, y: float, text: object, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(str(text))}</text>'


class Chart:
    """A notebook shows it as it is."""

    def __init__(self, title: str, height: int, parts: list[str], width: int = 620) -> None:
        style = 'font-family="sans-serif" font-size="13" style="background:white"'
        content = "".join([_text(8, 20, title, 'font-weight="bold"'), *parts])
        self.svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" {style}>{content}</svg>'

    def _repr_svg_(self) -> str:
        return self.svg


class BarChart(Chart):
    def __init__(self, title: str, labels: Sequence[object], values: Sequence[float]) -> None:
        bars = list(zip(labels, values))[:40]
        longest = max([abs(value) for _, value in bars], default=0) or 1
        parts = []
        for row, (label, value) in enumerate(bars):
            top, width = 34 + 24 * row, 360 * abs(value) / longest
            parts.append(_text(172, top + 14, str(label)[:24], 'text-anchor="end"'))
            parts.append(f'<rect x="180" y="{top}" width="{width:.1f}" height="18" fill="{BLUE}"/>')
            parts.append(_text(186 + width, top + 14, f"{round(value, 3):g}"))
        super().__init__(title, 42 + 24 * len(bars), parts)


def histogram(title: str, values: Sequence[float], edges: Any = 10) -> BarChart:
    import numpy as np

    if isinstance(edges, int) and np.isclose(min(values), max(values), rtol=1e-9, atol=1e-300):
        return BarChart(title, [f"{max(values):.4g}"], [len(values)])  # too close together to be divided
    counts, edges = np.histogram(values, edges)
    return BarChart(title, [f"{low:.4g} to {high:.4g}" for low, high in zip(edges, edges[1:])], counts)


class Matrix(Chart):
    """Counts with the same labels on both sides."""

    def __init__(self, title: str, labels: Sequence[object], counts: Sequence[Sequence[int]]) -> None:
        most = max(map(max, counts)) or 1
        parts = []
        for row, label in enumerate(labels):
            left, top = 180 + 48 * row, 110 + 30 * row
            parts.append(_text(172, top + 20, str(label)[:24], 'text-anchor="end"'))
            parts.append(_text(left + 20, 102, str(label)[:14], f'transform="rotate(-45 {left + 20} 102)"'))
            for column, count in enumerate(counts[row]):
                shade = f'fill="{BLUE}" fill-opacity="{0.05 + 0.65 * count / most:.2f}"'
                parts.append(f'<rect x="{180 + 48 * column}" y="{top}" width="46" height="28" {shade}/>')
                parts.append(_text(203 + 48 * column, top + 19, count, 'text-anchor="middle"'))
        super().__init__(title, 120 + 30 * len(labels), parts, max(620, 260 + 48 * len(labels)))


class LineChart(Chart):
    """A series in blue, and in orange a forecast that follows it."""

    def __init__(
        self, title: str, times: Sequence[object], past: Sequence[float], forecast: Sequence[float] = ()
    ) -> None:
        values = [*past, *forecast]
        low, high = min(values), max(values)
        across, up = 520 / max(len(values) - 1, 1), 170 / ((high - low) or 1)
        points = [f"{80 + across * step:.0f},{210 - up * (value - low):.0f}" for step, value in enumerate(values)]
        parts = ['<path d="M78 36V214H604" fill="none" stroke="#999"/>']
        for line, colour in ((points[: len(past)], BLUE), (points[len(past) :], ORANGE)):
            dots = " ".join(line[:1] + line)  # so that a single point shows too
            parts.append(
                f'<polyline points="{dots}" fill="none" stroke="{colour}" stroke-width="2" stroke-linecap="round"/>'
            )
        parts += [_text(72, 46, f"{high:.4g}", 'text-anchor="end"'), _text(72, 212, f"{low:.4g}", 'text-anchor="end"')]
        parts += [_text(78, 232, times[0]), _text(604, 232, times[-1], 'text-anchor="end"')]
        super().__init__(title, 244, parts)


class Gallery:
    """Small pictures, each a caption and a PNG."""

    def __init__(self, pictures: Sequence[tuple[object, bytes]]) -> None:
        self.pictures = pictures

    def _repr_html_(self) -> str:
        return "".join(
            '<figure style="display:inline-block;margin:6px;text-align:center">'
            f'<img src="data:image/png;base64,{base64.b64encode(png).decode()}" '
            'style="height:96px;image-rendering:pixelated">'
            f"<figcaption>{escape(str(caption))}</figcaption></figure>"
            for caption, png in self.pictures
        )


class TaggedText:
    """Sentences, with the tag of each token that has one."""

    def __init__(self, sentences: Sequence[Sequence[object]], tags: Sequence[Sequence[str]]) -> None:
        self.sentences = [list(zip(tokens, their_tags)) for tokens, their_tags in zip(sentences, tags)]

    def _repr_html_(self) -> str:
        def shown(token: object, tag: str) -> str:
            word = escape(str(token))
            return word if tag == "O" else f"<mark>{word} <sub>{escape(tag)}</sub></mark>"

        return "".join(f"<p>{' '.join(shown(*pair) for pair in sentence)}</p>" for sentence in self.sentences)
