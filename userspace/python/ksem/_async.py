# SPDX-License-Identifier: MIT
"""The semaphore for asyncio, on requests whose descriptors the event loop polls."""

import errno
import math
from collections import OrderedDict
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, AsyncContextManager, Iterable, Literal, Optional

from . import _ksem
from ._base import Base, Options, pack_options
from ._errors import fail
from ._settings import Size
from ._text import Label

# Importing asyncio takes longer than all the rest, so those who need it have done so.
if TYPE_CHECKING:
    from asyncio import Event

MOST_REQUESTS = 32


class Backlog:
    """Tasks that want the same. A request takes a descriptor, so only the first ones make one."""

    def __init__(self) -> None:
        self.asking: set["Event"] = set()
        self.behind: OrderedDict["Event", None] = OrderedDict()

    def next_to_ask(self) -> Optional["Event"]:
        return next(iter(self.behind), None) if len(self.asking) < MOST_REQUESTS else None

    def move(self, task: "Event", *, asking: bool) -> None:
        self.behind.pop(task, None)
        if asking:
            self.asking.add(task)
        else:
            self.asking.discard(task)
        if following := self.next_to_ask():
            following.set()


class AsyncHold(_ksem.PolledHold):
    def __init__(self, semaphore: "AsyncSemaphore", permits: int, timeout: Optional[float],
                 *options: object) -> None:
        self._semaphore = semaphore
        priority, _note, *choice, _plain = options
        self._kind = (priority, *choice)

    async def __aenter__(self) -> _ksem.Grant:
        return await self._enter(self)

    async def _enter(self, manager: object) -> _ksem.Grant:
        self._begin(manager)
        try:
            await self._wait()
            return self
        except BaseException:
            self._undo()
            raise

    async def _wait(self) -> None:
        import asyncio

        loop, woken = asyncio.get_running_loop(), asyncio.Event()
        deadline = loop.time() + self._timeout
        # By loop too, since the tasks of a parent process's, or of one cut short, never move on.
        backlogs, key = self._semaphore._backlogs, (loop, *self._kind)
        backlog = backlogs.setdefault(key, Backlog())

        async def pause() -> None:
            delay = deadline - loop.time()
            if delay <= 0:
                fail("acquire", errno.ETIMEDOUT, self._semaphore.name)
            with ExitStack() as timer:
                if delay < math.inf:
                    timer.callback(loop.call_later(delay, woken.set).cancel)
                woken.clear()
                await woken.wait()

        try:
            backlog.behind[woken] = None
            while backlog.next_to_ask() is not woken:
                await pause()
            backlog.move(woken, asking=True)
            fd = self._request()
            if not self._collect():
                try:
                    loop.add_reader(fd, woken.set)
                    while not self._collect():
                        await pause()
                finally:
                    loop.remove_reader(fd)
            self._end_request()
        finally:
            backlog.move(woken, asking=False)
            if not backlog.asking and not backlog.behind:
                del backlogs[key]


class AsyncSemaphore(Base, _ksem.Polled):
    """An asyncio.Semaphore that all processes share by name. It uses no thread.

    A task that is cancelled while it acquires holds nothing. Use an object in one thread.
    """

    @cached_property
    def _backlogs(self) -> dict[tuple[object, ...], Backlog]:
        return {}

    async def acquire(self, *, permits: int = 1) -> Literal[True]:
        """Wait for permits, and take them."""
        await AsyncHold(self, permits, None, *Options(), True)._enter(None)
        return True

    async def __aenter__(self) -> None:
        # A subclass with its own way in also has its own way out when that fails.
        cls = type(self)
        if (cls.acquire, cls.__aenter__) == (AsyncSemaphore.acquire, AsyncSemaphore.__aenter__):
            await AsyncHold(self, 1, None, *Options(), True)._enter(self)
        else:
            await self.acquire()

    def hold(self, permits: int = 1, *, timeout: Optional[float] = None,
             note: Optional[str] = None, priority: int = 0,
             slots: Optional[Iterable[Label]] = None, with_slot: Optional[Label] = None,
             distinct: bool = False,
             need: Optional[Size] = None) -> AsyncContextManager[_ksem.Grant]:
        """As Semaphore.hold(), for an async with block."""
        options = pack_options(note, priority, slots, with_slot, distinct, need)
        return AsyncHold(self, permits, timeout, *options, False)
