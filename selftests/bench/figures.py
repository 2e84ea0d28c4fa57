# SPDX-License-Identifier: GPL-2.0-only
"""The benchmark's output, and the targets that it is held to."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median


@dataclass
class Result:
    measure: str
    subject: str
    unit: str
    samples: list[float]
    median: float


@dataclass
class Run:
    """One run of the binary. By the instructions clock, its nanoseconds are instructions."""

    clock: str
    kernel: str
    cpus: int
    version: str
    results: list[Result]

    @property
    def linux(self) -> str:
        return "Linux " + ".".join(self.kernel.split(".")[:2])

    def find(self, measure: str, subject: str) -> Result | None:
        return next((r for r in self.results if (r.measure, r.subject) == (measure, subject)), None)

    def value(self, measure: str, subject: str = "ksem") -> float:
        result = self.find(measure, subject)
        if result is None:
            raise KeyError(measure, subject)
        return result.median

    def against(self, measure: str, peer: str) -> float:
        return self.value(measure) / self.value(measure, peer)

    def growth(self, small: str, large: str, subject: str = "ksem") -> float:
        return self.value(large, subject) / self.value(small, subject)


def read_run(clock: str, path: Path) -> Run:
    machine, *lines = map(json.loads, path.read_text().splitlines())
    results = [Result(**line, median=median(line["samples"])) for line in lines]
    for result in results:
        if result.unit == "ns" and clock == "instructions":
            result.unit = "instructions"
    return Run(clock=clock, **machine, results=results)


@dataclass
class Verdict:
    target: str
    bound: str
    value: float | None = None
    met: bool | None = None
    kernel: str | None = None
    clock: str | None = None


def waiters_bound(run: Run) -> float:
    return max(1.2, run.growth("waiters-10", "waiters-1000", "System V"))


# What is measured, the bound in words, the figure, and the test of that figure.
TARGETS = [
    ("Uncontended, against System V", "at most 0.70",
     lambda run: run.against("uncontended", "System V"), lambda x, run: x <= 0.70),
    ("Uncontended, against `flock`", "below 1",
     lambda run: run.against("uncontended", "flock"), lambda x, run: x < 1),
    ("Uncontended, against ntsync", "below 1",
     lambda run: run.against("uncontended", "ntsync"), lambda x, run: x < 1),
    ("Hand-off, against System V", "at most 1.00",
     lambda run: run.against("handoff", "System V"), lambda x, run: x <= 1),
    ("Wake-ups per hand-off", "at most 1",
     lambda run: run.value("wake-ups"), lambda x, run: x <= 1),
    ("Hand-off with 1,000 waiters, against 10", "at most 1.2, or System V's growth",
     lambda run: run.growth("waiters-10", "waiters-1000"), lambda x, run: x <= waiters_bound(run)),
    ("Open among 10,000, against 10", "at most 1.2",
     lambda run: run.growth("open-10", "open-10000"), lambda x, run: x <= 1.2),
    ("List 10,000, against 1,000", "at most 11",
     lambda run: run.growth("list-1000", "list-10000"), lambda x, run: x <= 11),
    ("`ksem run x true`, against `flock FILE true`", "at most 1.00",
     lambda run: run.against("run", "flock"), lambda x, run: x <= 1),
    ("One-byte read through a gate, against the device", "at most 1.25",
     lambda run: run.against("gate-read", "bare device"), lambda x, run: x <= 1.25),
    ("Kernel bytes for an idle semaphore", "at most 512",
     lambda run: run.value("memory-semaphore"), lambda x, run: x <= 512),
    ("Kernel bytes for a holder", "at most 512",
     lambda run: run.value("memory-holder"), lambda x, run: x <= 512),
]


def judge(runs: list[Run]) -> Iterator[Verdict]:
    """Judge each target by the first run that measured it; by wall time only if that is all."""
    counted = [run for run in runs if run.clock == "instructions"] or runs
    for target, bound, figure, meets in TARGETS:
        verdict = Verdict(target, bound)
        for run in counted:
            try:
                value = figure(run)
            except KeyError:
                continue
            verdict = Verdict(target, bound, value, meets(value, run), run.linux, run.clock)
            break
        yield verdict
