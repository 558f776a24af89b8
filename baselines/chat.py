"""`chat`: the whole context in one message, to any OpenAI-compatible endpoint."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..core.options import Count, check_options
from ..core.prediction import Answer
from ..core.setups import TASK_PROMPT
from ..runner.endpoint.client import ModelOptions
from ..runner.endpoint.replies import answer_from
from ..runner.endpoint.truncation import Messages
from ..runner.system import Question, context_of
from .memories.passages import latest


@dataclass(kw_only=True)
class Chat(ModelOptions):
    """The context comes first and is the same for each question, so a server can cache it."""

    window: Count | None = None
    """Keep only this many of the latest tokens, as DiaLong's out-of-context setting does."""

    notes_every_cut = repeats_context = True

    def __post_init__(self) -> None:
        check_options(self)
        self.endpoint = self.new_endpoint()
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
        reply = self.endpoint.complete(self._messages(question), question.max_new_tokens)
        return answer_from(reply, question)

    def request_for(self, question: Question) -> dict[str, Any]:
        """What `answer` would send, for a batch."""
        limit = self.max_tokens or question.max_new_tokens
        return self.endpoint.body_for(self._messages(question), limit)

    def _messages(self, question: Question) -> Messages:
        context = context_of(self._texts)
        if question.is_alone:  # Writing to a cache costs extra.
            return self.endpoint.with_breakpoint("", context + question.prompt)
        return self.endpoint.with_breakpoint(context, question.prompt)
