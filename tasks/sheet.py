"""What a task type checks and measures."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from ..core.episodes import AnswerKey, KeyedQuestion
from ..core.prediction import Prediction
from .forms.form import Form
from .verdict import Verdict


@dataclass(frozen=True, kw_only=True)
class AnswerSheet:
    """A submission's predictions for one task, beside that task's answer key."""

    form: Form
    key: AnswerKey
    predictions: dict[str, Prediction]
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    """Either every prediction has a judge's verdict, or this is empty."""

    @cached_property
    def pairs(self) -> list[tuple[KeyedQuestion, Prediction]]:
        """The answered questions with their predictions, in the suite's order."""
        return [(q, self.predictions[q.id]) for q in self.key.questions if q.id in self.predictions]
