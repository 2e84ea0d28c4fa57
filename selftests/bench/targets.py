# SPDX-License-Identifier: GPL-2.0-only
"""The targets, and how figures are judged against them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf

from figures import Figures, Run

Key = tuple[str, str]

ANY = "ksem any"
# The cells of the measures of contention, and the peer that each measure's targets name.
CELLS = {f"{limit}-{workers}-{ns}": (str(limit), str(workers), f"{ns / 1000:g} µs")
         for limit in (1, 2, 4) for workers in (2, 4, 8, 64) for ns in (200, 5000, 100000)}
RIVALS = {"contention": "POSIX", "threads": "POSIX",
          "python_contention": "multiprocessing", "python_threads": "multiprocessing"}


@dataclass(order=True)
class Reading:
    """A figure, and the range of its single rounds without the outer tenth at each end."""

    value: float
    low: float
    high: float


Reader = Callable[[Figures], Reading]


def with_noise(value: float, rounds: list[float]) -> Reading:
    rounds, outer = sorted(rounds), len(rounds) // 10
    return Reading(value, rounds[outer], rounds[-1 - outer])


def absolute(key: Key) -> Reader:
    return lambda figures: with_noise(figures[key].median, figures[key].samples)


def longest_ms(key: Key) -> Reader:
    def read(figures: Figures) -> Reading:
        samples = [sample / 1e6 for sample in figures[key].samples]
        return Reading(max(samples), min(samples), max(samples))
    return read


def ratio(top: Key, bottom: Key) -> Reader:
    def read(figures: Figures) -> Reading:
        ours, theirs = figures[top], figures[bottom]
        return with_noise(quotient(ours.median, theirs.median),
                          list(map(quotient, ours.samples, theirs.samples)))
    return read


def against(case: str, peer: str, subject: str = "ksem") -> Reader:
    return ratio((case, subject), (case, peer))


def growth(case: str, small: int, large: int, subject: str = "ksem") -> Reader:
    return ratio((f"{case}-{large}", subject), (f"{case}-{small}", subject))


def worst(*readers: Reader) -> Reader:
    return lambda figures: max(read(figures) for read in readers)


def in_every_order(obstacle: str) -> Reader:
    return worst(*(growth("waiters", 10, 1000, order + obstacle)
                   for order in ("fifo", "fair", "any")))


def quotient(top: float, bottom: float) -> float:
    """Nothing is as good as nothing: a worker may be starved under both subjects."""
    return top / bottom if bottom else inf if top else 1


def in_cell(figure: str, cell: str, peer: str) -> Reader:
    """The peer's figure over that of the order any, for figures of which more is better."""
    return against(f"{figure}-{cell}", ANY, peer)


def in_every_cell(figure: str, peer: str) -> Reader:
    return worst(*(in_cell(figure, cell, peer) for cell in CELLS))


@dataclass
class Target:
    measure: str
    words: str
    bound: float
    read: Reader
    clocks: tuple[str, ...] = ("instructions",)
    optional: bool = False  # its peer is not in every kernel


IOCTLS, BOTH = "ksem ioctls", ("instructions", "wall")
WEIGHT_1 = ("weight-1", IOCTLS)

