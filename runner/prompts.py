"""The question as a system sees it: worded for a model, and without its references."""

from __future__ import annotations

from collections.abc import Iterable

from ..core.episodes import BareQuestion
from ..suites.task import Task
from ..tasks.forms.form import BREAK
from .system import Question


def pose(task: Task, asked: BareQuestion) -> Question:
    prompt = task.kind.form.prompt(task.instruction, asked)
    return Question(
        asked.id, task.type, asked.text, asked.facts, prompt, task.max_new_tokens, asked.value_kind
    )


def context_of(texts: Iterable[str]) -> str:
    """Lay texts out to go before a prompt. One more text only ever appends to the result."""
    return "".join(text + BREAK for text in texts)
