"""Episodes as JSON objects, for a system that is run outside `bench`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ...suites import Task, Text, answer_key
from ...suites.internal import Asked, outline, shown_episodes
from ..prompts import pose


def exported(task: Task, *, with_answers: bool) -> Iterator[dict[str, Any]]:
    """A question that a correction drops has no answers."""
    fingerprint = outline(task).fingerprint
    answers = (
        {query.id: query.answers for query in answer_key(task).queries} if with_answers else {}
    )
    for episode in shown_episodes(task):
        yield {
            "id": episode.id,
            "task": task.name,
            "type": task.type,
            "fingerprint": fingerprint,
            "events": [_event(task, event, answers) for event in episode.events],
        }


def _event(task: Task, event: Text | Asked, answers: Mapping[str, object]) -> dict[str, Any]:
    if isinstance(event, Text):
        turns = [vars(turn) for turn in event.turns]
        return {"type": "text", "text": event, "turns": turns, "time": event.time}
    question = pose(task, event)
    optional = {"facts": question.facts or None, "answers": answers.get(question.id)}
    return {
        "type": "question",
        "id": question.id,
        "question": question.text,
        "prompt": question.prompt,
        "max_new_tokens": question.max_new_tokens,
    } | {key: value for key, value in optional.items() if value is not None}
