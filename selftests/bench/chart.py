# SPDX-License-Identifier: GPL-2.0-only
"""The two main measures as an SVG bar chart, a row of panels for each kernel."""

from html import escape

from figures import Result, Run

PANELS = {"uncontended": "Uncontended acquire and release", "handoff": "Hand-off, 8 processes"}
PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH, LINE = 430, 125, 235, 22
OURS, THEIRS = "#1f6feb", "#9aa4b0"


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{escape(words)}</text>'


def panel(left: int, top: int, title: str, results: list[Result]) -> list[str]:
    shapes = [text(left + 12, top, title, ' font-weight="bold"')]
    longest = max(result.median for result in results)
    start = left + LABEL_WIDTH
    for line, result in enumerate(sorted(results, key=lambda r: r.median), 1):
        y, width = top + line * LINE, max(1, BAR_WIDTH * result.median / longest)
        colour = OURS if result.subject == "ksem" else THEIRS
        shapes += [
            text(start - 8, y, result.subject, ' text-anchor="end"'),
            f'<rect x="{start}" y="{y - 12}" width="{width:.1f}" height="15" fill="{colour}"/>',
            text(start + width + 6, y, f"{result.median:,.0f}"),
        ]
    return shapes


def chart(runs: list[Run]) -> str:
    title = "Guest instructions in an emulator; shorter is better"
    shapes, top = [text(12, 24, title)], 56
    for run in runs:
        if run.clock != "instructions":
            continue
        groups = [[r for r in run.results if r.measure == measure] for measure in PANELS]
        for column, (words, results) in enumerate(zip(PANELS.values(), groups)):
            shapes += panel(column * PANEL_WIDTH, top, f"{words}, {run.linux}", results)
        top += (max(map(len, groups)) + 2) * LINE
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{len(PANELS) * PANEL_WIDTH}" '
        f'height="{top - LINE}" font-family="sans-serif" font-size="13" fill="#1f2328">',
        f"<title>{title}</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        *shapes,
        "</svg>\n",
    ])
