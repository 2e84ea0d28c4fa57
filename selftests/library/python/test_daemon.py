# SPDX-License-Identifier: GPL-2.0-only
"""Handing a hold to a child, and descriptors that a daemon closes or redirects."""

import contextlib
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import PATIENCE, until

import ksem

# The daemon calls the test, and serves until that hangs up.
PRELUDE = """
import os, socket, sys, ksem
NAME = sys.argv[1]

def serve():
    with socket.socket(socket.AF_UNIX) as test:
        test.connect("\\0" + NAME)
        test.send(b"%d" % os.getpid())
        test.recv(1)
"""

DOUBLE_FORK = """
lock = ksem.Semaphore(NAME)
with {block}:
    handover = lock.hand_over()
    for _ in range(2):
        if os.fork():
            sys.exit()
        os.setsid()
    handover.adopt()
    serve()
serve()
"""


def manuals_example():
    blocks = re.findall(r"```python\n(.*?)```", Path("python.md").read_text(), re.DOTALL)
    example, = [block for block in blocks if "hand_over" in block]
    return example.replace('"indexer"', "NAME")


def run(script, name):
    """Returns once the first process has exited, and all have closed its standard error."""
    return subprocess.run([sys.executable, "-c", PRELUDE + script, name], timeout=PATIENCE,
                          stderr=subprocess.PIPE, text=True)


@pytest.fixture
def serving(name):
    """A block in which a daemon is inside serve(), and which gets its PID."""
    @contextlib.contextmanager
    def block():
        with listener.accept()[0] as daemon:
            yield int(daemon.recv(16))

    with socket.socket(socket.AF_UNIX) as listener:
        listener.settimeout(PATIENCE)
        listener.bind("\0" + name)
        listener.listen()
        yield block


def holds(name):
    return [(entry.pid, entry.permits, entry.slots, entry.released) for entry in ksem.who(name)]


@pytest.mark.parametrize("block", ["lock, lock", "lock.hold(2)", "lock.hold(), lock"])
def test_double_fork_whose_parents_unwind(name, serving, block):
    sem = ksem.Semaphore(name, slots=["a", "b"])
    script = PRELUDE + DOUBLE_FORK.format(block=block)
    with subprocess.Popen([sys.executable, "-c", script, name], stderr=subprocess.PIPE) as first:
        with serving() as pid:
            assert first.wait(PATIENCE) == 0
            assert holds(name) == [(pid, 2, ("a", "b"), False)] and not sem.acquire(False)
        with serving():
            until(lambda: not holds(name))
        assert first.stderr.read() == b""


def test_manuals_example_with_python_daemon(name, serving):
    assert run(manuals_example(), name).returncode == 0
    with serving() as pid:
        assert holds(name) == [(pid, 1, (), False)]
        second = run(manuals_example(), name)
        assert second.returncode == 1 and "TimeoutError" in second.stderr
    until(lambda: name not in [info.name for info in ksem.semaphores()])


def test_permits_stay_counted_until_adopted_or_closed(name, no_descriptor_leaks):
    sem = ksem.Semaphore(name, slots=["a", "b", "c"])
    with sem.hold():
        sem.acquire()
        with sem.hand_over() as handover:
            assert holds(name) == [(os.getpid(), 2, ("a", "b"), True)]
            with sem, pytest.raises(OSError, match="already holds"):
                handover.adopt()
            handover.adopt()
            with pytest.raises(ValueError, match="adopted or closed"):
                handover.adopt()
        sem.release()
        assert holds(name) == [(os.getpid(), 1, ("a",), False)]
    with sem:
        sem.hand_over().close()
        assert holds(name) == []
    with pytest.raises(PermissionError):
        sem.release()


def test_block_that_was_handed_over_leaves_a_later_hold_alone(name):
    sem = ksem.Semaphore(name, 2)
    with sem.hold():
        sem.hand_over().close()
        sem.acquire()
    assert sem.info().held == 1


def test_revoked_hold_cannot_be_adopted(name):
    sem = ksem.Semaphore(name, 1)
    with sem, sem.hand_over() as handover:
        sem.revoke(sem.who()[0].id)
        with pytest.raises(FileNotFoundError, match="revoked"):
            handover.adopt()


def test_closed_descriptor_is_explained_and_its_successor_left_open(name):
    sem = ksem.Semaphore(name, 1)
    with sem, sem.hand_over() as handover, open(os.devnull) as null:
        successor = os.dup2(null.fileno(), handover.fileno())
        with pytest.raises(OSError, match="files_preserve"):
            handover.adopt()
    os.close(successor)


def test_standard_descriptors_may_be_closed_and_then_redirected(name):
    assert run("""
os.closerange(0, 3)
sem = ksem.Semaphore(NAME, 1)
sem.acquire()
handover = sem.hand_over()
null = os.open(os.devnull, os.O_RDWR)
for fd in range(3):
    os.dup2(null, fd)
handover.adopt()
sem.release()
""", name).returncode == 0
