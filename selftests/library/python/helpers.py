# SPDX-License-Identifier: GPL-2.0-only
import asyncio
import contextlib
import signal
import threading
import time
from concurrent.futures import Future

PATIENCE = 60


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


async def loop_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        await asyncio.sleep(0.002)


def in_thread(function, *args, **keywords):
    future = Future()

    def run():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
        try:
            future.set_result(function(*args, **keywords))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def queued(sem, function, *args, **keywords):
    """Returns once the call waits in the queue."""
    before = sem.info().waiters
    future = in_thread(function, *args, **keywords)
    until(lambda: future.done() or sem.info().waiters > before)
    return future


def through(hold, record=lambda grant: grant.slots):
    with hold as grant:
        return record(grant)


@contextlib.contextmanager
def on_alarm(handler):
    old = signal.signal(signal.SIGALRM, handler)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, old)
