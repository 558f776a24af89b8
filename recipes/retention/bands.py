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
"""The edges of the suite's distance bands. The last band ends at the start of the episode."""
QUESTIONS = (2, 2, 3, 4, 4, 5)
"""How many questions each band gets. The near bands are short, so if they had more questions, a
system would gain by keeping only them."""


def band_of(characters: int) -> int:
    return bisect_left(EDGES, characters // CHARACTERS_PER_TOKEN)


def spread(bands: Mapping[T, int], random: Seeded) -> list[T] | None:
    """Choose each band's share of the places, and return them in a random order.

    `bands` gives the band of each place. Returns None if some band has no place.
    """
    members: Sequence[list[T]] = [
        [p for p in bands if bands[p] == n] for n in range(len(QUESTIONS))
    ]
    if not all(members):
        return None
    drawn = (random.sample(each, count) for each, count in zip(members, QUESTIONS, strict=True))
    return random.shuffled(place for places in drawn for place in places)
