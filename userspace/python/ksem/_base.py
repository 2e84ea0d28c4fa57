# SPDX-License-Identifier: MIT
"""What Semaphore and AsyncSemaphore have in common."""

import errno
import os
from typing import Any, Iterable, Literal, NamedTuple, Optional, Union

from . import _ksem
from ._errors import SHARE, fail
from ._records import Entry, Info, Slot, unpack_entry, unpack_info, unpack_slots
from ._settings import (Config, Size, Sizes, as_tuple, differences, in_range, pack_settings,
                        pack_size)
from ._text import Label, check_name, pack_label, pack_labels, pack_note, private_name

# KSEM_OPEN_*
READ, USE, CREATE, EXCL, TEMPORARY, UNOWNED = (1 << bit for bit in range(6))
PRIORITY_MAX = 100
SHARED_MODE, PRIVATE_MODE = 0o622, 0o600

Order = Literal["fifo", "fair", "any"]

# A child has no part in its parent's permits.
os.register_at_fork(after_in_child=_ksem.plain_labels.clear)


def open_handle(handle: _ksem.Handle, name: str, flags: int, config: Config) -> None:
    try:
        _ksem.Handle.__init__(handle, check_name(name), flags, as_tuple(config))
    except OSError as error:
        fail("create" if flags & CREATE else "open", error.errno or 0, name)


class Opening(NamedTuple):
    """What the caller asked for. It is also what a pickle has."""

    name: str
    flags: int
    config: Config
    shared: bool
    default_mode: Optional[int]
    accepted: Optional[int] = None  #: the id of the semaphore that has passed check()

    def check(self, info: Info) -> None:
        """Refuse a semaphore that somebody else created, unless it is what was asked for."""
        if not (self.shared or info.system or info.owner in (0, os.geteuid())):
            raise OSError(errno.EACCES, f"it belongs to user {info.owner}; {SHARE}", self.name)
        if not self.flags & CREATE or info.id == self.accepted:
            return
        differing = differences(self.config, vars(info))
        if info.unowned != bool(self.flags & UNOWNED):
            differing.append(f"unowned={info.unowned}, not {not info.unowned}")
        if not info.permanent and not self.flags & TEMPORARY:
            differing.append("permanent=False, not True")
        if differing:
            raise OSError(errno.EEXIST, f"it exists with {'; '.join(differing)}; give only the "
                          "name to use it as it is, or to set() it", self.name)


class Options(NamedTuple):
    priority: int = 0
    note: Optional[bytes] = None
    wants: Optional[bytes] = None
    with_slot: Optional[bytes] = None
    distinct: bool = False
    need: int = 0


def check_priority(priority: int) -> int:
    return in_range("priority", priority, -PRIORITY_MAX, PRIORITY_MAX)


def pack_options(note: Optional[str], priority: int, slots: Optional[Iterable[Label]],
                 with_slot: Optional[Label], distinct: bool, need: Optional[Size]) -> Options:
    wants = None if slots is None else pack_labels(slots)
    if wants == b"":
        raise ValueError("slots is empty; pass None for any slot")
    return Options(check_priority(priority), pack_note(note), wants,
                   None if with_slot is None else pack_label(with_slot), distinct,
                   0 if need is None else pack_size("need", need))


