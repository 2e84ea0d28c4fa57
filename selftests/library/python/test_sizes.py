# SPDX-License-Identifier: GPL-2.0-only
"""Sizes, needs, drains and rotation."""

import asyncio
import os
import time

import pytest
from helpers import PATIENCE, queued, through

import ksem

G = 1 << 30


@pytest.fixture
def cards(name):
    return ksem.Semaphore(name, slots=range(4), size=["80G", "80gb", 24 * G, "24GiB"])


def test_a_block_gives_back_its_own_part(cards):
    with cards.hold(need="4G"):
        with cards.hold(need=18 * G) as large:
            assert (large.slots, large.amount, large.fraction) == (("2",), 18 * G, 0.75)
            assert cards.who()[0].slot_needs == (4 * G, 18 * G)
            with cards.hold() as whole:
                assert (whole.slots, whole.amount, whole.fraction) == (("3",), 24 * G, 1)
        assert ksem.slots(cards.name)[2] == ksem.Slot("2", 1, 24 * G, 4 * G, 20 * G, None)


def test_waiters_and_events_have_their_amounts(cards):
    with ksem.watch(cards.name) as events, cards.hold(2, need="50G"):
        future = queued(cards, through, cards.hold(need="40G"))
        assert cards.who()[1].need == 40 * G
        assert next(events).parts == (ksem.Part(50 * G, 50 * G, 80 * G),) * 2
        assert next(events).need == 40 * G
    assert future.result(PATIENCE) in [("0",), ("1",)]


def test_asyncio_takes_parts(cards):
    async def main():
        async with ksem.AsyncSemaphore(cards.name).hold(need="40G") as grant:
            return grant.slots, grant.fraction

    assert asyncio.run(main()) == (("0",), 0.5)


def test_sizes_go_with_their_labels(cards):
    ksem.Semaphore(cards.name, slots=[3, 2, 1, 0], size="24G,24G,80G,80G")
    with pytest.raises(FileExistsError, match="size="):
        ksem.Semaphore(cards.name, slots=[3, 2, 1, 0], size="80G,80G,24G,24G")
    cards.set(size="288G", data="text")
    ksem.Semaphore(cards.name, slots=range(4), size="288G")
    assert (cards.info().size, cards.info().data) == ((288 * G,) * 4, "text")
    cards.set(size=[])
    assert through(cards.hold(), lambda grant: grant.amount) is None


@pytest.mark.parametrize("error, words, call", [
    (ValueError, "such as '20G'", lambda sem: sem.set(size="20 gigs")),
    (ValueError, "size is from 1", lambda sem: sem.set(size=0)),
    (OSError, "do not go together", lambda sem: sem.set(size=[1, 2])),
    (TypeError, "integer", lambda sem: sem.hold(need=0.5)),
    (OSError, "large enough", lambda sem: through(sem.hold(need="81G"))),
    (OSError, "no such slot", lambda sem: sem.drain(9)),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_input_changes_nothing(cards, error, words, call):
    before = cards.slots()
    with pytest.raises(error, match=words):
        call(cards)
    assert cards.slots() == before


def test_draining_and_rotation(name):
    sem = ksem.Semaphore(name, slots=["a", "b", "c"], rotate=True)
    sem.drain("b", note="dead")
    assert sem.slots()[1].drain == (os.getuid(), pytest.approx(time.time(), abs=PATIENCE), "dead")
    assert [through(sem.hold())[0] for _ in range(3)] == ["a", "c", "a"]
    sem.resume("b")
    sem.drain()
    assert sem.info().drained and all(slot.drain for slot in sem.slots())
    assert not sem.acquire(False)
    sem.resume()
    assert through(sem.hold()) == ("b",)
