"""Sorting the dialogues by the questions that they can answer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from .dialogues import Dialogue

SMALLEST_POOL = 10
"""A kind of place is asked about only if each of its pools has so many dialogues."""
MOST_SESSIONS = 3
"""The most sessions that give numbers for one place."""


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
