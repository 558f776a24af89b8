"""Checking that a task's metric can read its references. ROUGE, for example, reads no Chinese."""

from __future__ import annotations

import logging

from ..core.episodes import AnswerKey
from ..core.inert import inert
from ..core.prediction import Prediction
from .answered import AnsweredTask
from .task import Task


def warn_if_unscorable(task: Task, key: AnswerKey) -> None:
    """Score the references as answers, and warn of those that fall short of 100."""
    questions, short = key.questions, {each.id for each in key.questions if each.answers}
    metric = task.headline
    for answers in zip(*map(task.kind.form.right_answers, questions), strict=True):
        given = {
            q.id: Prediction(q.id, 0, each) for q, each in zip(questions, answers, strict=True)
        }
        measured = task.kind.measure(AnsweredTask.of(task, key, given))
        metric = metric if metric in measured else task.kind.headline
        parts = zip(questions, *measured[metric], strict=True)
        short -= {question.id for question, scored, possible in parts if scored >= possible - 1e-9}
        if not short:
            return
    first = next(question for question in questions if question.id in short)
    logging.getLogger(__name__).warning(
        inert(
            f"Warning: in {task.id}, {len(short):,} of {len(questions):,} references do not score "
            f"100 in {metric} themselves, so no answer can. The first is {first.id}: "
            f'{str(first.answers[0])[:60]!r}. For text that is not English, use type = "qa".'
        )
    )
