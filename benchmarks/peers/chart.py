"""The figures as an SVG of bars. It brings its own background, so it reads on any page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape

from benchmarks.peers.figures import Figures
from benchmarks.peers.trial import LIMIT

MARGIN = 16
LABELS = 156
PANEL = 230
LONGEST_BAR = 150
HEAD = 58
ROW = 26
BAR = 16
FOOT = 50

TRANSPORTS = "Rollbook and Hindsight answer over HTTP. The others are libraries, timed inside the caller's process."

STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.note { font-size: 11px; fill: #59636e }
.strong { font-weight: 600 }
.page { fill: #ffffff }
.ours { fill: #4f46e5 }
.peer { fill: #8c959f }
.tail { opacity: 0.35 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 }
  .note { fill: #9198a1 }
  .page { fill: #0d1117 }
  .ours { fill: #8b93ff }
  .peer { fill: #6e7681 }
}
"""


@dataclass(frozen=True)
class Panel:
    title: str
    note: str
    values: Callable[[Figures], tuple[float, ...]]
    """A bar's value, and perhaps a larger one that is drawn paler behind it."""
    form: str


PANELS = (
    Panel(f"Evidence recall@{LIMIT}", "higher is better", lambda f: (f.recall,), ".2f"),
    Panel("Recall time, ms", "p50 / p95, lower is better", lambda f: (f.p50, f.p95), ".0f"),
    Panel("Turns stored a second", "higher is better", lambda f: (f.ingest,), ",.0f"),
)


def chart(measured: Sequence[Figures], caption: str) -> str:
    width = MARGIN + LABELS + PANEL * len(PANELS)
    height = HEAD + ROW * len(measured) + FOOT
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">',
        f"<title>Rollbook beside its peers. {escape(caption)}</title>",
        f"<style>{STYLE}</style>",
        f'<rect class="page" width="{width}" height="{height}" rx="8"/>',
    ]
    for row, figures in enumerate(measured):
        parts.append(_text(MARGIN, HEAD + ROW * row + BAR - 3, figures.label, "strong" if figures.ours else ""))
    for column, panel in enumerate(PANELS):
        parts += _panel(panel, MARGIN + LABELS + PANEL * column, measured)
    parts += [_text(MARGIN, height - 30, caption, "note"), _text(MARGIN, height - 14, TRANSPORTS, "note")]
    return "\n".join([*parts, "</svg>", ""])


def _panel(panel: Panel, left: int, measured: Sequence[Figures]) -> list[str]:
    parts = [_text(left, 28, panel.title, "strong"), _text(left, 44, panel.note, "note")]
    scale = LONGEST_BAR / (max(max(panel.values(figures)) for figures in measured) or 1)
    for row, figures in enumerate(measured):
        top, values = HEAD + ROW * row, panel.values(figures)
        colour = "ours" if figures.ours else "peer"
        for value, style in zip(values, (colour, f"{colour} tail"), strict=False):
            parts.append(f'<rect class="{style}" x="{left}" y="{top}" width="{value * scale:.1f}" height="{BAR}"/>')
        shown = " / ".join(format(value, panel.form) for value in values)
        parts.append(_text(left + max(values) * scale + 6, top + BAR - 3, shown))
    return parts


def _text(x: float, y: float, text: str, style: str = "") -> str:
    styled = f' class="{style}"' if style else ""
    return f'<text{styled} x="{x:.0f}" y="{y:.0f}">{escape(text)}</text>'
