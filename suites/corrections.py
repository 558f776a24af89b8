"""Fixing a task's references without changing its data.

Corrections apply after the fingerprint is taken, so submissions stay valid and are scored again.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import msgspec

from ..core.episodes import AnswerKey, KeyedQuestion, checksum_of
from ..core.errors import BenchError
from ..core.jsonl import read_objects
from ..tasks.forms import Form

EXAMPLE = 'Write {"id": "…", "answers": ["…"], "reason": "…"}, or "drop": true for "answers".'


class Correction(msgspec.Struct, forbid_unknown_fields=True):
    id: str
    reason: Annotated[str, msgspec.Meta(pattern=r"\S")]
    answers: Any = None
    drop: bool = False


def corrected(key: AnswerKey, file: Path, form: Form) -> AnswerKey:
    questions = {question.id: question for question in key.questions}
    changed: dict[str, KeyedQuestion | None] = {}
    for where, correction in read_corrections(file):
        id = correction.id
        if id not in questions:
            raise BenchError(
                f"{where}: task {key.task} has no question {id!r}. Its ids run from "
                f"{key.questions[0].id} to {key.questions[-1].id}; `bench data export` lists them."
            )
        try:
            answers = (
                None if correction.drop else form.references(questions[id], correction.answers)
            )
        except ValueError as wanted:
            raise BenchError(f'{where}: "answers" takes {wanted}.') from None
        changed[id] = None if answers is None else replace(questions[id], answers=answers)
    kept = (tuple(filter(None, (changed.get(q.id, q) for q in each))) for each in key.episodes)
    if not (episodes := tuple(filter(None, kept))):
        raise BenchError(f"{file} drops every question. Take task {key.task} out of the suite.")
    dropped = tuple(id for id, question in changed.items() if question is None)
    return replace(key, episodes=episodes, checksum=checksum_of(episodes), dropped=dropped)


def read_corrections(file: Path) -> Iterator[tuple[str, Correction]]:
    """Yield each correction after its place in the file, which error messages name."""
    seen: set[str] = set()
    for where, correction in read_objects(file, Correction, EXAMPLE):
        if correction.id in seen:
            raise BenchError(f"{where}: {correction.id} is corrected twice. Keep one line.")
        if correction.drop == (correction.answers is not None):
            raise BenchError(f'{where}: give either "answers" or "drop": true.')
        seen.add(correction.id)
        yield where, correction
