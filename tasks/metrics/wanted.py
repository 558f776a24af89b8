"""The stems that questions want, and how much of them a text holds.

A recall of stems is easily won by a list of common words. So a metric takes off what the same text
earns on other questions, which `Pool` gives without a pass over all of them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence, Set
from math import fsum

Wanted = tuple[frozenset[str], ...]
"""A question's stems, for each of its references."""


def share_held(held: Set[str], wanted: Wanted) -> float:
    """The share of a reference's stems that a text holds, for the reference that it fits best."""
    return max(len(stems & held) / len(stems) if stems else 0.0 for stems in wanted)


class Pool:
    def __init__(self, questions: Sequence[Wanted]) -> None:
        self.size = len(questions)
        shares: dict[str, list[float]] = defaultdict(list)
        for [stems] in (wanted for wanted in questions if not wanted[1:]):
            for stem in stems:  # With one reference, each stem is worth a fixed share.
                shares[stem].append(1 / len(stems))
        self._worth = {stem: fsum(each) for stem, each in shares.items()}
        several = [wanted for wanted in questions if wanted[1:]]
        self._several = _BestOfSeveral(several) if several else None

    def total(self, held: Set[str]) -> float:
        """The sum of `share_held` over the questions. With `fsum`, their order does not matter."""
        single = fsum(map(self._worth.__getitem__, self._worth.keys() & held))
        return single + (self._several.total(held) if self._several else 0)


class _BestOfSeveral:
    """Questions with several references. The best one depends on the text, so each is counted."""

    def __init__(self, questions: Sequence[Wanted]) -> None:
        import numpy as np

        places: dict[str, list[int]] = defaultdict(list)
        self._sizes = np.ones((max(map(len, questions)), len(questions)))
        for column, wanted in enumerate(questions):
            for row, stems in enumerate(wanted):
                self._sizes[row, column] = max(1, len(stems))
                for stem in stems:
                    places[stem].append(row * len(questions) + column)
        self._places = {stem: np.array(each) for stem, each in places.items()}

    def total(self, held: Set[str]) -> float:
        import numpy as np

        if not (places := [self._places[stem] for stem in self._places.keys() & held]):
            return 0.0
        found = np.bincount(np.concatenate(places), minlength=self._sizes.size)
        return float((found.reshape(self._sizes.shape) / self._sizes).max(0).sum())
