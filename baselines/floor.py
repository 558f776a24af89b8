"""`floor`: the score that comes from reading nothing."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..core.prediction import Answer
from ..runner.system import Question


class Floor:
    """Gives the guess that each question's form of answer declares."""

    def describe(self) -> dict[str, Any]:
        return {"model": "none", "method": "reads nothing", "budget": 0}

    def reset(self) -> None:
        pass

    def read(self, text: str) -> None:
        pass

    def answer(self, question: Question) -> Answer:
        return replace(question.guess, usage={"attended_share": 0, "memory_bytes": 0})
