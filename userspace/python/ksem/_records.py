# SPDX-License-Identifier: MIT
"""What listing and watching return. Later versions may add attributes."""

import os
from dataclasses import dataclass
from typing import Any, Optional

from ._settings import unpack_settings
from ._text import unpack_labels

# The bits of KSEM_KIND_* and KSEM_WHO_*, and the values of KSEM_EVENT_*.
UNOWNED, GATED, REMOVED, SYSTEM = (1 << bit for bit in (1, 2, 3, 5))
WAITING, POLLED, GATE, DRIVER, RELEASED, STOPPED, DISTINCT, MAX_HOLD = (1 << n for n in range(8))
JOBSERVER = 1 << 8
EVENTS = dict(enumerate(("wait", "grant", "release", "exit", "timeout", "cancel", "revoke",
                         "expire", "set", "remove", "lost"), 1))


@dataclass(frozen=True)
class Info:
    """A semaphore's settings, state and counters at one instant. The settings are set()'s."""

    name: str
    id: int  #: differs for a name that was removed and created again
    permanent: bool
    unowned: bool
    gated: bool
    removed: bool
    mode: int
    owner: int
    group: int
    rank: int
    slots: tuple[str, ...]
    per_slot: int
    limit: int
    held: int  #: above the limit after a shrink
    free: int
    holders: int
    waiters: int
    max_waiters: int
    order: str
    per_user: int
    max_hold: float
    grace: float
    rate: Optional[tuple[int, float]]
    burst: int
    inherit: bool
    grants: int
    timeouts: int
    refusals: int
    expiries: int
    wait_total: float  #: of all waits that have ended
    wait_max: float
    system: bool  #: set up by an administrator or a driver


@dataclass(frozen=True)
class Entry:
    """A hold, or a request that waits."""

    id: int  #: for revoke() and set_priority()
    waiting: bool
    age: float  #: how long it has held or waited
    permits: int
    pid: Optional[int]  #: None if the process is out of sight or gone, or for a driver
    uid: int
    command: str
    note: str
    slots: tuple[str, ...]  #: the labels of the slots held, or of those that a waiter would take
    slot_permits: tuple[int, ...]
    with_slot: Optional[str]
    distinct: bool
    priority: int
    expires: Optional[float]  #: the time left under max_hold
    gate: bool  #: asked for by opening a device
    driver: bool
    released: bool  #: still counted, for an open device, a job or a Handover
    stopped: bool
    jobserver: bool  #: a build tool's tokens, or its request for one
    supervisor: Optional[int]  #: the process that watches its job, as under ksem run


@dataclass(frozen=True)
class Event:
    """Something that happened to a semaphore. ksem(1) describes the kinds."""

    kind: str
    name: str
    time: float  #: as from time.time()
    id: int
    waiting: bool  #: the permits were only asked for
    duration: float  #: how long it had waited or held
    permits: int
    held: int  #: the semaphore's, just after the event
    waiters: int
    pid: Optional[int]
    uid: int
    command: str
    note: str
    slots: tuple[str, ...]
    lost: int  #: for the kind "lost", how many events did not fit the buffer


def unpack_info(record: tuple[Any, ...]) -> Info:
    ((name, id, kind), settings, (held, free, holders, waiters),
     (grants, timeouts, refusals, expiries, wait_total, wait_max)) = record
    return Info(name=name, id=id, unowned=bool(kind & UNOWNED), gated=bool(kind & GATED),
                removed=bool(kind & REMOVED), system=bool(kind & SYSTEM), held=held, free=free,
                holders=holders, waiters=waiters, grants=grants, timeouts=timeouts,
                refusals=refusals, expiries=expiries, wait_total=wait_total / 1e9,
                wait_max=wait_max / 1e9, **unpack_settings(settings))


def unpack_entry(record: tuple[Any, ...]) -> Entry:
    (id, age, flags, permits, pid, uid, command, note, slots, slot_permits, wants, with_slot,
     priority, expires, supervisor) = record
    return Entry(id, bool(flags & WAITING), age / 1e9, permits, pid or None, uid,
                 os.fsdecode(command), os.fsdecode(note), unpack_labels(slots or wants),
                 tuple(map(int, unpack_labels(slot_permits))), os.fsdecode(with_slot) or None,
                 bool(flags & DISTINCT), priority, expires / 1e9 if flags & MAX_HOLD else None,
                 bool(flags & GATE), bool(flags & DRIVER), bool(flags & RELEASED),
                 bool(flags & STOPPED), bool(flags & JOBSERVER), supervisor or None)


def unpack_event(record: tuple[Any, ...]) -> Event:
    (kind, flags, time, id, duration, lost, permits, held, waiters, pid, uid, name, command, note,
     slots) = record
    return Event(EVENTS.get(kind, str(kind)), name, time / 1e9, id, bool(flags & WAITING),
                 duration / 1e9, permits, held, waiters, pid or None, uid, os.fsdecode(command),
                 os.fsdecode(note), unpack_labels(slots), lost)
