"""Episodes as JSON objects, for a system that is run outside `bench`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..core.episodes import BareQuestion, KeyedQuestion, Text
from ..suites.cache import answer_key, bare_episodes, outline
from ..suites.task import Task
from .system import pose


def exported(task: Task, *, with_answers: bool) -> Iterator[dict[str, Any]]:
    """An unanswerable question has `"answers": []`. A dropped one has no `answers` at all."""
    fingerprint = outline(task).fingerprint
    keyed = {each.id: each for each in answer_key(task).questions} if with_answers else {}
    for episode in bare_episodes(task):
        yield {
            "id": episode.id,
            "task": task.name,
            "type": task.type,
            "fingerprint": fingerprint,
            "events": [_event(task, event, keyed) for event in episode.events],
        }


def _event(
    task: Task, event: Text | BareQuestion, keyed: Mapping[str, KeyedQuestion]
) -> dict[str, Any]:
    if isinstance(event, Text):
        turns = [vars(turn) for turn in event.turns]
        return {"type": "text", "text": event, "turns": turns, "time": event.time}
    question = pose(task, event)
    optional = {"facts": question.facts or None, "value_kind": question.value_kind}
    if key := keyed.get(question.id):  # A category can give an answer away, as `unknown` does.
        optional |= {"answers": key.answers, "category": key.category}
    return {
        "type": "question",
        "id": question.id,
        "question": question.text,
        "prompt": question.prompt,
        "max_new_tokens": question.max_new_tokens,
    } | {name: value for name, value in optional.items() if value is not None}
