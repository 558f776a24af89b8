"""A thread is the sessions about one place, with their new values and the question on them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from math import isqrt

from ...core.episodes import Turn
from ...core.seeded import Seeded
from .dialogues import Blank, Dialogue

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


SMALLEST_POOL = 10
"""A kind of place is asked about only if each of its pools has so many dialogues."""
MOST_SESSIONS = 3
"""The most sessions that give numbers for one place."""
HEADING_CHARACTERS = 42
"""About how long a session's heading is. It is written only when the order is known."""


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


@dataclass
class PlacePools:
    """The dialogues that name exactly one place, of one kind. A dialogue may be in several."""

    with_phone: list[Dialogue] = field(default_factory=list)
    without_phone: list[Dialogue] = field(default_factory=list)
    with_address: list[Dialogue] = field(default_factory=list)
    without_dates: list[Dialogue] = field(default_factory=list)
    with_phone_by_city: dict[str, list[Dialogue]] = field(default_factory=dict)

    @property
    def smallest(self) -> int:
        pools = self.with_phone, self.without_phone, self.with_address, self.without_dates
        return min(map(len, pools))

    def add(self, dialogue: Dialogue) -> None:
        [name] = dialogue.blanks("name")
        [service] = dialogue.services[name]

        def gives_one(role: str) -> bool:
            blanks = dialogue.blanks(role)
            return len(blanks) == 1 and service in dialogue.services[blanks[0]]

        if gives_one("phone"):
            self.with_phone.append(dialogue)
            if len(cities := dialogue.cities[service]) == 1:
                self.with_phone_by_city.setdefault(min(cities), []).append(dialogue)
        if not dialogue.blanks("phone"):
            self.without_phone.append(dialogue)
        if gives_one("address"):
            self.with_address.append(dialogue)
        if not dialogue.has_dates:
            self.without_dates.append(dialogue)


@dataclass(frozen=True)
class Pools:
    everything: list[Dialogue]
    rides: list[Dialogue]
    """The dialogues that book one cab, give its fare, and mention no other place."""
    places: dict[str, PlacePools]
    """For each kind of place that may be asked about, its dialogues."""

    @classmethod
    def of(cls, dialogues: Iterable[Dialogue]) -> Pools:
        everything = list(dialogues)
        rides = [d for d in everything if sorted(b.role for b in d.services) == ["address", "fare"]]
        places: dict[str, PlacePools] = defaultdict(PlacePools)
        for dialogue in everything:
            if len(names := dialogue.blanks("name")) == 1:
                places[names[0].place_kind].add(dialogue)
        common = {kind: p for kind, p in places.items() if p.smallest >= SMALLEST_POOL}
        return cls(everything, rides, dict(sorted(common.items())))


@dataclass(frozen=True, eq=False)
class Thread:
    sessions: tuple[tuple[Turn, ...], ...]
    category: str | None = None
    """The kind of question that it answers. Filler has none."""
    place: str = ""
    answers: tuple[str, ...] = ()
    """A `when` thread has none, since its session has no date yet."""
    address: str | None = None
    """In a `link` thread, this is all that joins the fare to the place."""

    @property
    def characters(self) -> int:
        said = sum(len(str(turn)) + 1 for turns in self.sessions for turn in turns)
        return said + HEADING_CHARACTERS * len(self.sessions)


class Weaver:
    """Makes the threads of one episode. It repeats a dialogue only once its pool is used up."""

    def __init__(self, pools: Pools, tokens: int, random: Seeded) -> None:
        self._pools, self._random = pools, random
        self._inventory = Inventory(tokens, random)
        self._uses: Counter[Dialogue] = Counter()

    def thread(self, category: str, pools: PlacePools) -> Thread:
        if category in ("latest", "every"):
            return self._with_changing_number(category, pools)
        if category == "link":
            visit, place = self._session(self._least_used(pools.with_address)[0])
            cab = self._least_used(self._pools.rides)[0]
            ride, given = self._session(cab, address=place["address"])
            return Thread(
                (visit, ride), category, place["name"], (given["fare"],), place["address"]
            )
        pool = {
            "lookup": pools.with_phone,
            "when": pools.without_dates,
            "unknown": pools.without_phone,
        }[category]
        visit, place = self._session(self._least_used(pool)[0])
        answers = (place["phone"],) if category == "lookup" else ()
        return Thread((visit,), category, place["name"], answers)

    def filler(self) -> Iterator[Thread]:
        """Yields dialogues of any kind without end, each with values of its own."""
        while True:
            for dialogue in self._least_used(self._pools.everything):
                yield Thread((self._session(dialogue)[0],))

    def _with_changing_number(self, category: str, pools: PlacePools) -> Thread:
        """The place keeps its name, its city and its address. Each session gives another number."""
        count = self._random.between(2, MOST_SESSIONS)
        cities = [each for each in pools.with_phone_by_city.values() if len(each) >= count]
        choices = [self._least_used(each)[:count] for each in self._random.shuffled(cities)]
        sessions, numbers, place = [], [], {}
        for dialogue in min(choices, key=lambda chosen: sum(self._uses[each] for each in chosen)):
            turns, given = self._session(dialogue, **place)
            sessions.append(turns)
            numbers.append(given.pop("phone"))
            place |= given
        answers = numbers if category == "every" else numbers[-1:]
        return Thread(tuple(sessions), category, place["name"], tuple(answers))

    def _least_used(self, pool: Sequence[Dialogue]) -> list[Dialogue]:
        """The pool in a random order, with the dialogues that were used least in front."""
        return sorted(self._random.shuffled(pool), key=self._uses.__getitem__)

    def _session(self, dialogue: Dialogue, **kept: str) -> tuple[tuple[Turn, ...], dict[str, str]]:
        """Fill in a dialogue, and return its turns with the value of each role that it has once.

        Such a role takes its value from `kept` if it is there.
        """
        self._uses[dialogue] += 1
        values, by_role = {}, {}
        for blank in dialogue.services:
            if len(dialogue.blanks(blank.role)) == 1:
                values[blank] = kept.get(blank.role) or self._inventory.draw(blank)
                by_role[blank.role] = values[blank]
            else:
                values[blank] = self._inventory.draw(blank)
        return dialogue.filled(values), by_role
