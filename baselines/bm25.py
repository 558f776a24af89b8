"""`bm25`: lexical retrieval (Robertson and Zaragoza 2009)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import bm25s
import numpy as np

from ..suites.internal import content_stems
from .retrieval import Retrieval

_stems = lru_cache(maxsize=2**15)(content_stems)


@dataclass(kw_only=True)
class Bm25(Retrieval):
    def index(self, passages: Sequence[str]) -> None:
        self._index = bm25s.BM25()
        self._index.index([_stems(passage) or ["_"] for passage in passages], show_progress=False)

    def search(self, query: str) -> list[int]:
        if not (stems := content_stems(query)):
            return []
        order = np.argsort(self._index.get_scores(stems), kind="stable")
        return order[::-1][: self.top_k].tolist()  # Among equals, the latest comes first.
