# SPDX-License-Identifier: MIT
"""Keyword arguments as a struct ksem_config."""

import grp
import pwd
from operator import index
from typing import Any, Mapping, Union

from ._text import pack_labels

#: For max_waiters and per_user: no bound.
UNLIMITED = 0xFFFFFFFF
LIMIT_MAX = 1 << 20
DURATION_MAX = 366 * 86400
ORDERS = ("fifo", "fair", "any")

# By the bit of their KSEM_CONFIG_* flag.
KEYWORDS = ("limit", "slots", "per_slot", "max_waiters", "mode", "owner", "group", "permanent",
            "initial", "order", "per_user", "rank", "max_hold", "grace", "rate", "burst", "inherit")

Config = tuple[Union[int, bytes], ...]


def in_range(keyword: str, value: int, low: int, high: int) -> int:
    if not low <= index(value) <= high:
        raise ValueError(f"{keyword} is from {low} to {high}, not {value}")
    return value


def nanoseconds(keyword: str, seconds: float) -> int:
    if not 0 <= seconds <= DURATION_MAX:
        raise ValueError(f"{keyword} is from 0 seconds to 366 days, not {seconds}")
    return round(seconds * 1e9)


def account(keyword: str, value: Union[int, str]) -> int:
    if not isinstance(value, str):
        return in_range(keyword, value, 0, UNLIMITED - 1)
    try:
        return pwd.getpwnam(value).pw_uid if keyword == "owner" else grp.getgrnam(value).gr_gid
    except KeyError:
        raise ValueError(f"no {keyword} is called {value!r}; a number will do too") from None


def pack_config(arguments: Mapping[str, Any]) -> Config:
    """Packs those of the arguments that are settings and not None."""
    given = {key: arguments[key] for key in KEYWORDS if arguments.get(key) is not None}
    rate, period = given.get("rate") or (0, 0)
    order = given.get("order", "fifo")
    if order not in ORDERS:
        raise ValueError(f"order is 'fifo', 'fair' or 'any', not {order!r}")

    def number(keyword: str, low: int = 0, high: int = LIMIT_MAX) -> int:
        return in_range(keyword, given.get(keyword, 0), low, high)

    return (
        sum(1 << KEYWORDS.index(key) for key in given),
        number("limit"),
        pack_labels(given.get("slots", ())),
        number("per_slot"),
        number("max_waiters", high=UNLIMITED),
        number("initial"),
        number("mode", high=0o777),
        account("owner", given.get("owner", 0)),
        account("group", given.get("group", 0)),
        ORDERS.index(order),
        number("per_user", high=UNLIMITED),
        number("rank", -2**31, 2**31 - 1),
        bool(given.get("inherit")),
        nanoseconds("max_hold", given.get("max_hold", 0)),
        nanoseconds("grace", given.get("grace", 0)),
        nanoseconds("a rate's period", period),
        in_range("a rate", rate, 0, LIMIT_MAX),
        number("burst"),
    )
