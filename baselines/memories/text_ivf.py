"""`text-ivf`: the reference baseline for a laptop, with an IVF index over embedded passages."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...core.options import Share
from ...runner.stopwatch import untimed
from ..extras import hub_revision, require_extra
from .embedding import MINILM, Embedder
from .retrieval import Retrieval

SMALLEST_LIST = 16
"""A context with under two lists' worth of passages has one list, and is searched exactly."""
REGROWN = 1.1
"""The lists are made anew once the context has grown by this factor, and not for every text."""


@dataclass(kw_only=True)
class TextIvf(Retrieval):
    embedder: str = MINILM
    probe: Share = 0.5
    """The share of the lists that a question probes."""

    def __post_init__(self) -> None:
        require_extra("text-ivf", "faiss", "onnxruntime", "tokenizers")
        super().__post_init__()
        self._embed = Embedder(str(self.embedder))

    def describe(self) -> dict[str, Any]:
        about = super().describe()
        revisions = hub_revision("embedder", str(self.embedder), "tokenizer.json")
        revisions |= about.get("revisions", {})
        return about | {"model": self.model or self.embedder, "revisions": revisions}

    def index(self, passages: Sequence[str]) -> None:
        with untimed():
            import faiss

        faiss.omp_set_num_threads(1)  # The index is small, and workers have threads of their own.
        vectors = self._embed(passages)
        lists = max(1, min(math.isqrt(len(passages)), len(passages) // SMALLEST_LIST))
        self._index: Any = faiss.index_factory(
            vectors.shape[1], f"IVF{lists},Flat", faiss.METRIC_INNER_PRODUCT
        )
        self._index.cp.min_points_per_centroid = 1
        self._index.train(vectors)
        self._index.add(vectors)
        self._index.nprobe = math.ceil(self.probe * lists)
        self._trained_on = len(passages)

    def extend(self, passages: Sequence[str]) -> None:
        if len(self.passages) > REGROWN * self._trained_on:
            self.index(self.passages)
        else:
            self._index.add(self._embed(passages))

    def search(self, query: str) -> list[int]:
        _, places = self._index.search(self._embed([query]), self.top_k)
        return [int(place) for place in places[0] if place >= 0]
