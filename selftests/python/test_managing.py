# SPDX-License-Identifier: GPL-2.0-only
"""Creating, changing, listing and watching, and what is refused."""

import dataclasses
import os
import time

import pytest
from helpers import PATIENCE, in_thread, queued, through

import ksem

ROOTS = os.environ["ROOTS_SEMAPHORE"]
ODD_NOTE = os.fsdecode(b"a\n\"\xff")


def test_opens_or_creates(name):
    assert ksem.Semaphore(name, 1).created
    with pytest.raises(FileNotFoundError, match="giving a limit") as caught:
        ksem.Semaphore(name)
    assert caught.value.filename == name
    assert ksem.Semaphore(name, 2, permanent=True).created
    assert not ksem.Semaphore(name, 3).created and ksem.info(name).limit == 2
    with pytest.raises(FileExistsError):
        ksem.Semaphore(name, 2, exclusive=True)


def test_every_setting_comes_back(name):
    def shows(settings):
        info = dataclasses.asdict(sem.info())
        assert {key: info[key] for key in settings} == settings

    settings = dict(slots=("a", "b"), per_slot=3, mode=0o640, owner=os.getuid(), group=os.getgid(),
                    order="fair", per_user=4, max_waiters=5, rank=-6, max_hold=700.5, grace=8,
                    rate=(90, 1.5), burst=10, inherit=False)
    sem = ksem.Semaphore(name, **settings)
    shows({**settings, "limit": 6, "permanent": False, "name": name})
    changes = dict(slots=(), limit=1, order="any", per_user=ksem.UNLIMITED, max_hold=0,
                   max_waiters=ksem.UNLIMITED, permanent=True)
    sem.set(**changes, rate=(0, 0))
    shows({**changes, "rate": None, "mode": 0o640})


def test_listing(name):
    sem = ksem.Semaphore(name, slots=["a", "b"], per_slot=2, max_hold=1000)
    with sem.hold(3, note=ODD_NOTE):
        future = queued(sem, through, sem.hold(2, slots=["a", "b"], with_slot="b", priority=3))
        holder, waiter = ksem.who(name)
        assert not sem.acquire(False) and not sem.acquire(timeout=0)
        info, = [info for info in ksem.semaphores() if info.name == name]
    future.result(PATIENCE)
    assert (holder.waiting, holder.permits, holder.pid, holder.uid, holder.note) == (
        False, 3, os.getpid(), os.getuid(), ODD_NOTE)
    assert (holder.slots, holder.slot_permits) == (("a", "b"), (2, 1))
    assert holder.age + holder.expires == pytest.approx(1000, abs=1)
    assert (waiter.waiting, waiter.slots, waiter.with_slot, waiter.priority, waiter.expires) == (
        True, ("a", "b"), "b", 3, None)
    assert (info.held, info.free, info.holders, info.waiters) == (3, 1, 1, 1)
    assert (info.grants, info.timeouts, info.refusals) == (1, 1, 1)


@pytest.mark.parametrize("everything", [False, True])
def test_watching(name, everything, no_descriptor_leaks):
    sem = ksem.Semaphore(name, slots=["a"])
    with ksem.watch(None if everything else name) as watcher:
        assert watcher.read() is None
        first = in_thread(next, watcher)
        through(sem.hold(note=ODD_NOTE))
        events = [first.result(PATIENCE), next(iter(watcher))]
    assert [(event.kind, event.name, event.slots, event.note, event.pid) for event in events] == [
        (kind, name, ("a",), ODD_NOTE, os.getpid()) for kind in ("grant", "release")]
    assert events[0].time == pytest.approx(time.time(), abs=PATIENCE)


def test_full_buffer_says_how_much_was_lost(name):
    sem = ksem.Semaphore(name, 1)
    with ksem.watch(name, buffer=4096) as watcher:
        for _ in range(100):
            through(sem.hold())
        *kept, lost = iter(watcher.read, None)
    assert lost.kind == "lost" and len(kept) + lost.lost == 200


def test_looking_needs_no_right_to_use():
    with pytest.raises(PermissionError, match="ksem set NAME --mode"):
        ksem.Semaphore(ROOTS)
    assert ksem.info(ROOTS).owner == 0 and ksem.who(ROOTS) == []
    ksem.watch(ROOTS).close()


@pytest.mark.parametrize("error, words, call", [
    (ValueError, "a name is", lambda sem: ksem.Semaphore("a b", 1)),
    (ValueError, "a name is", lambda sem: ksem.info("a" * 64)),
    (ValueError, "give a limit", lambda sem: ksem.Semaphore(sem.name, mode=0o666)),
    (ValueError, "unowned=True", lambda sem: ksem.Semaphore(sem.name, 1, initial=0)),
    (ValueError, "limit is from", lambda sem: sem.set(2**32 + 1)),
    (ValueError, "limit is from", lambda sem: sem.set(-1)),
    (TypeError, "integer", lambda sem: sem.set(1.5)),
    (TypeError, "in a list", lambda sem: sem.set(slots="0,1")),
    (ValueError, "no comma", lambda sem: sem.set(slots=["0,1"])),
    (ValueError, "repeated", lambda sem: sem.set(slots=["0", "0"])),
    (OSError, "4096", lambda sem: sem.set(slots=map(str, range(4097)))),
    (ValueError, "'fifo'", lambda sem: sem.set(order="lifo")),
    (ValueError, "366 days", lambda sem: sem.set(max_hold=float("nan"))),
    (ValueError, "no group", lambda sem: sem.set(group="no such group")),
    (ValueError, "stays so", lambda sem: sem.set(permanent=False)),
    (PermissionError, "need root", lambda sem: sem.set(owner="root")),
    (OSError, "do not go together", lambda sem: sem.set(burst=2)),
    (PermissionError, "unowned=True", lambda sem: sem.release()),
    (ValueError, "from 1 to", lambda sem: sem.acquire(permits=2**64 + 1)),
    (ValueError, "seconds", lambda sem: sem.acquire(timeout=float("nan"))),
    (TypeError, "unknown or repeated", lambda sem: sem.acquire(True, blocking=True)),
    (TypeError, "unknown or repeated", lambda sem: sem.release(permits=1)),
    (TypeError, "too many", lambda sem: sem.acquire(True, None, 1)),
    (TypeError, "number", lambda sem: sem.acquire(timeout="1")),
    (ValueError, "from 1 to", lambda sem: sem.hold(0)),
    (ValueError, "255 bytes", lambda sem: sem.hold(note="é" * 128)),
    (ValueError, "NUL", lambda sem: sem.hold(note="a\0b")),
    (ValueError, "priority is from", lambda sem: sem.hold(priority=101)),
    (ValueError, "None for any", lambda sem: sem.hold(slots=[])),
    (OSError, "ask for fewer", lambda sem: through(sem.hold(2))),
    (OSError, "no such label", lambda sem: through(sem.hold(slots=["a"]))),
    (FileNotFoundError, "who", lambda sem: sem.revoke(1 << 60)),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_input_is_explained_and_changes_nothing(name, error, words, call):
    sem = ksem.Semaphore(name, 1)
    before = sem.info()
    with pytest.raises(error, match=words):
        call(sem)
    assert dataclasses.replace(sem.info(), refusals=0) == before
