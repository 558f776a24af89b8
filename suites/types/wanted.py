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
    """Of the best reference."""
    return max(len(stems & held) / len(stems) if stems else 0.0 for stems in wanted)


class Pool:
    def __init__(self, questions: Sequence[Wanted]) -> None:
        self.size = len(questions)
        shares: dict[str, list[float]] = defaultdict(list)
        self._several: dict[str, list[tuple[int, Wanted]]] = defaultdict(list)
        for number, wanted in enumerate(questions):
            for stem in frozenset().union(*wanted):
                if wanted[1:]:
                    self._several[stem].append((number, wanted))
                else:  # With one reference, each stem is worth a fixed share.
                    shares[stem].append(1 / len(wanted[0]))
        self._worth = {stem: fsum(each) for stem, each in shares.items()}

    def total(self, held: Set[str]) -> float:
        """The sum of `share_held` over the questions. `fsum` is the same in any order."""
        touched = dict(pair for stem in self._several.keys() & held for pair in self._several[stem])
        several = [share_held(held, wanted) for wanted in touched.values()]
        return fsum([*(self._worth[stem] for stem in self._worth.keys() & held), *several])
