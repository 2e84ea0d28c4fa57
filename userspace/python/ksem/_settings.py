# SPDX-License-Identifier: MIT
"""Each setting, once: how a keyword's value is checked and packed, and how Info shows it."""

import grp
import os
import pwd
from itertools import islice
from operator import index
from typing import Any, Callable, Iterable, Mapping, NamedTuple, Optional, Union

from . import _ksem
from ._text import SLOTS_MAX, pack_new_labels, unpack_labels

#: For max_waiters and per_user: no bound.
UNLIMITED = 0xFFFFFFFF
LIMIT_MAX = 1 << 20
DURATION_MAX = 366 * 86400
SIZE_MAX = 1 << 47
DATA_BYTES = 4095
ORDERS = ("fifo", "fair", "any")

#: A whole number, or text such as "20G".
Size = Union[int, str]
#: One for all slots, or one for each.
Sizes = Union[Size, Iterable[Size]]
#: The packed values of the settings that were given, by keyword.
Config = dict[str, Any]
Packer = Callable[[str, Any], Any]


def in_range(keyword: str, value: int, low: int, high: int) -> int:
    try:
        number = index(value)
    except TypeError:
        raise TypeError(f"{keyword} is an integer, not {value!r}") from None
    if not low <= number <= high:
        raise ValueError(f"{keyword} is from {low} to {high}, not {number}")
    return number


def integer(low: int, high: int = LIMIT_MAX) -> Packer:
    return lambda keyword, value: in_range(keyword, value, low, high)


def bound(low: int) -> Packer:
    return lambda keyword, value: (UNLIMITED if value == UNLIMITED
                                   else in_range(keyword, value, low, LIMIT_MAX))


def duration(keyword: str, seconds: float) -> int:
    if isinstance(seconds, (str, bytes)):
        raise TypeError(f"{keyword} is a number of seconds, not {seconds!r}")
    if not 0 <= seconds <= DURATION_MAX:
        raise ValueError(f"{keyword} is from 0 seconds to 366 days, not {seconds}")
    # 0 would lift the setting.
    return max(round(seconds * 10**9), 1) if seconds else 0


def mode(keyword: str, value: int) -> int:
    if isinstance(value, str) or not 0 <= in_range(keyword, value, 0, UNLIMITED) <= 0o777:
        raise ValueError(f"mode is an octal number such as 0o660, not {value!r}")
    return index(value)


def account(find: Callable[[str], int]) -> Packer:
    def pack(keyword: str, value: Union[int, str]) -> int:
        if not isinstance(value, str):
            return in_range(keyword, value, 0, UNLIMITED - 1)
        try:
            return find(value)
        except KeyError:
            raise ValueError(f"no {keyword} is called {value!r}; a number will do too") from None
    return pack


def permanent(keyword: str, value: bool) -> int:
    if not value:
        raise ValueError("a permanent semaphore stays so; remove() it instead")
    return 1


def order(keyword: str, value: str) -> int:
    if value not in ORDERS:
        raise ValueError(f"order is 'fifo', 'fair' or 'any', not {value!r}")
    return ORDERS.index(value)


def rate(keyword: str, value: tuple[int, float]) -> tuple[int, int]:
    if not isinstance(value, (tuple, list)) or len(value) != 2:
        raise TypeError(f"rate is (permits, seconds), such as (10, 60), not {value!r}")
    return in_range("a rate", value[0], 0, LIMIT_MAX), duration("a rate's period", value[1])


def pack_size(keyword: str, value: Size) -> int:
    if not isinstance(value, str):
        return in_range(keyword, value, 1, SIZE_MAX)
    if not (size := _ksem.parse_size(value)):
        raise ValueError(f"{keyword} is from 1 to 128T, as a whole number or such as '20G', "
                         f"not {value!r}")
    return size


def sizes(keyword: str, value: Sizes) -> bytes:
    if isinstance(value, bytes):
        raise TypeError(f"{keyword} is a number, a str or a list of them, not {value!r}")
    each: Sizes = value.split(",") if isinstance(value, str) else value
    listed = list(islice(each, SLOTS_MAX + 1)) if isinstance(each, Iterable) else [each]
    if len(listed) > SLOTS_MAX:
        raise ValueError(f"a semaphore has up to {SLOTS_MAX} slots; give fewer sizes")
    return b",".join(b"%d" % pack_size(keyword, size) for size in listed)


