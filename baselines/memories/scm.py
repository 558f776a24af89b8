"""`scm`: Self-Controlled Memory (Liang et al., arXiv 2304.13343).

It departs from the paper in these ways:

- The prompts, the sizes and the embedder are our own.
- A memory is a passage of the context. Questions and answers are never remembered.
- Relevance is the best cosine of a passage's parts or its summary, and recency adds
  `0.1 * 0.9^age`, with age in passages.
- If the model's decision cannot be read, memory is used, and so is the whole passage. A passage
  that does not fit is replaced by its summary without asking the model.

Summaries stay with their run, so resuming it does not pay for them again.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.episodes import CHARACTERS_PER_TOKEN, Text
from ...core.options import Count, check_options
from ...core.prediction import Answer
from ...core.setups import TASK_PROMPT
from ...core.storage import digest, read_cached, write_cached
from ...core.text.reasoning import without_reasoning
from ...runner.endpoint.client import ModelOptions
from ...runner.endpoint.replies import Reply, answer_from
from ...runner.endpoint.verdicts import yes_or_no
from ...runner.options import require
from ...runner.system import Question, context_of
from ...tasks.forms import BREAK
from .embedding import MINILM, Embedder
from .passages import passages_of

SUMMARISE = "{passage}\n\nSummarise the text above briefly. Keep names, numbers and preferences."
NEEDS_MEMORY = (
    "{passage}\n\nThe text above is the end of a much longer one. A request follows.\n\n{request}"
    "\n\nMight the earlier part be needed to answer it? Answer Yes or No."
)
SUMMARY_SUFFICES = (
    "Summary of a passage: {summary}\n\nRequest: {request}\n\n"
    "Does the summary say all that the request needs from that passage? Answer Yes or No."
)
SUMMARY_TOKENS = 96
RECENCY_WEIGHT = 0.1
RECENCY_DECAY = 0.9


@dataclass(frozen=True)
class Remembered:
    passage: str
    summary: str
    embedding: np.ndarray


@dataclass(kw_only=True)
class SelfControlledMemory(ModelOptions):
    window: Count = 2500
    """The most tokens that the recalled memories and the latest passage may have together."""
    passage_tokens: Count = 500
    top_k: Count = 6
    embedder: str = MINILM

    def __post_init__(self) -> None:
        check_options(self)
        require(self.window > self.passage_tokens, "window", "more tokens than passage_tokens")
        self.endpoint = self.new_endpoint()
        self._embed = Embedder(str(self.embedder))
        self._folder: Path | None = None
        self.reset()

    def use_folder(self, folder: Path) -> None:
        self._folder = folder

    def describe(self) -> dict[str, Any]:
        return {"model": self.model, "context_window": self.window, "query_aware": True} | {
            "reader": self.model,
            "prompt": TASK_PROMPT,
            "context_tokens": self.window,
            "revisions": {"prompts": digest(SUMMARISE, NEEDS_MEMORY, SUMMARY_SUFFICES)},
        }

    def context_sent(self, tokens: int, question: Question) -> int:
        return min(tokens, self.window)

    def reading_sent(self, text: str) -> list[tuple[int, int]]:
        prompts = (SUMMARISE.format(passage=passage) for passage in self._passages_of(text))
        return [(len(prompt) // CHARACTERS_PER_TOKEN, SUMMARY_TOKENS) for prompt in prompts]

    def reset(self) -> None:
        self._stream: list[Remembered] = []
        self.drop_costs()

    def drop_costs(self) -> None:
        self._spent: dict[str, float] = {}

    def read(self, text: str) -> None:
        for passage in self._passages_of(text):
            summary = self._summary(passage)
            # The embedder reads less than a passage, so its parts are embedded one by one.
            parts = self._embed([*passages_of(passage, by_turn=False), summary])
            self._stream.append(Remembered(passage, summary, parts))

    def answer(self, question: Question) -> Answer:
        latest = self._stream[-1].passage if self._stream else ""
        request = "\n".join([question.text, *question.facts])
        recalled: list[str] = []
        if (
            self._stream[:-1]
            and self._ask(NEEDS_MEMORY, passage=latest, request=request) is not False
        ):
            room = self.window * CHARACTERS_PER_TOKEN - len(latest + BREAK)
            recalled = self._fitted(self._ranked(question), request, room)
        prompt = context_of([*recalled, latest]) + question.prompt
        reply = self._counted(self.endpoint.complete(prompt, question.max_new_tokens))
        spent, self._spent = self._spent, {}
        return replace(answer_from(reply, question), usage=spent)

    def _passages_of(self, text: str) -> list[Text]:
        return passages_of(text, self.passage_tokens * CHARACTERS_PER_TOKEN, by_turn=False)

    def _ranked(self, question: Question) -> list[int]:
        """The places of the best earlier memories, by relevance plus recency."""
        asked = self._embed(question.lookups).T
        relevance = np.array([(m.embedding @ asked).max(0).mean() for m in self._stream[:-1]])
        recency = RECENCY_DECAY ** np.arange(len(relevance))[::-1]
        order = np.argsort(-(relevance + RECENCY_WEIGHT * recency), kind="stable")
        return order[: self.top_k].tolist()

    def _fitted(self, ranked: list[int], request: str, room: int) -> list[str]:
        """The memories that fit, oldest first.

        If they are too long together, the model is asked whether a summary can stand for each
        passage. A passage that no longer fits is replaced by its summary without asking.
        """
        too_long = sum(len(self._stream[at].passage + BREAK) for at in ranked) > room
        chosen: dict[int, str] = {}
        for at in ranked:
            text, summary = self._stream[at].passage, self._stream[at].summary
            if len(text + BREAK) > room or (
                too_long
                and len(text) > 2 * len(summary)
                and self._ask(SUMMARY_SUFFICES, summary=summary, request=request)
            ):
                text = summary
            if len(text + BREAK) <= room:
                chosen[at] = text
                room -= len(text + BREAK)
        return [chosen[at] for at in sorted(chosen)]

    def _summary(self, passage: str) -> str:
        """Summaries stay with their run, so that resuming it does not pay for them again."""
        prompt = SUMMARISE.format(passage=passage)
        place = self._folder and self._folder / digest(self.model, self.max_tokens, prompt)
        if not (reply := place and read_cached(place, Reply)):
            reply = self.endpoint.complete(prompt, SUMMARY_TOKENS)
            if place:
                write_cached(place, reply)
        return without_reasoning(self._counted(reply).text).strip()

    def _ask(self, template: str, **parts: str) -> bool | None:
        return yes_or_no(self._counted(self.endpoint.complete(template.format(**parts), 8)).text)

    def _counted(self, reply: Reply) -> Reply:
        self._spent |= {name: self._spent.get(name, 0) + more for name, more in reply.usage.items()}
        return reply
