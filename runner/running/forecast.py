"""Estimating what a run would send, without asking its system any question."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass

from ...core.episodes import CHARACTERS_PER_TOKEN, BareQuestion
from ..models.endpoint import Endpoint
from ..prompts import pose
from .hosted import Hosted
from .plan import Plan


@dataclass
class Forecast:
    """One task's number of questions, and its sizes in tokens."""

    questions: int = 0
    read: int = 0
    """The tokens of the texts, each counted once."""
    sent: int = 0
    """The tokens of every prompt with the context that goes before it, and of those for reading."""
    longest: int = 0
    written: int = 0
    """The most tokens that the replies could have."""

    def add_call(self, sent: int, written: int) -> None:
        self.sent, self.longest = self.sent + sent, max(self.longest, sent)
        self.written += written


def forecast(plan: Plan, stored: Container[str], system: Hosted) -> dict[str, Forecast]:
    """A system without `context_sent` is taken to send its whole context with each question."""
    tasks = {task.name: Forecast() for task in plan.tasks}
    limit = system.system.max_tokens if isinstance(system.system, Endpoint) else None
    for task, episode in plan.remaining(stored):
        total, context = tasks[task.name], 0
        last = max(at for at, e in enumerate(episode.events) if _is_pending(e, stored))
        for event in episode.events[: last + 1]:
            if isinstance(event, str):
                context += len(event) // CHARACTERS_PER_TOKEN
                for sent, written in system.call("reading_sent", event) or ():
                    total.add_call(sent, limit or written)
            elif event.id not in stored:
                question = pose(task, event)
                part = system.call("context_sent", context, question)
                prompt = len(question.prompt) // CHARACTERS_PER_TOKEN
                sent = prompt + (context if part is None else part)
                total.questions += 1
                total.add_call(sent, limit or question.max_new_tokens)
        total.read += context
    return tasks


def _is_pending(event: str | BareQuestion, stored: Container[str]) -> bool:
    return isinstance(event, BareQuestion) and event.id not in stored
