# SPDX-License-Identifier: MIT
"""Named semaphores whose permits return when their holder dies.

    with ksem.Semaphore("gpu").hold(timeout=60, note="eval") as grant:
        train(device=grant.slots[0])

    async with ksem.AsyncSemaphore("api", limit=8):
        ...

Every process on the machine shares one set of names. Durations are in seconds.
"""

from . import _ksem
from ._async import AsyncSemaphore
from ._ksem import Grant, Handover
from ._query import Watcher, info, semaphores, slots, watch, who
from ._records import Drain, Entry, Event, Info, Part, Slot
from ._semaphore import Semaphore
from ._settings import UNLIMITED

__version__: str = _ksem.version
__all__ = ["UNLIMITED", "AsyncSemaphore", "Drain", "Entry", "Event", "Grant", "Handover", "Info",
           "Part", "Semaphore", "Slot", "Watcher", "info", "semaphores", "slots", "watch", "who"]
