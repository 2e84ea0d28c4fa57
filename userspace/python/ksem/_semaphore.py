# SPDX-License-Identifier: MIT
"""The semaphore for threads and processes."""

from typing import ContextManager, Iterable, Optional

from . import _ksem
from ._base import Base, pack_options
from ._settings import Size
from ._text import Label


class Semaphore(Base, _ksem.Blocking):
    """A threading.Semaphore that all processes share by name.

    Permits belong to the process: any of its threads may release them, and they return when it
    exits. The attribute created tells whether this object made the semaphore.
    """

    def hold(self, permits: int = 1, *, timeout: Optional[float] = None,
             note: Optional[str] = None, priority: int = 0,
             slots: Optional[Iterable[Label]] = None, with_slot: Optional[Label] = None,
             distinct: bool = False, need: Optional[Size] = None) -> ContextManager[_ksem.Grant]:
        """Hold permits for a with block, which gets their Grant and gives back just those.

        Entering waits, and raises TimeoutError after timeout. The note is listed with the
        request. In a pool, only the slots with the labels in slots will do, with_slot must be
        among those granted, and with distinct each permit is on another. If the slots have
        sizes, each permit is for that need of a slot, such as "20G", or with none for all of it.
        """
        options = pack_options(note, priority, slots, with_slot, distinct, need)
        return _ksem.Hold(self, permits, timeout, *options, False)