def unpack_numbers(packed: bytes) -> tuple[int, ...]:
    return tuple(map(int, unpack_labels(packed)))


def data(keyword: str, value: str) -> bytes:
    packed = os.fsencode(value)
    if len(packed) > DATA_BYTES or 0 in packed:
        raise ValueError(f"data has up to {DATA_BYTES} bytes, and no NUL")
    return packed


def seconds(nanoseconds: int) -> float:
    return nanoseconds / 1e9


class Setting(NamedTuple):
    pack: Packer
    unpack: Optional[Callable[[Any], Any]] = int  #: None if Info lacks it
    blank: Any = 0  #: what stands in its place when it is not given


# In the order of the KSEM_CONFIG_* flags, which is also that of the extension's tuples.
SETTINGS = {
    "limit": Setting(integer(0)),
    "slots": Setting(lambda _, labels: pack_new_labels(labels), unpack_labels, b""),
    "per_slot": Setting(integer(0)),
    "max_waiters": Setting(integer(0, UNLIMITED)),
    "mode": Setting(mode),
    "owner": Setting(account(lambda name: pwd.getpwnam(name).pw_uid)),
    "group": Setting(account(lambda name: grp.getgrnam(name).gr_gid)),
    "permanent": Setting(permanent, bool),
    "initial": Setting(integer(0), None),
    "order": Setting(order, ORDERS.__getitem__),
    "per_user": Setting(bound(1)),
    "rank": Setting(integer(-2**31, 2**31 - 1)),
    "max_hold": Setting(duration, seconds),
    "grace": Setting(duration, seconds),
    "rate": Setting(rate, lambda pair: (pair[0], seconds(pair[1])) if pair[0] else None, (0, 0)),
    "burst": Setting(integer(1)),
    "inherit": Setting(integer(0, 1), bool),
    "size": Setting(sizes, unpack_numbers, b""),
    "rotate": Setting(integer(0, 1), bool),
    "data": Setting(data, os.fsdecode, b""),
}


def pack_settings(arguments: Mapping[str, Any]) -> Config:
    """Checks and packs those of the arguments that are settings and not None."""
    return {key: setting.pack(key, arguments[key]) for key, setting in SETTINGS.items()
            if arguments.get(key) is not None}


def as_tuple(config: Config) -> tuple[Any, ...]:
    flags = sum(1 << bit for bit, key in enumerate(SETTINGS) if key in config)
    return flags, *(config.get(key, setting.blank) for key, setting in SETTINGS.items())


def unpack_settings(values: tuple[Any, ...]) -> dict[str, Any]:
    return {key: setting.unpack(value) for (key, setting), value in zip(SETTINGS.items(), values)
            if setting.unpack}


def differences(config: Config, existing: Mapping[str, Any]) -> list[str]:
    """Says where a semaphore is not as one that config creates. Only what was given counts."""
    wanted = {key: unpack(config[key]) for key in config if (unpack := SETTINGS[key].unpack)}
    # These two would let more in than the slots or the rate that were given.
    if wanted.get("slots") and existing["slots"]:
        wanted.setdefault("per_slot", 1)
    if wanted.get("rate") and wanted["rate"] == existing["rate"]:
        wanted.setdefault("burst", wanted["rate"][0])
    # Sizes go with their labels, which may come in another order.
    if size := wanted.get("size"):
        labels = wanted.get("slots") or existing["slots"]
        by_label = dict(zip(labels, size * len(labels) if len(size) == 1 else size))
        wanted["size"] = tuple(by_label.get(label) for label in existing["slots"]) or size
    if sorted(wanted.get("slots", ())) == sorted(existing["slots"]):
        wanted.pop("slots", None)

    def show(key: str, value: Any) -> str:
        return oct(value) if key == "mode" else repr(value)

    return [f"{key}={show(key, existing[key])}, not {show(key, value)}"
            for key, value in wanted.items() if value != existing[key]]
