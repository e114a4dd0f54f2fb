"""Bar charts as plain SVG, which needs no plotting library."""

from html import escape


class BarChart:
    def __init__(self, title: str, labels: "list[object]", values: "list[float]") -> None:
        self.title, self.bars = title, list(zip(labels, values))[:40]

    def svg(self) -> str:
        longest = max(abs(value) for _, value in self.bars) or 1
        parts = [f'<text x="8" y="20" font-weight="bold">{escape(self.title)}</text>']
        for row, (label, value) in enumerate(self.bars):
            top, width = 34 + 24 * row, 360 * abs(value) / longest
            parts.append(f'<text x="172" y="{top + 14}" text-anchor="end">{escape(str(label)[:24])}</text>')
            parts.append(f'<rect x="180" y="{top}" width="{width:.1f}" height="18" fill="#3b7ea1"/>')
            parts.append(f'<text x="{186 + width:.1f}" y="{top + 14}">{round(value, 3):g}</text>')
        size = f'width="620" height="{42 + 24 * len(self.bars)}"'
        style = 'font-family="sans-serif" font-size="13" style="background:white"'
        return f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>{"".join(parts)}</svg>'

    _repr_svg_ = svg  # lets a notebook show it
