"""Random choices that are the same on every platform and Python version."""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


class Seeded:
    """Uses `random()` alone, which is the only method whose sequence Python promises to keep."""

    def __init__(self, seed: str) -> None:
        self._next = random.Random(seed).random

    def between(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        return low + int(self._next() * (high - low + 1))

    def choice(self, items: Sequence[T]) -> T:
        return items[self.between(0, len(items) - 1)]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self._next())

    def sample(self, items: Iterable[T], count: int) -> list[T]:
        return self.shuffled(items)[:count]

    def scatter(self, items: Iterable[T], among: Iterable[T]) -> list[T]:
        """Put each of `items` at a random place in `among`, which keeps its order."""
        mixed = list(among)
        for item in items:
            mixed.insert(self.between(0, len(mixed)), item)
        return mixed
