"""`kv-ivf` as a system: prefill each text once, then answer through the index."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from ...core.options import Share, check_options
from ...core.prediction import Answer
from ...core.setups import FULL_ATTENTION
from ...runner.options import require
from ...runner.system import Question
from ..local.checkpoint import enough_memory
from ..local.context import CHUNK, Context, Continuation, cache_shape
from ..local.prefix import SPARE
from ..local.reader import LocalOptions, Reader
from .index import KEYS_PER_LIST, SEGMENT, Index
from .probe import Probe, numbers_at_once

METHODS = {"ivf": "kv-ivf", "full": FULL_ATTENTION, "window": "recent window"}


@dataclass
class _Cache:
    """What was read. The runs of a sweep share one."""

    reader: Reader
    context: Context | None = None
    indexes: list[Index] = field(default_factory=list)

    def prefilled(self) -> Context:
        """Indexing reorders the rows, which moves sums by a rounding error. So it is done for any
        `attention`, and an answer is the same in a sweep and alone."""
        if self.context is None:
            self.context = Context.empty(self.reader.checkpoint.model)
            self.indexes = [Index(layer) for layer in self.context.layers]
        with enough_memory():
            if new := self.reader.tokens[self.context.tokens :]:
                self.context.prefill(new)
            for index in self.indexes:
                index.update()
        return self.context

    def clear(self) -> None:
        self.context, self.indexes = None, []


@dataclass(kw_only=True)
class KvIvf(LocalOptions):
    """Static prefill with an IVF index (RetrievalAttention, RetroInfer). See `probe.py`."""

    budget: Share = 0.1
    """The share of the indexed keys that a query may read exactly."""
    attention: str = "ivf"

    answering_options: ClassVar = ("budget", "attention")

    def __post_init__(self) -> None:
        check_options(self)
        require(self.attention in tuple(METHODS), "attention", "ivf, full or window")
        self._cache = _Cache(self.new_reader())

    @staticmethod
    def unused_options(settings: Mapping[str, Any]) -> tuple[str, ...]:
        return () if settings.get("attention", "ivf") == "ivf" else ("budget",)

    def follow(self, first: KvIvf) -> None:
        self._cache = first._cache

    def describe(self) -> dict[str, Any]:
        return self._cache.reader.describe() | {
            "method": METHODS[self.attention],
            "budget": self._share,
            "query_aware": self.attention == "ivf",
        }

    def admit(self, texts: list[str], reserve: int) -> None:
        self._cache.reader.admit(texts, reserve, self._bytes_for)

    def reset(self) -> None:
        self._cache.reader.reset()
        self._cache.clear()

    def close(self) -> None:
        self.reset()
        self._cache.reader.checkpoint.unload()

    def read(self, text: str) -> None:
        if self._cache.reader.read(text):
            self._cache.clear()
        self._cache.prefilled()

    def answer(self, question: Question) -> Answer:
        context = self._cache.prefilled()
        indexes = self._cache.indexes if self.attention == "ivf" else ()
        kept = context.nbytes + sum(index.nbytes for index in indexes)
        return self._cache.reader.answer(question, self._continuation(context), kept)

    @property
    def _share(self) -> float:
        return {"ivf": self.budget, "full": 1, "window": 0}[self.attention]

    def _continuation(self, context: Context) -> Continuation:
        if self.attention == "full":
            return context.dense()
        return Continuation(context, [Probe(index, self._share) for index in self._cache.indexes])

    def _bytes_for(self, tokens: int) -> float:
        """Estimate the bytes of the cache, its index, and all steps' working memory at once."""
        checkpoint = self._cache.reader.checkpoint
        layers, heads, width = cache_shape(checkpoint.config)
        cache, size = checkpoint.cache_bytes(tokens), checkpoint.dtype.itemsize
        index = cache / size * 4 / KEYS_PER_LIST
        growing, mask = cache / layers, CHUNK * tokens * (1 + size)
        clustering = 6 * heads * min(tokens, SEGMENT) * width * 4  # Six copies, in float32.
        gathered = checkpoint.config.num_attention_heads * tokens * self._share * width
        probing = (4 + size) * max(gathered, numbers_at_once(checkpoint.device))
        working = checkpoint.pass_bytes(CHUNK) + growing + mask + clustering + probing
        return cache * (1 + SPARE) + index + working
