"""`kv-ivf` as a system: prefill each text once, then answer through the index."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...core.options import Share, check_options
from ...core.prediction import Answer
from ...runner.options import require
from ...runner.system import Question
from ..local.checkpoint import enough_memory
from ..local.context import CHUNK, Context, Continuation, cache_shape
from ..local.prefix import SPARE
from ..local.reader import LocalOptions
from .index import KEYS_PER_LIST, SEGMENT, Index
from .probe import Probe, numbers_at_once

METHODS = {"ivf": "kv-ivf", "full": "full attention", "window": "recent window"}


@dataclass(kw_only=True)
class KvIvf(LocalOptions):
    """Static prefill with an IVF index (RetrievalAttention, RetroInfer). See `probe.py`."""

    budget: Share = 0.1
    """The share of the indexed keys that a query may read exactly."""
    attention: str = "ivf"

    def __post_init__(self) -> None:
        check_options(self)
        require(self.attention in tuple(METHODS), "attention", "ivf, full or window")
        self._reader = self.new_reader()
        self._checkpoint = self._reader.checkpoint
        self._context: Context | None = None
        self._indexes: list[Index] = []

    def describe(self) -> dict[str, Any]:
        return self._reader.describe() | {
            "method": METHODS[self.attention],
            "budget": self._share,
            "query_aware": self.attention == "ivf",
        }

    def admit(self, texts: list[str], reserve: int) -> None:
        self._reader.admit(texts, reserve, self._bytes_for)

    def reset(self) -> None:
        self._reader.reset()
        self._context, self._indexes = None, []

    def close(self) -> None:
        self.reset()
        self._checkpoint.unload()

    def read(self, text: str) -> None:
        if self._reader.read(text):
            self._context, self._indexes = None, []
        self._prefilled()

    def answer(self, question: Question) -> Answer:
        context = self._prefilled()
        kept = context.nbytes + sum(index.nbytes for index in self._indexes)
        return self._reader.answer(question, self._continuation(context), kept)

    @property
    def _share(self) -> float:
        return {"ivf": self.budget, "full": 1, "window": 0}[self.attention]

    def _continuation(self, context: Context) -> Continuation:
        if self.attention == "full":
            return context.dense()
        return Continuation(context, [Probe(index, self._share) for index in self._indexes])

    def _prefilled(self) -> Context:
        if self._context is None:
            self._context = Context.empty(self._checkpoint.model)
            self._indexes = [Index(layer) for layer in self._context.layers]
        with enough_memory():
            if new := self._reader.tokens[self._context.tokens :]:
                self._context.prefill(new)
            for index in self._indexes if self.attention == "ivf" else ():
                index.update()
        return self._context

    def _bytes_for(self, tokens: int) -> float:
        """Estimate the bytes of the cache, its index, and all steps' working memory at once."""
        checkpoint = self._checkpoint
        layers, heads, width = cache_shape(checkpoint.config)
        cache, size = checkpoint.cache_bytes(tokens), checkpoint.dtype.itemsize
        index = cache / size * 4 / KEYS_PER_LIST
        growing, mask = cache / layers, CHUNK * tokens * (1 + size)
        clustering = 6 * heads * min(tokens, SEGMENT) * width * 4  # Six copies, in float32.
        gathered = checkpoint.config.num_attention_heads * tokens * self._share * width
        probing = (4 + size) * max(gathered, numbers_at_once(checkpoint.device))
        working = checkpoint.pass_bytes(CHUNK) + growing + mask + clustering + probing
        return cache * (1 + SPARE) + index + working
