"""Estimating what a run would send, without asking its system any question."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass

from ...core.episodes import CHARACTERS_PER_TOKEN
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
    """The tokens of every prompt, with the context that goes before it."""
    longest: int = 0
    written: int = 0
    """The most tokens that the replies could have."""


def forecast(plan: Plan, stored: Container[str], system: Hosted) -> dict[str, Forecast]:
    """A system without `context_sent` is taken to send its whole context with each question."""
    tasks = {task.name: Forecast() for task in plan.tasks}
    limit = system.system.max_tokens if isinstance(system.system, Endpoint) else None
    for task, episode in plan.remaining(stored):
        total, context, counted = tasks[task.name], 0, 0
        for event in episode.events:
            if isinstance(event, str):
                context += len(event) // CHARACTERS_PER_TOKEN
            elif event.id not in stored:
                question = pose(task, event)
                part = system.call("context_sent", context, question)
                sent = len(question.prompt) // CHARACTERS_PER_TOKEN + (
                    context if part is None else part
                )
                total.questions += 1
                total.read, counted = total.read + context - counted, context
                total.sent, total.longest = total.sent + sent, max(total.longest, sent)
                total.written += limit or question.max_new_tokens
    return tasks
