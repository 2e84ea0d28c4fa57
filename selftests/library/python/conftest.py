# SPDX-License-Identifier: GPL-2.0-only
"""Fixtures, and results in KTAP."""

import contextlib
import gc
import itertools
import os
import textwrap

import pytest

import ksem

names, results = itertools.count(), itertools.count(1)


def pytest_collection_finish(session):
    print(f"TAP version 13\n1..{len(session.items)}", flush=True)


def pytest_collectreport(report):
    if report.failed:
        print(textwrap.indent(report.longreprtext, "# "))


def pytest_report_teststatus():
    return "", "", ""


def pytest_runtest_logreport(report):
    if report.when == "call" or not report.passed:
        print(textwrap.indent(report.longreprtext + "\n", "# ").lstrip("\n"), end="")
        print("ok" if report.passed else "not ok", next(results), report.nodeid, flush=True)


@pytest.fixture
def name():
    name = f"py{os.getpid()}-{next(names)}x"
    yield name
    for info in ksem.semaphores():
        if info.name.startswith(name):
            # A temporary one goes whenever the garbage collector drops its last object.
            with contextlib.suppress(FileNotFoundError):
                ksem.Semaphore(info.name).remove(force=True)


@pytest.fixture
def no_descriptor_leaks():
    gc.collect()
    before = len(os.listdir("/proc/self/fd"))
    yield
    gc.collect()
    assert len(os.listdir("/proc/self/fd")) <= before
