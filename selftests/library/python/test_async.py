# SPDX-License-Identifier: GPL-2.0-only

import asyncio
import errno
import functools
import os
import threading

import pytest
from helpers import loop_until

import ksem


def in_loop(test):
    @functools.wraps(test)
    def run(**fixtures):
        asyncio.run(test(**fixtures))
    return run


async def through(hold, record=lambda grant: grant.slots):
    async with hold as grant:
        return record(grant)


@pytest.mark.parametrize("kind", ["asyncio", "ksem"])
@in_loop
async def test_behaves_as_asyncios(name, kind):
    sem = asyncio.Semaphore(1) if kind == "asyncio" else ksem.AsyncSemaphore(name, 1)
    threads = set(threading.enumerate())
    assert not sem.locked() and await sem.acquire() is True and sem.locked()
    with pytest.raises(asyncio.TimeoutError):
        await asyncio.wait_for(sem.acquire(), 0.02)
    waiter = asyncio.ensure_future(sem.acquire())
    await asyncio.sleep(0.02)
    assert not waiter.done() and set(threading.enumerate()) <= threads
    assert sem.release() is None and await waiter is True
    sem.release()
    with pytest.raises(KeyError):
        async with sem as entered:
            assert entered is None and sem.locked()
            raise KeyError
    assert not sem.locked() and not hasattr(sem, "__enter__")


@in_loop
async def test_many_tasks_stay_in_order_with_few_descriptors(name, no_descriptor_leaks):
    sem, order = ksem.AsyncSemaphore(name, 0), []
    before = len(os.listdir("/proc/self/fd"))
    tasks = [asyncio.ensure_future(through(sem, lambda _, n=n: order.append(n)))
             for n in range(150)]
    await asyncio.sleep(0)
    assert len(os.listdir("/proc/self/fd")) - before == sem.info().waiters == 32
    for task in tasks[::3]:
        task.cancel()
    sem.set(1)
    await asyncio.wait(tasks)
    assert order == [n for n in range(150) if n % 3] and sem.who() == []


@in_loop
async def test_tasks_that_wait_for_one_slot_hold_up_no_others(name):
    sem = ksem.AsyncSemaphore(name, slots=["a", "b"])
    async with sem.hold(slots=["a"]):
        tasks = [asyncio.ensure_future(through(sem.hold(slots=["a"]))) for _ in range(40)]
        await asyncio.sleep(0)
        assert await through(sem.hold(slots=["b"], timeout=0)) == ("b",)
        with pytest.raises(TimeoutError):
            await through(sem.hold(slots=["a"], timeout=0.02))
    assert set(await asyncio.gather(*tasks)) == {("a",)}


def test_tasks_of_a_stopped_loop_hold_up_no_others(name):
    sem, stopped = ksem.AsyncSemaphore(name, 0, order="any"), asyncio.new_event_loop()
    tasks = [stopped.create_task(sem.acquire(permits=2)) for _ in range(40)]
    stopped.run_until_complete(asyncio.sleep(0))
    sem.set(2)
    assert (sem.info().held, sem.info().waiters) == (2, 31)
    sem.set(65)
    assert asyncio.run(through(sem.hold(timeout=0))) == ()
    for task in tasks:
        task.cancel()
    stopped.run_until_complete(asyncio.wait(tasks))
    stopped.close()


@pytest.mark.parametrize("form", ["with", "hold"])
@in_loop
async def test_cancelling_at_any_step_leaves_nothing_held(name, form, no_descriptor_leaks):
    sem, endings = ksem.AsyncSemaphore(name, slots=["a"]), set()

    async def work():
        async with sem if form == "with" else sem.hold():
            await asyncio.sleep(0)

    for release_at in range(3):
        for cancel_at in range(9):
            await sem.acquire()
            task = asyncio.ensure_future(work())
            for step in range(9):
                if step == release_at:
                    sem.release()
                if step == cancel_at:
                    task.cancel()
                await asyncio.sleep(0)
            await asyncio.wait([task])
            endings.add(task.cancelled())
            assert sem.who() == []
    assert endings == {True, False}


@in_loop
async def test_hold_has_options_and_errors(name):
    sem = ksem.AsyncSemaphore(name, slots=["a", "b"])
    await sem.acquire()
    async with sem.hold(note="eval") as grant:
        sem.release()
        assert [(entry.note, entry.slots) for entry in sem.who()] == [("eval", grant.slots)]
        with pytest.raises(TimeoutError):
            await through(sem.hold(2, timeout=0.02))
        with pytest.raises(OSError, match="fewer"):
            await sem.acquire(permits=3)
        waiter = asyncio.ensure_future(sem.acquire(permits=2))
        await loop_until(lambda: sem.info().waiters)
        sem.remove(force=True)
        with pytest.raises(OSError) as caught:
            await waiter
        assert caught.value.errno == errno.EIDRM


@in_loop
async def test_watching(name):
    sem = ksem.AsyncSemaphore(name, 0)
    with ksem.watch(name) as watcher:
        asyncio.get_running_loop().call_later(0.02, sem.set, 3)
        async for event in watcher:
            assert (event.kind, event.permits) == ("set", 3)
            break
