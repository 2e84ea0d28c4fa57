# SPDX-License-Identifier: GPL-2.0-only
"""Ctrl-C, and handlers that return. A timer's signal stands for the key, to choose the instant."""

import _thread
import contextlib
import itertools
import signal
import sys
import time

import pytest
from helpers import PATIENCE, in_thread, on_alarm, queued, through, until

import ksem

ROUNDS = 200


def interrupts(action):
    """Runs the action again and again until Ctrl-C, at ever other instants."""
    def interrupt(*_):
        signal.setitimer(signal.ITIMER_REAL, 0)
        raise KeyboardInterrupt

    with on_alarm(interrupt):
        for microseconds in range(1, 7 * ROUNDS, 7):
            with contextlib.suppress(KeyboardInterrupt):
                # As with Python's own locks, one just before a wait is seen only with the next.
                signal.setitimer(signal.ITIMER_REAL, microseconds / 1e6, 0.05)
                while True:
                    action()
            yield


def blocks(name, form):
    sem, async_sem = ksem.Semaphore(name), ksem.AsyncSemaphore(name)

    async def async_block():
        async with async_sem if form == "async with" else async_sem.hold():
            pass

    def block():
        with sem if form == "with" else sem.hold():
            pass

    return async_block if "async" in form else block


# Ctrl-C may come between making a coroutine and awaiting it.
@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize("size", [{"limit": 1}, {"slots": ["a"]}], ids=["cached", "pool"])
@pytest.mark.parametrize("form", ["with", "hold", "async with", "async hold"])
def test_ctrl_c_at_any_instant_leaves_nothing_held(name, form, size):
    import asyncio

    sem, block = ksem.Semaphore(name, **size), blocks(name, form)

    def step():
        with contextlib.suppress(StopIteration):
            block().send(None)

    async def main():
        for _ in interrupts(step if "async" in form else block):
            assert sem.who() == []

    asyncio.run(main())
    assert sem.info().grants > 0


def interrupt_at(instruction, block, action):
    """Runs the action, with Ctrl-C before that instruction of the block. Tells if it came."""
    instructions = itertools.count()

    def trace(frame, event, _):
        frame.f_trace_opcodes = True
        if event == "opcode" and next(instructions) == instruction:
            raise KeyboardInterrupt
        return trace if frame.f_code is block.__code__ else None

    # Since Python 3.12, some frame must ask for instructions before tracing starts.
    sys._getframe().f_trace_opcodes = True
    sys.settrace(trace)
    try:
        action()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(None)
    return False


# Some versions of Python take a signal at instructions where others do not, so try them all.
@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize("form", ["with", "hold", "async with", "async hold"])
def test_ctrl_c_before_each_instruction_gives_back_just_the_blocks_permit(name, form):
    import asyncio

    sem, block = ksem.Semaphore(name, 2), blocks(name, form)

    def step():
        with contextlib.suppress(StopIteration):
            block().send(None)

    async def main():
        for instruction in itertools.count():
            interrupted = interrupt_at(instruction, block, step if "async" in form else block)
            assert sem.info().held == 1
            if not interrupted:
                return

    with sem:
        asyncio.run(main())
    assert sem.info().grants > 5


def test_exit_that_is_called_by_hand_or_dropped_releases_once(name):
    class Careful(ksem.Semaphore):
        def __enter__(self):
            super().__enter__()
            self.release()
            raise KeyError

    sem = ksem.Semaphore(name, 3)
    with sem:
        with pytest.raises(KeyError), Careful(name):
            pass
        with pytest.raises(KeyError), contextlib.ExitStack() as stack:
            stack.enter_context(sem)
            stack.enter_context(sem.hold())
            assert sem.info().held == 3
            raise KeyError
        unused = sem.__exit__
        sem.__enter__()
        del unused
        assert sem.info().held == 2
        sem.__exit__(None, None, None)
        assert sem.info().held == 1


def test_ctrl_c_ends_a_wait(name, no_descriptor_leaks):
    sem = ksem.Semaphore(name, 0)
    for _ in itertools.islice(interrupts(sem.acquire), 100):
        assert sem.who() == []


def test_ctrl_c_that_comes_with_the_grant(name):
    sem = ksem.Semaphore(name, 0)

    def interrupt_and_grant():
        until(lambda: sem.info().waiters)
        _thread.interrupt_main()  # marks the signal as received, and wakes nobody
        sem.set(1)

    with pytest.raises(KeyboardInterrupt):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        in_thread(interrupt_and_grant)
        sem.acquire()
    assert (sem.info().grants, sem.info().held) == (1, 0)


def test_periodic_handler_does_not_send_a_waiter_to_the_back(name):
    sem, order, ticks = ksem.Semaphore(name, 0), [], []

    def queue_behind():
        until(lambda: len(ticks) > 2 and sem.info().waiters)
        seen = len(ticks)
        until(lambda: len(ticks) > seen + 1 and sem.info().waiters)
        later = queued(sem, through, sem.hold(), lambda _: order.append("later"))
        seen = len(ticks)
        until(lambda: len(ticks) > seen + 3)
        sem.set(1)
        later.result(PATIENCE)

    with on_alarm(lambda *_: ticks.append(None)):
        other = in_thread(queue_behind)
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
        through(sem.hold(timeout=PATIENCE), lambda _: order.append("first"))
        other.result(PATIENCE)
    assert order == ["first", "later"]


def test_handlers_do_not_move_the_deadline(name):
    sem = ksem.Semaphore(name, 0)
    with on_alarm(lambda *_: None):
        start = time.monotonic()
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        assert sem.acquire(timeout=0.2) is False
    assert time.monotonic() - start >= 0.2 and sem.who() == []
