# SPDX-License-Identifier: GPL-2.0-only
"""Creating, changing, listing and watching, and what is refused."""

import dataclasses
import errno
import itertools
import os
import time
from pathlib import Path

import pytest
from helpers import PATIENCE, in_thread, queued, through

import ksem

ROOTS = os.environ["ROOTS_SEMAPHORE"]
INHERIT, WATCH = 1 << 12, 1 << 13
ODD_NOTE = os.fsdecode(b"a\n\"\xff")


def test_opens_or_creates(name):
    assert ksem.Semaphore(name, 1).created
    with pytest.raises(FileNotFoundError, match="giving a limit") as caught:
        ksem.Semaphore(name)
    assert caught.value.filename == name
    assert ksem.Semaphore(name, 2, permanent=True).created
    assert not ksem.Semaphore(name, 2).created and ksem.info(name).limit == 2
    with pytest.raises(FileExistsError):
        ksem.Semaphore(name, 2, exclusive=True)


HAS = dict(slots=["a", "b"], per_slot=2, max_waiters=5, mode=0o640, order="fair", per_user=3,
           rank=1, max_hold=700.1, grace=0.3, rate=(90, 0.7), burst=10)


@pytest.mark.parametrize("words, asked", [
    ("limit=4, not 1", dict(slots=None, per_slot=None, limit=1)),
    ("slots=('a', 'b'), not ('a',)", dict(slots=["a"])),
    ("per_slot=2, not 1", dict(per_slot=None)),
    ("max_waiters=5, not 0", dict(max_waiters=0)),
    ("mode=0o640, not 0o600", dict(mode=0o600)),
    ("not 0", dict(owner=0)),
    ("not 0", dict(group=0)),
    ("order='fair', not 'fifo'", dict(order="fifo")),
    ("per_user=3, not 4294967295", dict(per_user=ksem.UNLIMITED)),
    ("rank=1, not 0", dict(rank=0)),
    ("max_hold=700.1, not 700.0; grace=0.3, not 1.0", dict(max_hold=700, grace=1)),
    ("rate=(90, 0.7), not (90, 1.0)", dict(rate=(90, 1))),
    ("burst=10, not 90", dict(burst=None)),
    ("inherit=False, not True", dict(inherit=True)),
    ("permanent=False, not True", dict(permanent=True)),
], ids=lambda value: "-".join(value) if isinstance(value, dict) else "")
def test_one_that_exists_with_other_settings_is_refused(name, words, asked):
    sem = ksem.Semaphore(name, **HAS)
    before = sem.info()
    with pytest.raises(FileExistsError) as caught:
        ksem.Semaphore(name, **{**HAS, **asked})
    assert f"{words}; give only the name" in str(caught.value) and sem.info() == before


def test_settings_that_agree_or_are_not_given_pass(name):
    sem = ksem.Semaphore(name, **HAS, permanent=True)
    for asked in HAS, {**HAS, "slots": ["b", "a"]}, {"limit": 4}, {"limit": 4, "shared": True}, {}:
        assert ksem.Semaphore(name, **asked).info() == sem.info()


@pytest.mark.parametrize("unowned", [False, True])
def test_the_other_kind_is_refused(name, unowned):
    with ksem.Semaphore(name, 1, unowned=unowned):
        with pytest.raises(FileExistsError, match=f"unowned={unowned}, not"):
            ksem.Semaphore(name, 1, unowned=not unowned)


def test_default_modes(name):
    assert ksem.Semaphore(name, 1).info().mode == 0o660
    assert ksem.Semaphore(name, 1, shared=True).info().mode == 0o622
    assert ksem.Semaphore(name, 1, shared=True, mode=0o666).info().mode == 0o666
    own = ksem.Semaphore(name, 1, private=True)
    assert (own.name, own.info().mode) == (f"{name}@{os.getuid()}", 0o600)
    assert ksem.Semaphore(name, private=True).info() == own.info()


@pytest.mark.parametrize("cls", [ksem.Semaphore, ksem.AsyncSemaphore])
@pytest.mark.parametrize("size", [{}, {"slots": ["theirs"]}], ids=["open", "create"])
def test_another_users_is_refused_unless_shared(cls, size):
    for name in f"{ROOTS}-default", f"{ROOTS}-shared":
        with pytest.raises(PermissionError, match="shared=True"):
            cls(name, **size)
    assert cls(f"{ROOTS}-shared", **size, shared=True).info().owner == 61002


def test_sharing():
    theirs = ksem.Semaphore(f"{ROOTS}-shared", shared=True)
    assert through(theirs.hold()) == ("theirs",) and not theirs.locked()
    with pytest.raises(PermissionError):
        theirs.who()
    with pytest.raises(FileExistsError, match="'theirs'"):
        ksem.Semaphore(theirs.name, slots=["mine"], shared=True)
    given = ksem.Semaphore(f"{ROOTS}-given")
    assert (given.info().owner, given.info().system, theirs.info().system) == (61002, True, False)


