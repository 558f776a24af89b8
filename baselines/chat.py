"""`chat`: the whole context in one message, to any OpenAI-compatible endpoint."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ..core.prediction import Answer
from ..core.setups import TASK_PROMPT
from ..runner.models.endpoint import Endpoint
from ..runner.models.replies import answer_from
from ..runner.options import require_count
from ..runner.prompts import context_of
from ..runner.system import Question
from .passages import bytes_of, latest


@dataclass(kw_only=True)
class Chat(Endpoint):
    """The context comes first and is the same for each question, so a server can cache it."""

    window: int | None = None
    """Keep only this many of the latest tokens, as DiaLong's out-of-context setting does."""

    notes_every_cut = True

    def __post_init__(self) -> None:
        require_count(self.window, "window")
        self.connect()
        self.reset()

    def describe(self) -> dict[str, Any]:
        setup = {"reader": self.model, "prompt": TASK_PROMPT, "context_tokens": self.window}
        return {"model": self.model, "context_window": self.window, "query_aware": False} | setup

    def context_sent(self, tokens: int, question: Question) -> int:
        return min(tokens, self.window or tokens)

    def reset(self) -> None:
        self._texts: list[str] = []

    def read(self, text: str) -> None:
        self._texts = latest([*self._texts, text], self.window)

    def answer(self, question: Question) -> Answer:
        reply = self.complete(context_of(self._texts) + question.prompt, question.max_new_tokens)
        usage = reply.usage | {"memory_bytes": bytes_of(self._texts)}
        return replace(answer_from(reply, question), usage=usage)
