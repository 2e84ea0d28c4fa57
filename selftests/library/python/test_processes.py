# SPDX-License-Identifier: GPL-2.0-only

import multiprocessing
import os
import pickle
import signal

import pytest
from helpers import PATIENCE, until

import ksem


def hold_for_ever(sem):
    with sem.hold(note="child"):
        signal.pause()


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_child_queues_and_its_death_returns_the_permit(name, method):
    sem = ksem.Semaphore(name, 1, exclusive=True)
    for _ in range(10):
        with sem:
            pass
    child = multiprocessing.get_context(method).Process(target=hold_for_ever, args=(sem,))
    with sem:
        child.start()
        until(lambda: sem.info().waiters)
    until(lambda: [(entry.pid, entry.note) for entry in sem.who()] == [(child.pid, "child")])
    assert not sem.acquire(False)
    child.kill()
    assert sem.acquire(timeout=PATIENCE)
    child.join()


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_child_that_leaves_its_parents_block_releases_nothing(name):
    sem, pid, status = ksem.Semaphore(name, slots=["a", "b"]), None, 1
    try:
        with sem.hold():
            pid = os.fork()
            if pid:
                assert os.waitpid(pid, 0)[1] == 0 and sem.info().held == 1
        status = 0
    finally:
        if pid == 0:
            os._exit(status)


def test_pickle_is_still_good_after_a_change(name):
    sem = ksem.Semaphore(name, 1)
    sem.set(2)
    pickled = pickle.dumps(sem)
    assert pickle.loads(pickled).info() == sem.info()
    sem.remove()
    sem = ksem.Semaphore(name, 3)
    with pytest.raises(FileExistsError):
        pickle.loads(pickled)


@pytest.mark.parametrize("cls", [ksem.Semaphore, ksem.AsyncSemaphore])
def test_pickle_outlasts_a_temporary_semaphore(name, cls):
    pickled = pickle.dumps(cls(name, slots=iter(["a", "b"])))
    assert name not in [info.name for info in ksem.semaphores()]
    sem = pickle.loads(pickled)
    assert type(sem) is cls and sem.created and sem.info().slots == ("a", "b")
