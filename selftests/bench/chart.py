# SPDX-License-Identifier: GPL-2.0-only
"""The uncontended pair as an SVG bar chart."""

from html import escape

from figures import Run

LABEL_WIDTH, BAR_WIDTH, LINE = 130, 400, 22
OURS, THEIRS = "#1f6feb", "#9aa4b0"


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{escape(words)}</text>'


def chart(run: Run) -> str:
    title = f"Uncontended acquire and release: {run.name}, emulated"
    bars = sorted((figure.median, subject)
                  for (_, subject), figure in run.measures["uncontended"].items())
    shapes = [text(12, 24, title, ' font-weight="bold"')]
    for line, (value, subject) in enumerate(bars, 1):
        y, width = 30 + line * LINE, max(1, BAR_WIDTH * value / bars[-1][0])
        colour = OURS if subject.startswith("ksem") else THEIRS
        shapes += [
            text(LABEL_WIDTH - 8, y, subject, ' text-anchor="end"'),
            f'<rect x="{LABEL_WIDTH}" y="{y - 12}" width="{width:.1f}" height="15" '
            f'fill="{colour}"/>',
            text(LABEL_WIDTH + width + 6, y, f"{value:,.0f}"),
        ]
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LABEL_WIDTH + BAR_WIDTH + 60}" '
        f'height="{(len(bars) + 2) * LINE}" font-family="sans-serif" font-size="13" '
        'fill="#1f2328">',
        f"<title>{title}</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        *shapes,
        "</svg>\n",
    ])
