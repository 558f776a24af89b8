"""`bm25`: lexical retrieval (Robertson and Zaragoza 2009), with Lucene's weights.

This index grows with each text. A library's index would have to be rebuilt for every question that
follows a text. A test checks that the scores equal those of `bm25s`.
"""

from __future__ import annotations

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.text.words import content_stems
from .retrieval import Retrieval

K1, B = 1.5, 0.75


@dataclass(kw_only=True)
class Bm25(Retrieval):
    def index(self, passages: Sequence[str]) -> None:
        self._postings: dict[str, array[int]] = defaultdict(lambda: array("q"))
        """For each stem, triples of a passage's place, the stem's count in it, and its length."""
        self._size = self._stems = 0
        self.extend(passages)

    def extend(self, passages: Sequence[str]) -> None:
        for stems in map(content_stems, passages):
            for stem, count in Counter(stems).items():
                self._postings[stem].extend((self._size, count, len(stems)))
            self._size, self._stems = self._size + 1, self._stems + max(1, len(stems))

    def scores(self, stems: Sequence[str]) -> np.ndarray:
        scores, mean_length = np.zeros(self._size, np.float32), self._stems / self._size
        for postings in filter(None, map(self._postings.get, stems)):
            places, counts, lengths = np.frombuffer(postings, np.int64).reshape(-1, 3).T
            rarity = math.log(1 + (self._size - len(places) + 0.5) / (len(places) + 0.5))
            weights = counts / (K1 * (1 - B + B * lengths / mean_length) + counts)
            scores[places] += (np.float32(rarity) * weights).astype(np.float32)
        return scores

    def search(self, query: str) -> list[int]:
        """The latest passage wins a tie."""
        if not (stems := content_stems(query)):
            return []
        return np.argsort(self.scores(stems), kind="stable")[::-1][: self.top_k].tolist()