def test_temporary_one_remembers_its_rate(name):
    def use():
        with ksem.Semaphore(name, 1, rate=(2, 3600)).hold(timeout=0):
            pass

    use()
    use()
    with pytest.raises(TimeoutError):
        use()
    assert not ksem.info(name).permanent and ksem.info(name).grants == 2


@pytest.mark.parametrize("slots, labels", [
    (range(3), ("0", "1", "2")),
    ([4], ("4",)),
    (["1-1", "1-2"], None),
    (["1-2", "1-3"], None),
    (["cuda:0", "/dev/ttyUSB0", "rpi-2", "[::1]:80", "0000:3b:00.0", "é"], None),
    (["GPU-8f6c1a2e-0123-4567-89ab-000000000009"], None),
    ([b"0-3", b"$x", Path("/dev/ttyS1")], ("0-3", "$x", "/dev/ttyS1")),
], ids=itertools.count())
def test_slots_that_are_taken(name, slots, labels):
    sem = ksem.Semaphore(name, slots=slots)
    assert sem.info().slots == (labels or tuple(slots))
    assert through(sem.hold(slots=sem.info().slots[-1:])) == sem.info().slots[-1:]
    assert through(sem.hold(with_slot=slots[0])) == sem.info().slots[:1]


@pytest.mark.parametrize("words, slots", [
    ("range(4)", "0-3"), ("a count is a limit", 4),
    ("a range", ["0-3"]), ("a range", ["0-1", "2-3"]), ("a range", ["cuda:0-3"]),
    ("a range", ["/dev/ttyUSB0-3"]), ("a range", ["{0..3}"]), ("a wildcard", ["/dev/ttyUSB*"]),
    ("a leading =", ["=0", "1"]), ("a variable", ["$GPUS"]), ("brackets", ["[0", "1]"]),
    ("quotes", ["\u201c0", "1\u201d"]), ("U+00A0", ["0", "\xa01"]), ("U+FEFF", ["\ufeff0"]),
    ("control character", ["0", "1\r"]), ("a separator", ["0;1"]),
], ids=itertools.count())
def test_slots_that_are_surely_unmeant(name, words, slots):
    with pytest.raises((TypeError, ValueError)) as caught:
        ksem.Semaphore(name, slots=slots)
    assert words in str(caught.value)


def test_what_the_module_lacks_is_explained(name):
    features, _uid = ksem._ksem.features()
    sem = ksem.Semaphore(name, 1)
    if features & WATCH:
        ksem.watch(name).close()
    else:
        with pytest.raises(OSError, match="built without watching"):
            ksem.watch(name)
    with pytest.raises(OSError, match="root" if features & INHERIT else "built without") as caught:
        sem.set(inherit=True)
    assert caught.value.errno == (errno.EPERM if features & INHERIT else errno.EOPNOTSUPP)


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
    assert holder.supervisor is None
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
        *events, lost = iter(watcher.read, None)
    assert lost.kind == "lost" and len(events) + lost.lost == 200


def test_listing_needs_only_read_permission():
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
    (ValueError, "4096", lambda sem: sem.set(slots=itertools.count())),
    (ValueError, "0o660", lambda sem: sem.set(mode=660)),
    (ValueError, "per_user is from 1", lambda sem: sem.set(per_user=0)),
    (TypeError, "number of seconds", lambda sem: sem.set(max_hold="1h")),
    (TypeError, "permits, seconds", lambda sem: sem.set(rate="10/min")),
    (TypeError, "inherit is", lambda sem: sem.set(inherit="no")),
    (ValueError, "not both", lambda sem: ksem.Semaphore(sem.name, shared=True, private=True)),
    (ValueError, "private name", lambda sem: ksem.Semaphore("a" * 53, 1, private=True)),
    (PermissionError, "@UID", lambda sem: ksem.Semaphore(f"{sem.name}@0", 1)),
    (ValueError, "seconds", lambda sem: sem.hold(timeout=float("nan"))),
    (FileNotFoundError, "acquire first", lambda sem: sem.hand_over()),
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
    (OSError, "no such slot", lambda sem: through(sem.hold(slots=["a"]))),
    (FileNotFoundError, "who", lambda sem: sem.revoke(1 << 60)),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_input_is_explained_and_changes_nothing(name, error, words, call):
    sem = ksem.Semaphore(name, 1)
    before = sem.info()
    with pytest.raises(error, match=words):
        call(sem)
    assert dataclasses.replace(sem.info(), refusals=0) == before
