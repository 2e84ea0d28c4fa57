# SPDX-License-Identifier: GPL-2.0-only
"""The benchmark's output."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median


@dataclass
class Figure:
    unit: str
    samples: list[float] = field(default_factory=list)

    @property
    def median(self) -> float:
        return median(self.samples)


# A measure's figures, by case and subject.
Figures = dict[tuple[str, str], Figure]


@dataclass
class Run:
    """One kernel and clock. A measure that was begun or planned but did not finish is empty."""

    kernel: str = ""
    clock: str = "wall"
    version: str = ""
    measures: dict[str, Figures] = field(default_factory=dict)

    @property
    def name(self) -> str:
        if self.clock == "native":
            return "host, native"
        series = re.match(r"\d+\.\d+|.*", self.kernel)[0] + ("-rt" if "-rt" in self.kernel else "")
        return f"Linux {series}, {self.clock}"


def read_run(path: Path) -> Run:
    run, figures = Run(), {}
    for line in map(json.loads, path.read_text().splitlines()):
        match line:
            case {"case": case, "subject": subject, "unit": unit, "sample": sample}:
                if unit == "ns" and run.clock == "instructions":
                    unit = "instructions"
                figures.setdefault((case, subject), Figure(unit)).samples.append(float(sample))
            case {"finished": measure}:
                run.measures[measure], figures = figures, {}
            case {"failed": measure}:
                run.measures[measure], figures = {}, {}
            case {"kernel": run_kernel, "clock": clock, "planned": planned}:
                run = Run(run_kernel, clock, measures={name: {} for name in planned.split()})
            case {"kernel": run_kernel, "version": version}:
                run.kernel, run.version, figures = run_kernel, version, {}
            case _:
                raise ValueError(f"unknown line {line}")
    if not run.measures:
        raise ValueError("it names no measure")
    return run
