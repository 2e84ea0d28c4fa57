# SPDX-License-Identifier: GPL-2.0-only
"""The figures as Markdown tables, padded to be read in a terminal too."""

from figures import Figure, Figures, Run
from targets import ANY, CELLS, RIVALS, Verdict, against

# Each measure's cases, with the words that tell them apart.
CASES = {
    "uncontended": {"uncontended": ""},
    "parallel": {"parallel": ""},
    "native": {"uncontended": "one process", "parallel": "four processes"},
    "alternate": {"alternate": ""},
    "python": {
        "python-calls": "`acquire()` and `release()`",
        "python-timeout": "with a timeout",
        "python-with": "a `with` block",
    },
    "weights": {
        **{f"weight-{n}": f"pair at weight {n:,}" for n in (1, 2, 3, 4, 8, 100, 10000, 1048576)},
        **{f"resize-{n}": f"resize between 1 and {n:,}" for n in (2, 1048576)},
    },
    "slots": {"slots-4": "4 slots", "slots-4096": "4,096 slots"},
    "sizes": {"sizes-4": "4 slots", "sizes-4096": "4,096 slots"},
    "replay": {
        "batch-makespan": "all at once: hours in all",
        "batch-wait": "all at once: longest wait, hours",
        "stream-makespan": "a stream: hours in all",
        "stream-wait": "a stream: longest wait, hours",
    },
    "handoff": {
        "handoff": "each grant",
        "wake-ups": "wake-ups per grant",
        "new-holder": "grants to another process",
    },
    "fairness": {
        "longest-wait": "longest wait",
        "least-share": "least share",
        "greatest-share": "greatest share",
    },
    **{measure: {} for measure in RIVALS},
    "turns": {"turn-wait": "longest wait, for each worker ahead", "deserted": "deserted permit"},
    "waiters": {"waiters-10": "10 waiters", "waiters-1000": "1,000 waiters"},
    "mix": {"mix-rate": "jobs a second", "mix-wait": "longest wait"},
    "light_user": {"light-user": ""},
    "kill": {"kill": "idle machine", "kill-busy": "under a spinning task"},
    "inversion": {"inversion": ""},
    "gate": {"gate-read": "read", "gate-open": "open and close"},
    "run": {"run": ""},
    "crowd": {"crowd-10": "among 10", "crowd-10000": "among 10,000"},
    "token": {"token": "read and write", "token-polled": "after a `pselect()`"},
    "builds": {
        "builds-peak": "most steps at once",
        "builds-small": "6 steps are done",
        "builds-medium": "18 steps are done",
        "builds-large": "48 steps are done",
    },
    "queueing": {"behind-10": "behind 10", "behind-1000": "behind 1,000"},
    "labels": {"labels-512": "512 labels each", "labels-4096": "4,096 labels each"},
    "open": {"open-10": "among 10", "open-10000": "among 10,000"},
    "list": {"list-1000": "1,000 semaphores", "list-10000": "10,000 semaphores"},
    "memory": {
        "memory-semaphore": "idle semaphore",
        "memory-waited": "idle after a wait",
        "memory-holder": "holder",
    },
}

TARGET_HEADER = ["Measure", "Target", "Run", "Result", "At most", "Figure (noise)"]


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


def spread(value: float, low: float, high: float, digits: int, unit: str = "") -> str:
    middle, least, greatest = (f"{number:,.{digits}f}" for number in (value, low, high))
    return middle + unit + (f" ({least}–{greatest})" if least != greatest else "")


def cell(figure: Figure | None) -> str:
    if figure is None:
        return ""
    size, digits, unit = 1, 0, ""
    match figure.unit:
        case "ns" | "time":
            size, unit = next(pair for pair in ((1e6, " ms"), (1e3, " µs"), (1, " ns"))
                              if figure.median >= pair[0] or pair[0] == 1)
            digits = 0 if figure.median >= 100 * size else 1 if figure.median >= 10 * size else 2
        case "instructions" if figure.median < 100:
            digits = 1
        case "percent":
            digits, unit = 1, "%"
        case "count":
            digits = 2
        case "bytes":
            unit = " bytes"
    return spread(figure.median / size, min(figure.samples) / size, max(figure.samples) / size,
                  digits, unit)


def cases_across(measure: str, run: Run) -> str:
    figures, cases = run.measures[measure], CASES[measure]
    rows = [[subject, *(cell(figures.get((case, subject))) for case in cases)]
            for subject in dict.fromkeys(subject for _, subject in figures)]
    return markdown([[run.name, *cases.values()], *rows], 1)


def runs_across(measure: str, runs: list[Run]) -> str:
    rows = [["Case", "Subject", *(run.name for run in runs)]]
    for case, words in CASES[measure].items():
        keys = dict.fromkeys(key for run in runs for key in run.measures[measure] if key[0] == case)
        for i, key in enumerate(keys):
            rows.append(["" if i else words, key[1],
                         *(cell(run.measures[measure].get(key)) for run in runs)])
    if len(CASES[measure]) == 1:
        return markdown([row[1:] for row in rows], 1)
    return markdown(rows, 2)


def race_cell(figures: Figures, where: str, subject: str) -> str:
    if (f"rate-{where}", subject) not in figures:
        return ""
    rate, switches, share, wait = (figures[f"{name}-{where}", subject].median
                                   for name in ("rate", "switches", "share", "wait"))
    return f"{rate / 1000:,.1f}; {switches:.3f}; {share:.0f}%; {wait / 1e6:.1f}"


def cells_down(measure: str, run: Run) -> str:
    figures, peer = run.measures[measure], RIVALS[measure]
    subjects = list(dict.fromkeys(subject for _, subject in figures))
    rows = [["Limit", "Workers", "Work", f"`any` / {peer}", *subjects]]
    for where, words in CELLS.items():
        if (f"rate-{where}", peer) in figures:
            lead = against(f"rate-{where}", peer, ANY)(figures)
            rows.append([*words, spread(lead.value, lead.low, lead.high, 2),
                         *(race_cell(figures, where, subject) for subject in subjects)])
    return markdown(rows, 0)


def measure_table(measure: str, all_runs: list[Run]) -> str:
    runs = [run for run in all_runs if run.measures.get(measure)]
    parts = [f"**Not measured** on {run.name}: it did not finish."
             for run in all_runs if run.measures.get(measure) == {}]
    if measure in RIVALS:
        parts[:0] = (cells_down(measure, run) for run in runs)
    elif len(runs) == 1 and 1 < len(CASES[measure]) <= 3:
        parts.insert(0, cases_across(measure, runs[0]))
    elif runs:
        parts.insert(0, runs_across(measure, runs))
    return "\n\n".join(parts)


def verdict_row(verdict: Verdict) -> list[str]:
    target, reading = verdict.target, verdict.reading
    figure = "" if reading is None else spread(reading.value, reading.low, reading.high,
                                               0 if reading.value >= 100 else 3)
    return [target.measure, target.words, verdict.run.name, verdict.words, f"{target.bound:g}",
            figure]


def target_table(rows: list[list[str]]) -> str:
    return markdown([TARGET_HEADER, *sorted(rows, key=lambda row: list(CASES).index(row[0]))], 4)
