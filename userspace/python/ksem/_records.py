# SPDX-License-Identifier: MIT
"""What listing and watching return. Later versions may add attributes."""

import os
import struct
from dataclasses import dataclass
from typing import Any, NamedTuple, Optional

from ._settings import unpack_numbers, unpack_settings
from ._text import unpack_labels

# The bits of KSEM_KIND_* and KSEM_WHO_*, and the values of KSEM_EVENT_*.
UNOWNED, GATED, REMOVED, SYSTEM, DRAINED = (1 << bit for bit in (1, 2, 3, 5, 7))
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
    size: tuple[int, ...]  #: of each slot; empty without sizes
    rotate: bool
    data: str
    drained: bool  #: all of it is out of service


class Drain(NamedTuple):
    """Who took a slot out of service, when and why."""

    uid: int
    time: float  #: as from time.time()
    note: str


@dataclass(frozen=True)
class Slot:
    """One device of a pool."""

    label: str
    permits: int  #: granted on it
    size: Optional[int]  #: None without sizes, as are the next two
    used: Optional[int]  #: above the size after a shrink
    free: Optional[int]  #: 0 while it is drained
    drain: Optional[Drain]  #: its own, or else the whole semaphore's


class Part(NamedTuple):
    """What an event did to a slot that has a size."""

    amount: int  #: granted or returned
    used: int  #: just after the event
    size: int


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
    slot_needs: tuple[int, ...]  #: the part that it has of each of its slots, or 0 for all of it
    need: Optional[int]  #: the part that a waiter asks for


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
    need: Optional[int]  #: the part that a waiter asks for
    parts: tuple[Part, ...]  #: with sizes, one for each of slots


def unpack_info(record: tuple[Any, ...]) -> Info:
    ((name, id, kind), settings, (held, free, holders, waiters),
     (grants, timeouts, refusals, expiries, wait_total, wait_max)) = record
    return Info(name=name, id=id, unowned=bool(kind & UNOWNED), gated=bool(kind & GATED),
                removed=bool(kind & REMOVED), system=bool(kind & SYSTEM), held=held, free=free,
                holders=holders, waiters=waiters, grants=grants, timeouts=timeouts,
                refusals=refusals, expiries=expiries, wait_total=wait_total / 1e9,
                wait_max=wait_max / 1e9, drained=bool(kind & DRAINED), **unpack_settings(settings))


def unpack_slots(records: list[tuple[Any, ...]]) -> list[Slot]:
    slots: list[Slot] = []
    for label, note, drained, permits, uid, since, size, used in records:
        drain = Drain(uid, since / 1e9, os.fsdecode(note)) if drained & 1 else None
        # The first record is for the whole semaphore.
        drain = drain or (slots[0].drain if slots else None)
        free = 0 if drain else max(size - used, 0)
        slots.append(Slot(os.fsdecode(label), permits, size or None, used if size else None,
                          free if size else None, drain))
    return slots[1:]


def unpack_entry(record: tuple[Any, ...]) -> Entry:
    (id, age, flags, permits, pid, uid, command, note, slots, slot_permits, wants, with_slot,
     priority, expires, supervisor, slot_needs, need) = record
    return Entry(id, bool(flags & WAITING), age / 1e9, permits, pid or None, uid,
                 os.fsdecode(command), os.fsdecode(note), unpack_labels(slots or wants),
                 unpack_numbers(slot_permits), os.fsdecode(with_slot) or None,
                 bool(flags & DISTINCT), priority, expires / 1e9 if flags & MAX_HOLD else None,
                 bool(flags & GATE), bool(flags & DRIVER), bool(flags & RELEASED),
                 bool(flags & STOPPED), bool(flags & JOBSERVER), supervisor or None,
                 unpack_numbers(slot_needs), need or None)


def unpack_event(record: tuple[Any, ...]) -> Event:
    (kind, flags, time, id, duration, lost, permits, held, waiters, pid, uid, name, command, note,
     slots, need, parts) = record
    return Event(EVENTS.get(kind, str(kind)), name, time / 1e9, id, bool(flags & WAITING),
                 duration / 1e9, permits, held, waiters, pid or None, uid, os.fsdecode(command),
                 os.fsdecode(note), unpack_labels(slots), lost, need or None,
                 tuple(map(Part._make, struct.iter_unpack("3Q", parts))))
