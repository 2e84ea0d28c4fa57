# SPDX-License-Identifier: GPL-2.0-only
"""The measures "python_contention" and "python_threads": contention.c's method, in Python."""

import ctypes
import itertools
import json
import multiprocessing
import os
import resource
import sys
import threading
import timeit
from collections.abc import Callable
from multiprocessing.synchronize import Semaphore
from time import monotonic_ns, sleep

import ksem

ROUNDS, WARM_UP_NS = 3, 8_000_000
LIMITS, CROWDS, WORKS_NS = (1, 2, 4), (2, 4, 8, 64), (200, 5000, 100000)


class Tally(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int64) for name in ("pairs", "switches", "longest_wait")]


def spin(spins: int) -> None:
    for _ in itertools.repeat(None, spins):
        pass


def switches_so_far() -> int:
    usage = resource.getrusage(resource.RUSAGE_THREAD)
    return usage.ru_nvcsw + usage.ru_nivcsw


def run_race(sem: ksem.Semaphore | Semaphore, spins: int, start: int, end: int) -> Tally:
    pairs = switches = longest = 0
    while (asked := monotonic_ns()) < end:
        sem.acquire()
        granted = monotonic_ns()
        spin(spins)
        sem.release()
        spin(spins)
        if granted < start:
            continue
        if granted - asked > longest:
            longest = max(longest, min(granted, end) - max(asked, start))
        if granted < end:
            pairs += 1
            if pairs == 1:
                switches = switches_so_far()
    return Tally(pairs, switches_so_far() - switches if pairs else 0, longest)


class Pool:
    """Workers that each read their next race from a pipe, and write their tally to another."""

    def __init__(self, sems: list[ksem.Semaphore | Semaphore],
                 make: Callable[..., threading.Thread | multiprocessing.Process]) -> None:
        self.sems, self.results = sems, os.pipe()
        self.orders = [os.pipe() for _ in range(max(CROWDS))]
        for order, _ in self.orders:
            make(target=self.work, args=(order,), daemon=True).start()

    def work(self, order: int) -> None:
        while True:
            subject, spins, go, start, end = map(int, os.read(order, 128).split())
            sleep(max(go - monotonic_ns(), 0) / 1e9)
            os.write(self.results[1], bytes(run_race(self.sems[subject], spins, start, end)))

    def race(self, subject: int, workers: int, spins: int, length_ns: int) -> list[Tally]:
        go = monotonic_ns() + workers * 500_000
        start = go + WARM_UP_NS
        for _, order in self.orders[:workers]:
            os.write(order, f"{subject} {spins} {go} {start} {start + length_ns}".encode())
        return [Tally.from_buffer_copy(os.read(self.results[0], ctypes.sizeof(Tally)))
                for _ in range(workers)]


def report(cell: str, subject: str, tallies: list[Tally], length_ns: int) -> None:
    pairs = sum(tally.pairs for tally in tallies)
    for case, unit, sample in (
        ("rate", "rate", pairs * 1e9 / length_ns),
        ("switches", "count", sum(tally.switches for tally in tallies) / max(pairs, 1)),
        ("share", "percent",
         100 * min(tally.pairs for tally in tallies) * len(tallies) / max(pairs, 1)),
        ("wait", "time", max(tally.longest_wait for tally in tallies)),
    ):
        print(json.dumps(dict(case=f"{case}-{cell}", subject=subject, unit=unit, sample=sample)))


def main() -> None:
    measure = sys.argv[1]
    names = ("ksem any", "multiprocessing")
    sems: list[ksem.Semaphore | Semaphore] = []
    cells = list(itertools.product(LIMITS, CROWDS, WORKS_NS))
    for limit, _, _ in cells:
        sems += [ksem.Semaphore(f"bench-python-{len(sems)}", limit, order="any"),
                 multiprocessing.Semaphore(limit)]
    spin_ns = min(timeit.repeat(lambda: spin(1000), timer=monotonic_ns, number=5, repeat=20)) / 5000
    pool = Pool(sems, threading.Thread if measure == "python_threads" else multiprocessing.Process)

    print(json.dumps({"kernel": os.uname().release, "version": ksem.__version__}))
    pool.race(0, max(CROWDS), 0, 0)
    for cell, (limit, workers, work_ns) in list(enumerate(cells)) * ROUNDS:
        length_ns = max(40, 3 * workers) * 1_000_000
        for which, name in enumerate(names):
            tallies = pool.race(cell * len(names) + which, workers, int(work_ns / spin_ns),
                                length_ns)
            report(f"{limit}-{workers}-{work_ns}", name, tallies, length_ns)
    print(json.dumps({"finished": measure}))


main()
