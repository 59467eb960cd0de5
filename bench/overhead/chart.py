"""Draws leads as an SVG bar chart on a logarithmic axis, least first."""

import math
from dataclasses import dataclass
from html import escape

LABELS, PLOT, MARGIN, TOP, ROW = 320, 440, 60, 60, 19

# The chart paints its own background, so it can be read on a page whose theme is not the browser's.
STYLE = """<style>
svg { font: 13px sans-serif }
.page { fill: #fff } text { fill: #1f2328 } .note { fill: #59636e }
.grid { stroke: #dde1e6 } .ahead { fill: #3b7fc4 } .behind { fill: #d98a00 }
@media (prefers-color-scheme: dark) {
.page { fill: #14181f } text { fill: #e6edf3 } .note { fill: #9aa4af }
.grid { stroke: #343b45 } .ahead { fill: #58a0e8 }
}
</style>"""


@dataclass
class Bar:
    label: str
    lead: float


def draw(title: str, note: str, bars: list[Bar]) -> str:
    lowest = min(0, math.floor(math.log2(min(bar.lead for bar in bars))))
    highest = max(1, math.ceil(math.log2(max(bar.lead for bar in bars))))
    bottom = TOP + ROW * len(bars)

    def x(ratio: float) -> float:
        return round(LABELS + PLOT * (math.log2(ratio) - lowest) / (highest - lowest), 1)

    def text(left: float, top: float, anchor: str, words: str, attributes: str = "") -> str:
        return f'<text x="{left:g}" y="{top}" text-anchor="{anchor}"{attributes}>{escape(words, quote=False)}</text>'

    width, height = LABELS + PLOT + MARGIN, bottom + 30
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">',
        STYLE,
        f'<rect class="page" width="{width}" height="{height}" rx="6"/>',
        text(width / 2, 25, "middle", title, ' style="font-size: 15px; font-weight: bold"'),
        text(width / 2, 45, "middle", note, ' class="note"'),
    ]
    for ratio in (2.0**power for power in range(lowest, highest + 1)):
        parts.append(f'<path class="grid" d="M{x(ratio)} {TOP}V{bottom}"/>')
        parts.append(text(x(ratio), bottom + 18, "middle", f"{ratio:g}x", ' class="note"'))
    for row, bar in enumerate(sorted(bars, key=lambda bar: bar.lead)):
        top = TOP + ROW * row
        left, right = sorted([x(1), x(bar.lead)])
        kind = "ahead" if bar.lead >= 1 else "behind"
        parts.append(text(LABELS - 8, top + 14, "end", bar.label))
        parts.append(f'<rect class="{kind}" x="{left}" y="{top + 3}" width="{right - left:.1f}" height="{ROW - 6}"/>')
        parts.append(text(right + 6, top + 14, "start", f"{bar.lead:.1f}x"))
    return "\n".join([*parts, "</svg>\n"])
