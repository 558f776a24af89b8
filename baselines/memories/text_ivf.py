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
from .passages import PASSAGE, passages_of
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
        self._owners: list[int] = []
        vectors = self._vectors(passages, 0)
        lists = max(1, min(math.isqrt(len(vectors)), len(vectors) // SMALLEST_LIST))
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
            self._index.add(self._vectors(passages, len(self.passages) - len(passages)))

    def search(self, query: str) -> list[int]:
        """A passage ranks by its best part."""
        _, parts = self._index.search(self._embed([query]), len(self._owners))
        owners = dict.fromkeys(self._owners[part] for part in parts[0] if part >= 0)
        return list(owners)[: self.top_k]

    def _vectors(self, passages: Sequence[str], first: int) -> Any:
        """The embedder reads only a short text, so each part of a long passage gets a vector."""
        parts = [passages_of(each) if len(each) > PASSAGE else [each] for each in passages]
        self._owners += [place for place, own in enumerate(parts, first) for _ in own]
        return self._embed([part for own in parts for part in own])
