"""The new names, phone numbers, addresses, fares and dates of one episode."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, timedelta
from math import isqrt

from ...core.seeded import Seeded
from .slots import Blank

FIRST_WORDS = """Amber Ashen Azure Bright Bronze Cedar Cobalt Copper Coral Crimson Crystal Dusky
Emerald Frosty Gentle Gilded Golden Granite Hazel Hidden Indigo Iron Ivory Jade Juniper Little Lone
Lucky Maple Marble Merry Misty Mossy Noble Olive Painted Pearl Quiet Royal Ruby Rustic Scarlet
Silver Sleepy Sunny Velvet Wild Willow""".split()  # noqa: SIM905
SECOND_WORDS = """Acorn Anchor Arrow Badger Beacon Bell Bison Bridge Brook Canyon Clover Comet
Compass Crane Crown Dove Falcon Feather Fern Finch Fox Gate Harbor Hare Heron Lantern Lark Lily
Lotus Meadow Mill Moon Orchard Otter Owl Pebble Raven Robin Sparrow Stag Swan Thistle Tiger Tower
Tulip Valley Whale Wren""".split()  # noqa: SIM905
STREETS = """Ashby Barlow Calder Dalton Ellery Fenwick Garrick Halden Irving Jarvis Kendal Linden
Marlow Norwood Oakham Prescott Quincy Radley Selby Thornton Upton Vernon Whitby
Yardley""".split()  # noqa: SIM905
STREET_KINDS = ("Avenue", "Lane", "Road", "Street")
MONTHS = """January February March April May June July August September October November
December""".split()  # noqa: SIM905
TOKENS_FOR_EACH_NAME = 100
"""An episode has about one possible name for so many tokens, so that many names share a word."""
LATEST_DATE = date(2025, 12, 31)
LONGEST_GAP_DAYS = 3


class Inventory:
    """Draws values, and never the same one twice."""

    def __init__(self, tokens: int, random: Seeded) -> None:
        self._random = random
        self._drawn: set[str] = set()
        words = isqrt(tokens // TOKENS_FOR_EACH_NAME)
        self._first_words = random.sample(FIRST_WORDS, words)
        self._second_words = random.sample(SECOND_WORDS, words)

    def draw(self, blank: Blank) -> str:
        while (value := self._any_value(blank)) in self._drawn:
            pass
        self._drawn.add(value)
        return value

    def _any_value(self, blank: Blank) -> str:
        between, choice = self._random.between, self._random.choice
        if blank.role == "name":
            return f"{choice(self._first_words)} {choice(self._second_words)} {blank.place_kind}"
        if blank.role == "address":
            return f"{between(100, 999)} {choice(STREETS)} {choice(STREET_KINDS)}"
        if blank.role == "phone":  # North America keeps 555-0100 to 555-0199 for fiction.
            return f"{between(200, 999)}-555-01{between(0, 99):02}"
        return f"${between(6, 59)}.{between(1, 99):02}"  # Its cents set it apart from any count.


def session_times(count: int, random: Seeded) -> Iterator[tuple[str, str]]:
    """Yields a time of day and a date for each session. Each has a later date than the last."""
    day = LATEST_DATE - timedelta(LONGEST_GAP_DAYS * count + random.between(0, 3650))
    for _ in range(count):
        day += timedelta(random.between(1, LONGEST_GAP_DAYS))
        hour, minute = random.between(7, 22), random.between(0, 59)
        clock = f"{(hour - 1) % 12 + 1}:{minute:02} {'am' if hour < 12 else 'pm'}"
        yield clock, f"{day.day} {MONTHS[day.month - 1]} {day.year}"
