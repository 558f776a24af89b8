"""Spreading an episode's questions over the distance bands."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import TypeVar

from ...core.episodes import CHARACTERS_PER_TOKEN
from ...core.seeded import Seeded

T = TypeVar("T")

EPISODES = 30
EDGES = (4000, 8000, 16_000, 32_000, 64_000)
"""Those of the suite's window. The last band ends at the start of the episode."""
QUESTIONS = (2, 2, 3, 4, 4, 5)
"""In each band. The near bands are short, so with more a system would gain by keeping only them."""


def band_of(characters: int) -> int:
    return bisect_left(EDGES, characters // CHARACTERS_PER_TOKEN)


def spread(bands: Mapping[T, int], random: Seeded) -> list[T] | None:
    """Each band's share of some places, in a random order. None if a band has none."""
    members: Sequence[list[T]] = [
        [p for p in bands if bands[p] == n] for n in range(len(QUESTIONS))
    ]
    if not all(members):
        return None
    drawn = (random.sample(each, count) for each, count in zip(members, QUESTIONS, strict=True))
    return random.shuffled(place for places in drawn for place in places)
