# SPDX-License-Identifier: GPL-2.0-only
"""Acquiring and releasing, in threads."""

import errno
import math
import threading
import time

import pytest
from helpers import PATIENCE, in_thread, queued, through, until

import ksem


@pytest.mark.parametrize("kind", ["threading", "owned", "unowned"])
def test_behaves_as_threadings(name, kind):
    sem = (threading.Semaphore(2) if kind == "threading"
           else ksem.Semaphore(name, 2, unowned=kind == "unowned"))
    assert sem.acquire() is True and sem.acquire(False) is True
    assert sem.acquire(blocking=False) is False
    assert sem.acquire(timeout=0) is False and sem.acquire(True, -1) is False
    start = time.monotonic()
    assert sem.acquire(timeout=0.05) is False
    assert time.monotonic() - start >= 0.05
    with pytest.raises(ValueError):
        sem.acquire(False, 1)
    with pytest.raises(ValueError):
        sem.release(0)
    waiter = in_thread(sem.acquire)
    assert sem.release(n=2) is None
    assert waiter.result(PATIENCE) is True
    with pytest.raises(KeyError), sem as entered:
        assert entered is True and not sem.acquire(False)
        raise KeyError
    assert sem.acquire(timeout=0) is True


def test_limit_holds_among_threads(name):
    sem, inside, seen = ksem.Semaphore(name, 2), [], set()

    def work():
        for _ in range(50):
            with sem:
                inside.append(None)
                time.sleep(0.001)
                seen.add(len(inside))
                inside.pop()

    for future in [in_thread(work) for _ in range(5)]:
        future.result(PATIENCE)
    assert max(seen) == 2 and sem.info().grants == 250 and sem.info().held == 0


def test_no_two_threads_have_one_slot(name):
    sem, users = ksem.Semaphore(name, slots=range(3)), {}

    def work():
        for _ in range(100):
            with sem.hold() as grant:
                assert users.setdefault(grant.slots, grant) is grant
                time.sleep(0)
                del users[grant.slots]
            with sem:
                pass

    for future in [in_thread(work) for _ in range(5)]:
        future.result(PATIENCE)
    assert (sem.info().grants, sem.info().held) == (1000, 0)


def test_weights(name):
    sem = ksem.Semaphore(name, 5)
    with sem.hold(3) as grant:
        assert (grant.permits, grant.slots, sem.info().held) == (3, (), 3)
        assert not sem.acquire(False, permits=3) and sem.acquire(permits=2) and sem.locked()
    sem.release(2)
    assert not sem.locked()


def test_unowned_counts_from_initial(name):
    sem = ksem.Semaphore(name, 3, unowned=True, initial=0)
    assert not sem.acquire(False)
    sem.release(3)
    with pytest.raises(OSError, match="more than the limit"):
        sem.release()
    assert sem.info().free == 3


def test_hold_times_out_and_can_be_entered_again(name):
    sem = ksem.Semaphore(name, 0)
    hold = sem.hold(timeout=0.02)
    with pytest.raises(TimeoutError, match="who"):
        through(hold)
    sem.set(2)
    with hold:
        with pytest.raises(RuntimeError, match="in use"):
            through(hold)
        assert sem.info().held == 1
    assert through(sem.hold(timeout=math.inf)) == ()


def test_priority_goes_first(name):
    sem, order = ksem.Semaphore(name, 0), []
    futures = [queued(sem, through, sem.hold(priority=p), lambda _, p=p: order.append(p))
               for p in (-1, 0, 5, -2)]
    sem.set_priority(sem.who()[-1].id, 9)
    sem.set(1)
    for future in futures:
        future.result(PATIENCE)
    assert order == [-2, 5, 0, -1]


def test_choosing_slots(name):
    sem = ksem.Semaphore(name, slots=["a", "b", "é"], per_slot=2)
    assert through(sem.hold(slots=["é"])) == ("é",)
    assert through(sem.hold(with_slot="b")) == ("b",)
    assert through(sem.hold(3, slots=["a", "b"]), lambda grant: grant.slot_permits) == (2, 1)
    with sem.hold(2, slots=["a"]), sem.hold(slots=["b"]):
        assert through(sem.hold(2, distinct=True)) == ("b", "é")
        with pytest.raises(TimeoutError):
            through(sem.hold(3, distinct=True, timeout=0))


def test_each_gives_back_its_own_slots(name):
    sem = ksem.Semaphore(name, slots=["a", "b", "c", "d"])
    first = sem.hold()
    sem.acquire(permits=2)
    assert in_thread(first.__enter__).result(PATIENCE).slots == ("c",)
    with sem.hold() as last:
        ksem.Semaphore(name).release()
        assert sem.who()[0].slots == ("a", "c", "d")
        first.__exit__(None, None, None)
        assert sem.who()[0].slots == ("a", "d")
        with pytest.raises(PermissionError):
            sem.release(3)
        sem.release()
        assert sem.who()[0].slots == last.slots == ("d",)
    assert sem.who() == []


def test_a_hold_from_before_the_slots_gives_back_none_of_them(name):
    sem = ksem.Semaphore(name, 2)
    early = sem.hold()
    in_thread(early.__enter__).result(PATIENCE)
    sem.set(slots=["a", "b"])
    with sem.hold() as late:
        early.__exit__(None, None, None)
        assert sem.who()[0].slots == late.slots == ("a",)
    assert sem.who() == []


def test_slots_that_come_after_permits_were_cached(name):
    sem = ksem.Semaphore(name, 2)
    for _ in range(10):
        assert through(sem.hold()) == ()
    sem.set(slots=["a"])
    assert through(sem.hold()) == ("a",)


def test_dropping_the_object_ends_no_hold(name, no_descriptor_leaks):
    ksem.Semaphore(name, 2).acquire()
    with ksem.Semaphore(name).hold():
        assert ksem.info(name).held == 2
    ksem.Semaphore(name).release()
    assert name not in [info.name for info in ksem.semaphores()]


def test_revoking_and_removing(name):
    sem = ksem.Semaphore(name, 1)
    with pytest.raises(PermissionError, match="revoked"), sem.hold():
        revoked, removed = queued(sem, sem.acquire), queued(sem, sem.acquire)
        holder, waiter, _ = sem.who()
        sem.revoke(waiter.id)
        assert revoked.exception(PATIENCE).errno == errno.ECANCELED
        with pytest.raises(OSError, match="force=True"):
            sem.remove()
        sem.set(0)
        sem.revoke(holder.id)
        until(lambda: not sem.info().held)
    sem.remove(force=True)
    assert removed.exception(PATIENCE).errno == errno.EIDRM
