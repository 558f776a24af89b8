"""A thread is the sessions about one place, with the question that they answer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...core.seeded import Seeded
from ...core.text import Turn
from .dialogues import Dialogue
from .inventory import Inventory
from .pools import MOST_SESSIONS, PlacePools, Pools

HEADING_CHARACTERS = 42
"""About how long a session's heading is. It is written only when the order is known."""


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
