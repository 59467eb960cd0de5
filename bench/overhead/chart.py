"""Draws leads as an SVG bar chart on a logarithmic axis."""

import math
from dataclasses import dataclass
from html import escape

LABELS, PLOT, MARGIN, TOP, ROW = 310, 440, 60, 38, 24


@dataclass
class Bar:
    label: str
    lead: float


def draw(title: str, bars: list[Bar]) -> str:
    lowest = min(0, math.floor(math.log2(min(bar.lead for bar in bars))))
    highest = max(1, math.ceil(math.log2(max(bar.lead for bar in bars))))
    bottom = TOP + ROW * len(bars)

    def x(ratio: float) -> float:
        return round(LABELS + PLOT * (math.log2(ratio) - lowest) / (highest - lowest), 1)

    def text(left: float, top: float, anchor: str, words: str) -> str:
        return f'<text x="{left}" y="{top}" text-anchor="{anchor}">{escape(words)}</text>'

    width, height = LABELS + PLOT + MARGIN, bottom + 30
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<g font-family="sans-serif" font-size="13" fill="#222">',
        text(width / 2, 22, "middle", f"{title} (higher is better)"),
    ]
    for ratio in (2.0**power for power in range(lowest, highest + 1)):
        parts.append(f'<path d="M{x(ratio)} {TOP}V{bottom}" stroke="#ddd"/>')
        parts.append(text(x(ratio), bottom + 18, "middle", f"{ratio:g}x"))
    for row, bar in enumerate(bars):
        top = TOP + ROW * row
        colour = "#5b9bd5" if bar.lead >= 1 else "#e69f00"
        parts.append(text(LABELS - 8, top + 16, "end", bar.label))
        parts.append(f'<path d="M{x(1)} {top + 12}H{x(bar.lead)}" stroke="{colour}" stroke-width="16"/>')
        parts.append(text(x(max(bar.lead, 1)) + 6, top + 16, "start", f"{bar.lead:.1f}x"))
    return "\n".join([*parts, "</g></svg>\n"])