class Base(_ksem.Handle):
    def __init__(self, name: str, limit: Optional[int] = None, *,
                 slots: Optional[Iterable[Label]] = None, per_slot: Optional[int] = None,
                 shared: bool = False, private: bool = False, unowned: bool = False,
                 initial: Optional[int] = None, permanent: bool = False,
                 exclusive: bool = False, mode: Optional[int] = None,
                 owner: Union[int, str, None] = None, group: Union[int, str, None] = None,
                 order: Optional[Order] = None, per_user: Optional[int] = None,
                 max_waiters: Optional[int] = None, rank: Optional[int] = None,
                 max_hold: Optional[float] = None, grace: Optional[float] = None,
                 rate: Optional[tuple[int, float]] = None, burst: Optional[int] = None,
                 inherit: Optional[bool] = None, size: Optional[Sizes] = None,
                 rotate: Optional[bool] = None, data: Optional[str] = None) -> None:
        """Open the semaphore, or if it is missing and limit or slots is given, create it.

        One that exists with other settings than those given raises FileExistsError, as any
        does with exclusive. Another ordinary user's raises PermissionError without shared,
        which also lets everyone acquire from a new one. With private, the name is this user's
        own. A new one goes when nobody has it open or holds it, unless it is permanent.

        Any process may release an unowned one, whose permits do not return at exit, and which
        starts with initial free. The rate is (permits, seconds). The size is one for all slots or
        a list with one for each, such as ["80G", "24G"]. The data is text that is only stored.
        The other settings are those of ksem(1).
        """
        config = pack_settings({**locals(), "permanent": None})
        flags = USE
        if limit is not None or slots is not None:
            flags |= (CREATE | (EXCL if exclusive else 0) | (0 if permanent else TEMPORARY)
                      | (UNOWNED if unowned else 0))
        elif config or unowned or permanent or exclusive:
            raise ValueError("settings are for creating: give a limit or slots too, or call set()")
        if initial is not None and not unowned:
            raise ValueError("initial needs unowned=True: other permits always have a holder")
        if shared and private:
            raise ValueError("a semaphore is shared or private, not both")
        self.__setstate__(Opening(private_name(name) if private else name, flags, config, shared,
                                  SHARED_MODE if shared else PRIVATE_MODE if private else None))

    def __setstate__(self, opening: Opening) -> None:
        defaults = pack_settings({"mode": opening.default_mode})
        open_handle(self, opening.name, opening.flags, {**defaults, **opening.config})
        self.name = opening.name
        self.created = self._created()
        info = self.info()
        if not self.created:
            opening.check(info)
        self._opening = opening._replace(flags=opening.flags & ~EXCL, accepted=info.id)

    # A spawned process may get the object after its parent has dropped it, and so creates too.
    def __reduce__(self) -> tuple[Any, ...]:
        return unopened, (type(self),), self._opening

    def __repr__(self) -> str:
        return f"<ksem.{type(self).__name__} {self.name!r}>"

    def hand_over(self) -> _ksem.Handover:
        """Give up all that this process holds, to whichever forked child calls adopt() on that.

        The permits stay counted meanwhile. The with blocks and release() calls that would have
        given them back do so in that child, and do nothing in other processes.
        """
        return _ksem.Handover(self)

    def locked(self) -> bool:
        """Tell whether no permit is free, or others wait."""
        info = self.info()
        return not info.free or bool(info.waiters)

    def info(self) -> Info:
        """Get the settings, state and counters."""
        return unpack_info(self._info())

    def slots(self) -> list[Slot]:
        """List the slots in their order, with what is used of each and whether it is drained."""
        return unpack_slots(self._slots())

    def who(self) -> list[Entry]:
        """List the holders, then the waiters in order, at one instant."""
        return [unpack_entry(record) for record in self._who()]

    def set(self, limit: Optional[int] = None, *, slots: Optional[Iterable[Label]] = None,
            per_slot: Optional[int] = None, permanent: Optional[Literal[True]] = None,
            mode: Optional[int] = None, owner: Union[int, str, None] = None,
            group: Union[int, str, None] = None, order: Optional[Order] = None,
            per_user: Optional[int] = None, max_waiters: Optional[int] = None,
            max_hold: Optional[float] = None, grace: Optional[float] = None,
            rate: Optional[tuple[int, float]] = None, burst: Optional[int] = None,
            inherit: Optional[bool] = None, size: Optional[Sizes] = None,
            rotate: Optional[bool] = None, data: Optional[str] = None) -> None:
        """Change the settings that are given, all or none. Nobody is evicted.

        UNLIMITED lifts per_user and max_waiters, 0 max_hold, (0, 0) the rate and [] the sizes.
        """
        self._set(as_tuple(pack_settings(locals())))

    def drain(self, slot: Optional[Label] = None, *, note: Optional[str] = None) -> None:
        """Take the slot with that label, or the whole semaphore, out of service. Holders stay."""
        self._drain(None if slot is None else pack_label(slot), pack_note(note))

    def resume(self, slot: Optional[Label] = None) -> None:
        """Undo drain() with the same label."""
        self._resume(None if slot is None else pack_label(slot))

    def remove(self, *, force: bool = False) -> None:
        """Free the name. With force, also while in use, which ends every wait with an error."""
        self._remove(force)

    def revoke(self, id: int) -> None:
        """End a hold or a wait from who(). A holder is not told, and may go on."""
        self._revoke(id)

    def set_priority(self, id: int, priority: int) -> None:
        """Change the priority of a wait from who()."""
        self._set_priority(id, check_priority(priority))


def unopened(cls: type[Base]) -> Base:
    return cls.__new__(cls)
