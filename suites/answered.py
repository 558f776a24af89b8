"""A task of a suite, with a submission's predictions for it."""

from __future__ import annotations

from dataclasses import dataclass

from ..core.episodes import AnswerKey
from ..core.prediction import Prediction
from ..tasks.metrics.parts import Parts
from ..tasks.sheet import AnswerSheet
from .task import Task


@dataclass(frozen=True, kw_only=True)
class AnsweredTask(AnswerSheet):
    task: Task

    @classmethod
    def of(cls, task: Task, key: AnswerKey, predictions: dict[str, Prediction]) -> AnsweredTask:
        return cls(task=task, form=task.kind.form, key=key, predictions=predictions)

    def measured(self) -> dict[str, Parts]:
        """Measure the type's metrics, the judge's, and those that the suite file asks for."""
        kind = self.task.kind
        judged = kind.judge.measure(self) if kind.judge and self.verdicts else {}
        extras = {name: kind.extra_metrics[name](self) for name in self.task.extra_metrics}
        return kind.measure(self) | judged | extras
