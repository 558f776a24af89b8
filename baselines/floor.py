"""`floor`: the score that comes from reading nothing."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..runner import Answer, Question

GUESSES: dict[str, Callable[[Question], str | list[int]]] = {
    "qasper": lambda _: "Unanswerable",
    "dialong": lambda question: list(range(1, len(question.facts) + 1)),
}
"""By task type. For any other, it repeats the question."""


class Floor:
    """Repeats the question, calls a Qasper question unanswerable, and believes every fact."""

    def describe(self) -> dict[str, Any]:
        return {"model": "none", "method": "reads nothing", "budget": 0}

    def reset(self) -> None:
        pass

    def read(self, text: str) -> None:
        pass

    def answer(self, question: Question) -> Answer:
        guess = GUESSES.get(question.type, lambda question: question.text)(question)
        return Answer(guess, usage={"attended_share": 0, "memory_bytes": 0})