TARGETS = [
    Target("uncontended", "pair / POSIX", 1, against("uncontended", "POSIX")),
    Target("uncontended", "ioctls / System V", 0.75, against("uncontended", "System V", IOCTLS)),
    Target("uncontended", "ioctls / `flock`", 1, against("uncontended", "flock", IOCTLS)),
    Target("uncontended", "ioctls / ntsync", 1, against("uncontended", "ntsync", IOCTLS),
           optional=True),
    Target("parallel", "pair among 4 / POSIX", 1, against("parallel", "POSIX"), BOTH),
    Target("native", "pair / POSIX", 1, against("uncontended", "POSIX"), ("native",)),
    Target("native", "pair among 4 / POSIX", 1, against("parallel", "POSIX"), ("native",)),
    Target("alternate", "library / ioctls", 1.1, against("alternate", IOCTLS)),
    Target("python", "worst pair / `multiprocessing`", 1,
           worst(*(against(f"python-{form}", "multiprocessing")
                   for form in ("calls", "timeout", "with")))),
    Target("weights", "worst weight / weight 1", 1.2,
           worst(*(ratio((f"weight-{weight}", IOCTLS), WEIGHT_1)
                   for weight in (2, 3, 4, 8, 100, 10000, 1048576)))),
    Target("weights", "worst resize / pair at weight 1", 1.2,
           worst(*(ratio((f"resize-{size}", "ksem"), WEIGHT_1) for size in (2, 1048576)))),
    Target("slots", "4,096 / 4, worst choice", 2,
           worst(*(growth("slots", 4, 4096, choice)
                   for choice in ("all free", "only the last free", "the last by name")))),
    Target("slots", "pair / pair without slots", 1.5,
           ratio(("slots-4", "all free"), ("slots-4", "no slots, by ioctls"))),
    Target("sizes", "4,096 / 4, worst case", 1.25,
           worst(*(growth("sizes", 4, 4096, case) for case in ("all free", "only the last fits")))),
    Target("handoff", "grant / System V", 1, against("handoff", "System V"), BOTH),
    Target("handoff", "the same under `fair`", 1, against("handoff", "System V", "ksem fair"),
           BOTH),
    Target("handoff", "wake-ups per grant", 1, absolute(("wake-ups", "ksem"))),
    *(Target(measure, f"{peer} / `any`, {words} in the worst cell", 1,
             in_every_cell(figure, peer), ("wall",))
      for measure, peer in RIVALS.items()
      for figure, words in (("rate", "pairs"), ("share", "least share"))),
    Target("turns", "ms of waiting for each worker ahead", 1, longest_ms(("turn-wait", ANY))),
    Target("turns", "ms until a deserted permit arrives", 1, longest_ms(("deserted", ANY))),
    Target("waiters", "1,000 / 10, `fifo`", 1.2, growth("waiters", 10, 1000, "fifo")),
    Target("waiters", "1,000 / 10, worst order", 1.5, in_every_order("")),
    Target("waiters", "the same, at their cap", 1.5, in_every_order(", most at their user's cap")),
    Target("waiters", "the same, for one label", 1.5, in_every_order(", most for one busy label")),
    Target("waiters", "the same, for a label each", 1.5,
           in_every_order(", most for a busy label each")),
    Target("kill", "under a spinning task / System V", 1.2, against("kill-busy", "System V")),
    Target("inversion", "`--inherit` / mutex", 1.2,
           against("inversion", "inheriting mutex", "ksem --inherit")),
    Target("gate", "read / bare", 1.005,
           against("gate-read", "bare device", "gate")),
    Target("run", "`ksem run` / `flock`", 1.25, against("run", "flock")),
    Target("crowd", "worst job among 10,000 processes / among 10", 1.1,
           worst(*(growth("crowd", 10, 10000, job)
                   for job in ("true", "ended by TERM", "ended by ksem kill")))),
    Target("token", "worst round trip / FIFO", 1.25,
           worst(*(against(case, "FIFO", subject) for case in ("token", "token-polled")
                   for subject in ("ksem", "ksem, fair")))),
    Target("builds", "most steps at once on 6 processors", 6,
           absolute(("builds-peak", "`--jobserver`"))),
    Target("queueing", "behind 1,000 / behind 10", 1.05, growth("behind", 10, 1000)),
    Target("labels", "4,096 / 512", 11, growth("labels", 512, 4096)),
    Target("open", "among 10,000 / among 10", 1.2, growth("open", 10, 10000)),
    Target("list", "10,000 / 1,000", 11, growth("list", 1000, 10000)),
    Target("memory", "bytes for an idle semaphore", 512,
           worst(absolute(("memory-semaphore", "ksem")), absolute(("memory-waited", "ksem")))),
    Target("memory", "bytes for a holder", 512, absolute(("memory-holder", "ksem"))),
]


@dataclass
class Verdict:
    target: Target
    run: Run
    reading: Reading | None

    @property
    def words(self) -> str:
        reading, bound = self.reading, self.target.bound
        if reading is None:
            return "**not measured**"
        words = "met" if reading.value <= bound else "**missed**"
        if reading.low <= bound <= reading.high and reading.low != reading.high:
            words += ", level" if bound == 1 else ", within noise"
        return words


def judge(runs: list[Run]) -> Iterator[Verdict]:
    """Where no instructions were counted, as on real hardware, the wall clock stands in."""
    counted = any(run.clock == "instructions" for run in runs)
    for target in TARGETS:
        for run in runs:
            figures = run.measures.get(target.measure)
            if figures is None or (counted and run.clock not in target.clocks):
                continue
            try:
                yield Verdict(target, run, target.read(figures))
            except KeyError:
                if not (figures and target.optional):
                    yield Verdict(target, run, None)
