"""Whether a task's metric can see its references. ROUGE, for one, reads no Chinese."""

from __future__ import annotations

import logging

from .answered import Answered, Prediction
from .episodes import AnswerKey
from .inert import inert
from .suite import Task


def warn_if_unscorable(task: Task, key: AnswerKey) -> None:
    """Score the references as answers, and warn of those that fall short of 100."""
    queries, short = key.queries, {query.id for query in key.queries}
    metric = task.headline
    for answers in zip(*map(task.kind.form.right_answers, queries), strict=True):
        given = {q.id: Prediction(q.id, 0, each) for q, each in zip(queries, answers, strict=True)}
        measured = task.kind.measure(Answered(task, key, given))
        metric = metric if metric in measured else task.kind.headlines[0]
        parts = zip(queries, *measured[metric], strict=True)
        short -= {query.id for query, scored, possible in parts if scored >= possible - 1e-9}
        if not short:
            return
    first = next(query for query in queries if query.id in short)
    logging.getLogger(__name__).warning(
        inert(
            f"Warning: in {task.id}, {len(short):,} of {len(queries):,} references do not score "
            f"100 in {metric} themselves, so no answer can. The first is {first.id}: "
            f'{str(first.answers[0])[:60]!r}. For text that is not English, use type = "qa".'
        )
    )
