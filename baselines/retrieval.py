"""What `bm25` and `text-ivf` share: retrieve passages, then hand them to a reader."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..core.episodes import CHARACTERS_PER_TOKEN
from ..core.porter import porter
from ..core.prediction import Answer
from ..core.text import Text
from ..runner.models.endpoint import Endpoint
from ..runner.models.replies import answer_from
from ..runner.options import require_count
from ..runner.prompts import context_of
from ..runner.system import Question
from .extraction import quoted_answer
from .passages import PASSAGE, bytes_of, latest, passages_of


@dataclass(kw_only=True)
class Retrieval(Endpoint, ABC):
    """The answer quotes the passages, unless `model` and `base_url` name a model to write it."""

    top_k: int = 5
    window: int | None = None
    """Keep only this many of the latest tokens."""

    notes_every_cut = True

    def __post_init__(self) -> None:
        require_count(self.top_k, "top_k")
        require_count(self.window, "window")
        if self.model is not None or self.base_url is not None:
            self.connect()
        porter()  # Loading the stemmer must not count toward the first answer's latency.
        self.reset()

    @abstractmethod
    def index(self, passages: Sequence[str]) -> None:
        """Index these passages in place of any others. There is at least one."""

    def extend(self, passages: Sequence[str]) -> None:
        """Index the newest of `self.passages`. By default, all of them are indexed again."""
        self.index(self.passages)

    @abstractmethod
    def search(self, query: str) -> list[int]:
        """The places of up to `top_k` passages, best first."""

    def describe(self) -> dict[str, Any]:
        return {"model": self.model or "none", "context_window": self.window, "query_aware": True}

    def context_sent(self, tokens: int, question: Question) -> int:
        retrieved = self.top_k * len(question.lookups) * PASSAGE // CHARACTERS_PER_TOKEN
        return min(tokens, self.window or tokens, retrieved)

    def reset(self) -> None:
        self._texts: list[str] = []
        self.passages: list[Text] = []
        self._texts_indexed = self._bytes_indexed = self._characters_read = 0

    def read(self, text: str) -> None:
        self._texts.append(text)
        self._characters_read += len(text)

    def retrieve(self, query: str) -> list[int]:
        if new := self._texts[self._texts_indexed :]:
            if self.window:
                new = self._texts = latest(self._texts, self.window)
                self.passages, self._bytes_indexed = [], 0
            update = self.extend if self.passages else self.index
            added = [passage for text in new for passage in passages_of(text)]
            self.passages += added
            self._texts_indexed, self._bytes_indexed = (
                len(self._texts),
                self._bytes_indexed + bytes_of(new),
            )
            if added:
                update(added)
        return self.search(query) if self.passages else []

    def answer(self, question: Question) -> Answer:
        found = [self.retrieve(query) for query in question.lookups]
        read = [self.passages[at] for at in sorted({at for places in found for at in places})]
        if self.model is not None:
            reply = self.complete(context_of(read) + question.prompt, question.max_new_tokens)
            answer = answer_from(reply, question)
        else:
            answer = quoted_answer(question, found, self.passages)
        share = sum(map(len, read)) / max(1, self._characters_read)
        usage = {"attended_share": round(share, 5), "memory_bytes": self._bytes_indexed}
        return replace(answer, usage={**(answer.usage or {}), **usage})
