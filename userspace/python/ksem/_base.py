# SPDX-License-Identifier: MIT
"""What Semaphore and AsyncSemaphore have in common."""

import os
from typing import Any, Iterable, Literal, NamedTuple, Optional, Union

from . import _ksem
from ._errors import fail
from ._records import Entry, Info, unpack_entry, unpack_info
from ._settings import Config, in_range, pack_config
from ._text import check_name, pack_label, pack_labels, pack_note

# KSEM_OPEN_*
LOOK, USE, CREATE, EXCL, TEMPORARY, UNOWNED = (1 << bit for bit in range(6))
PRIORITY_MAX = 100

Order = Literal["fifo", "fair", "any"]

# A child has no part in its parent's permits.
os.register_at_fork(after_in_child=_ksem.plain_labels.clear)


def open_handle(handle: _ksem.Handle, name: str, flags: int, config: Config) -> None:
    try:
        _ksem.Handle.__init__(handle, check_name(name), flags, config)
    except OSError as error:
        fail("create" if flags & CREATE else "open", error.errno or 0, name)


class Options(NamedTuple):
    priority: int = 0
    note: Optional[bytes] = None
    wants: Optional[bytes] = None
    with_slot: Optional[bytes] = None
    distinct: bool = False


def pack_options(note: Optional[str], priority: int, slots: Optional[Iterable[str]],
                 with_slot: Optional[str], distinct: bool) -> Options:
    wants = None if slots is None else pack_labels(slots)
    if wants == b"":
        raise ValueError("slots is empty; pass None for any label")
    return Options(in_range("priority", priority, -PRIORITY_MAX, PRIORITY_MAX), pack_note(note),
                   wants, None if with_slot is None else pack_label(with_slot), distinct)


class Base(_ksem.Handle):
    def __init__(self, name: str, limit: Optional[int] = None, *,
                 slots: Optional[Iterable[str]] = None, per_slot: Optional[int] = None,
                 unowned: bool = False, initial: Optional[int] = None, permanent: bool = False,
                 exclusive: bool = False, mode: Optional[int] = None,
                 owner: Union[int, str, None] = None, group: Union[int, str, None] = None,
                 order: Optional[Order] = None, per_user: Optional[int] = None,
                 max_waiters: Optional[int] = None, rank: Optional[int] = None,
                 max_hold: Optional[float] = None, grace: Optional[float] = None,
                 rate: Optional[tuple[int, float]] = None, burst: Optional[int] = None,
                 inherit: Optional[bool] = None) -> None:
        """Open the semaphore, or if it is missing and limit or slots is given, create it.

        One that exists is left as it is; with exclusive, it is an error. A new one goes when
        nobody has it open or holds it, unless it is permanent. Any process may release an
        unowned one, whose permits do not return at exit, and which starts with initial free.
        The rate is (permits, seconds). The other settings are those of ksem(1).
        """
        config = pack_config({**locals(), "permanent": None})
        flags = USE
        if limit is not None or slots is not None:
            flags |= (CREATE | (EXCL if exclusive else 0) | (0 if permanent else TEMPORARY)
                      | (UNOWNED if unowned else 0))
        elif config[0] or unowned or permanent or exclusive:
            raise ValueError("settings are for creating: give a limit or slots too, or call set()")
        if initial is not None and not unowned:
            raise ValueError("initial needs unowned=True: other permits always have a holder")
        self.__setstate__((name, flags, config))

    def __setstate__(self, state: tuple[str, int, Config]) -> None:
        name, flags, config = state
        open_handle(self, name, flags, config)
        self._state = (name, flags & ~EXCL, config)
        self.name = name
        self.created = self._created()

    # A spawned process may get the object after its parent has dropped it, and so creates too.
    def __reduce__(self) -> tuple[Any, ...]:
        return unopened, (type(self),), self._state

    def __repr__(self) -> str:
        return f"<ksem.{type(self).__name__} {self.name!r}>"

    def locked(self) -> bool:
        """Tell whether no permit is free, or others wait."""
        info = self.info()
        return not info.free or bool(info.waiters)

    def info(self) -> Info:
        """Get the settings, state and counters."""
        return unpack_info(self._info())

    def who(self) -> list[Entry]:
        """List the holders, then the waiters in order, at one instant."""
        return [unpack_entry(record) for record in self._who()]

    def set(self, limit: Optional[int] = None, *, slots: Optional[Iterable[str]] = None,
            per_slot: Optional[int] = None, permanent: Optional[Literal[True]] = None,
            mode: Optional[int] = None, owner: Union[int, str, None] = None,
            group: Union[int, str, None] = None, order: Optional[Order] = None,
            per_user: Optional[int] = None, max_waiters: Optional[int] = None,
            max_hold: Optional[float] = None, grace: Optional[float] = None,
            rate: Optional[tuple[int, float]] = None, burst: Optional[int] = None,
            inherit: Optional[bool] = None) -> None:
        """Change the settings that are given, all or none. Nobody is evicted.

        UNLIMITED lifts per_user and max_waiters, 0 lifts max_hold, and (0, 0) the rate.
        """
        if permanent not in (None, True):
            raise ValueError("a permanent semaphore stays so; remove() it instead")
        self._set(pack_config(locals()))

    def remove(self, *, force: bool = False) -> None:
        """Free the name. With force, also while in use, which ends every wait with an error."""
        self._remove(force)

    def revoke(self, id: int) -> None:
        """End a hold or a wait from who(). A holder is not told, and may go on."""
        self._revoke(id)

    def set_priority(self, id: int, priority: int) -> None:
        """Change the priority of a wait from who()."""
        self._set_priority(id, in_range("priority", priority, -PRIORITY_MAX, PRIORITY_MAX))


def unopened(cls: type[Base]) -> Base:
    return cls.__new__(cls)
