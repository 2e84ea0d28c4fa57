# SPDX-License-Identifier: MIT
"""Listing and watching, for which read permission is enough."""

import io
import select
from collections import deque
from typing import Optional

from . import _ksem
from ._base import READ, open_handle
from ._records import (Entry, Event, Info, Slot, unpack_entry, unpack_event, unpack_info,
                       unpack_slots)
from ._settings import in_range


def open_to_read(name: str) -> _ksem.Handle:
    handle = _ksem.Handle.__new__(_ksem.Handle)
    open_handle(handle, name, READ, {})
    return handle


def semaphores() -> list[Info]:
    """List the semaphores that the caller has read permission on, by name."""
    return sorted(map(unpack_info, _ksem.semaphores()), key=lambda info: info.name)


def info(name: str) -> Info:
    """Get a semaphore's settings, state and counters."""
    return unpack_info(open_to_read(name)._info())


def slots(name: str) -> list[Slot]:
    """List a semaphore's slots in their order."""
    return unpack_slots(open_to_read(name)._slots())


def who(name: str) -> list[Entry]:
    """List a semaphore's holders, then its waiters in order, at one instant."""
    return [unpack_entry(record) for record in open_to_read(name)._who()]


class Watcher:
    """Events, oldest first, for a for or async for loop that waits for each. From watch()."""

    def __init__(self, fd: int) -> None:
        self._file = io.FileIO(fd)
        self._events: deque[Event] = deque()

    def fileno(self) -> int:
        """Get a descriptor that becomes readable, once read() has returned None, at an event."""
        return self._file.fileno()

    def close(self) -> None:
        """Stop collecting. A with block does so at its end."""
        self._file.close()

    def read(self) -> Optional[Event]:
        """Take the next event, or return None at once if there is none."""
        if not self._events:
            self._events.extend(map(unpack_event, _ksem.read_events(self.fileno())))
        return self._events.popleft() if self._events else None

    def __enter__(self) -> "Watcher":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> "Watcher":
        return self

    def __next__(self) -> Event:
        poll = select.poll()
        poll.register(self, select.POLLIN)
        while not (event := self.read()):
            poll.poll()
        return event

    def __aiter__(self) -> "Watcher":
        return self

    async def __anext__(self) -> Event:
        import asyncio

        loop, fd = asyncio.get_running_loop(), self.fileno()
        while not (event := self.read()):
            readable = asyncio.Event()
            loop.add_reader(fd, readable.set)
            try:
                await readable.wait()
            finally:
                loop.remove_reader(fd)
        return event


def watch(name: Optional[str] = None, *, buffer: int = 256 << 10) -> Watcher:
    """Start collecting the events of a semaphore, or of all with read permission.

    Events that do not fit the buffer's bytes are counted in one of the kind "lost".
    """
    in_range("buffer", buffer, 4 << 10, 2 << 20)
    handle = () if name is None else (open_to_read(name),)
    return Watcher(_ksem.watch(buffer, *handle))
