# SPDX-License-Identifier: GPL-2.0-only
"""The figures as Markdown tables, padded to be read in a terminal too."""

from figures import Result, Run, Verdict

# Each table's heading, and its measures with the words that tell them apart.
TOPICS = {
    "Uncontended acquire and release": {"uncontended": ""},
    "Hand-off: 8 processes, limit 1": {
        "handoff": "each grant",
        "wake-ups": "wake-ups per grant",
        "new-holder": "grants to another process",
    },
    "Fairness: 8 processes, limit 1": {
        "longest-wait": "longest wait",
        "share": "least and greatest share",
    },
    "Hand-off with a long queue": {"waiters-10": "10 waiters", "waiters-1000": "1,000 waiters"},
    "From SIGKILL to the next holder": {"kill": ""},
    "Weights, uncontended": {
        "weight-1": "1 permit",
        "weight-100": "100 permits",
        "weight-10000": "10,000 permits",
    },
    "Many semaphores": {
        "open-10": "open among 10",
        "open-10000": "open among 10,000",
        "list-1000": "list 1,000",
        "list-10000": "list 10,000",
    },
    "Running `true` under the command": {"run": ""},
    "One-byte read of `/dev/zero`": {"gate-read": ""},
    "Kernel memory": {"memory-semaphore": "idle semaphore", "memory-holder": "holder"},
}


def markdown(rows: list[list[str]], text_columns: int) -> str:
    """Columns past @text_columns hold numbers, and align right."""
    widths = [max(3, *map(len, column)) for column in zip(*rows)]
    rule = ["-" * (w - 1) + ("-" if i < text_columns else ":") for i, w in enumerate(widths)]
    lines = []
    for row in [rows[0], rule, *rows[1:]]:
        cells = [cell.ljust(width) if i < text_columns else cell.rjust(width)
                 for i, (cell, width) in enumerate(zip(row, widths))]
        lines.append("| " + " | ".join(cells) + " |")
    return "\n".join(lines)


def duration(result: Result) -> str:
    size, unit = next((size, unit) for size, unit in ((1e6, "ms"), (1e3, "µs"), (1, "ns"))
                      if result.median >= size or size == 1)
    digits = 0 if result.median >= 100 * size else 1 if result.median >= 10 * size else 2
    middle, low, high = (f"{ns / size:,.{digits}f}" for ns in
                         (result.median, min(result.samples), max(result.samples)))
    return f"{middle} {unit}" + (f" ({low}–{high})" if len(result.samples) > 1 else "")


def cell(result: Result | None) -> str:
    if result is None:
        return ""
    match result.unit:
        case "ns":
            return duration(result)
        case "percent" if len(result.samples) > 1:
            return f"{min(result.samples):.1f}–{max(result.samples):.1f}%"
        case "percent":
            return f"{result.median:.1f}%"
        case "count":
            return f"{result.median:.2f}"
        case "bytes":
            return f"{result.median:,.0f} bytes"
    return f"{result.median:,.0f}"


def topic_table(measures: dict[str, str], all_runs: list[Run]) -> str | None:
    runs = [run for run in all_runs if any(r.measure in measures for r in run.results)]
    if not runs:
        return None
    rows = [["Measure", "Subject", *(f"{run.linux}, {run.clock}" for run in runs)]]
    for measure, words in measures.items():
        subjects = (r.subject for run in runs for r in run.results if r.measure == measure)
        for i, subject in enumerate(dict.fromkeys(subjects)):
            rows.append(["" if i else words, subject,
                         *(cell(run.find(measure, subject)) for run in runs)])
    if len(measures) == 1:
        return markdown([row[1:] for row in rows], 1)
    return markdown(rows, 2)


def verdict_row(verdict: Verdict) -> list[str]:
    if verdict.value is None:
        return [verdict.target, verdict.bound, "", "not measured", ""]
    return [verdict.target, verdict.bound, f"{verdict.kernel}, {verdict.clock}",
            "met" if verdict.met else "**missed**",
            f"{verdict.value:.{0 if verdict.value >= 100 else 3}f}"]


def tables(runs: list[Run], verdicts: list[Verdict]) -> str:
    sections = {heading: topic_table(measures, runs) for heading, measures in TOPICS.items()}
    header = ["Measure", "Target", "Run", "Result", "Figure"]
    sections["Targets"] = markdown([header, *map(verdict_row, verdicts)], 4)
    return "\n\n".join(f"### {heading}\n\n{table}" for heading, table in sections.items() if table)
