# SPDX-License-Identifier: GPL-2.0-only
"""The measure "python": uncontended pairs, against multiprocessing's. Prints as bench does."""

import json
import multiprocessing
import os
import time
import timeit

import ksem

ROUNDS, PAIRS = 9, 2000
CASES = {
    "python-calls": "sem.acquire(); sem.release()",
    "python-timeout": "sem.acquire(timeout=60); sem.release()",
    "python-with": "with sem: pass",
}


def main() -> None:
    subjects = {"ksem": ksem.Semaphore("bench-python", 1),
                "multiprocessing": multiprocessing.Semaphore(1)}
    print(json.dumps({"kernel": os.uname().release, "version": ksem.__version__}))
    for is_counted in [False] + [True] * ROUNDS:
        for case, statement in CASES.items():
            for subject, sem in subjects.items():
                timer = timeit.Timer(statement, timer=time.monotonic_ns, globals={"sem": sem})
                sample = timer.timeit(PAIRS) / PAIRS
                if is_counted:
                    print(json.dumps(dict(case=case, subject=subject, unit="ns", sample=sample)))
    print(json.dumps({"finished": "python"}))


main()
