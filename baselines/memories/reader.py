"""The one reader of every memory: it takes what a search returns, and makes the answer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise, zip_longest
from typing import Any

from ...core.episodes import CHARACTERS_PER_TOKEN, Text, dated
from ...core.options import Count, check_options
from ...core.prediction import Answer
from ...core.setups import NO_READER
from ...runner.endpoint.client import ModelOptions
from ...runner.endpoint.replies import answer_from
from ...runner.runs.record import PROMPT_VERSION
from ...runner.system import Question, context_of
from .quoting import Found, quoted_answer

PROMPT = "dated results, then the task's"


@dataclass(kw_only=True)
class MemoryReader(ModelOptions, ABC):
    """The answer quotes the results, unless `model` and `base_url` name a model to write it."""

    top_k: Count = 5
    context_tokens: Count | None = None
    """The most tokens of results that are read."""

    notes_every_cut = True

    def __post_init__(self) -> None:
        check_options(self)
        has_model = self.model is not None or self.base_url is not None
        self.endpoint = self.new_endpoint() if has_model else None
        self._characters_read = 0

    @abstractmethod
    def look_up(self, queries: Sequence[str]) -> tuple[Found, Sequence[Text]]:
        """For each query the places of its results, best first, and the list that they lie in."""

    @staticmethod
    def placed(results: Iterable[Sequence[Text]]) -> tuple[Found, Sequence[Text]]:
        """Turn each query's results into what `look_up` returns."""
        results = list(results)
        edges = pairwise([0, *accumulate(map(len, results))])
        return [range(*each) for each in edges], list(chain.from_iterable(results))

    def describe(self) -> dict[str, Any]:
        about = {"model": self.model or NO_READER, "query_aware": True}
        setup = {"reader": self.model or NO_READER, "context_tokens": self.context_tokens}
        prompt = {"prompt": PROMPT, "revisions": {PROMPT_VERSION: "2"}} if self.model else {}
        return about | setup | prompt

    def context_sent(self, tokens: int, question: Question) -> int:
        return min(tokens, self.context_tokens or tokens)

    def reset(self) -> None:
        self._characters_read = 0

    def read(self, text: str) -> None:
        self._characters_read += len(text)

    def answer(self, question: Question) -> Answer:
        found, results = self.look_up(question.lookups)
        if self.context_tokens:
            found, results = _within(self.context_tokens * CHARACTERS_PER_TOKEN, found, results)
        shown = {dated(results[at]): results[at] for places in found for at in places}
        if self.endpoint is None:
            answer = quoted_answer(question, found, results)
        else:
            prompt = context_of(shown) + question.prompt
            answer = answer_from(self.endpoint.complete(prompt, question.max_new_tokens), question)
        share = min(1, sum(map(len, shown.values())) / max(1, self._characters_read))
        usage = {**(answer.usage or {}), "attended_share": round(share, 5)}
        return replace(answer, usage=usage, retrieved=list(shown))


def _within(room: int, found: Found, results: Sequence[Text]) -> tuple[Found, Sequence[Text]]:
    """Take whole results while they fit in `room` characters, the best of each query first.

    If not even the very first fits, its start is taken.
    """
    ranked = [at for rank in zip_longest(*found) for at in rank if at is not None]
    taken: set[str] = set()
    for at in ranked:
        if (shown := dated(results[at])) in taken:
            continue
        if len(shown) > room:
            break
        taken.add(shown)
        room -= len(shown)
    if ranked and not taken:
        first = results[ranked[0]]
        start = first[: max(0, len(first) - (len(dated(first)) - room))]
        cut = Text(start, first.turns, first.time)
        return [[0] if ranked[0] in places else [] for places in found], [cut]
    return [[at for at in places if dated(results[at]) in taken] for places in found], results
