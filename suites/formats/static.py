"""multi-turn123's PrefEval rows: one long history, then one question."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ..episodes import Episode, Script
from ..text import Text, Turn
from .fields import Fields, Row
from .shape import Shape

if TYPE_CHECKING:
    from ..suite import Task

USUAL = {"text": ["context"], "question": ["queries"], "answers": ["answers"]}
ROLE = r"(?im)^(user|assistant|system|human): ?"


def fits(task: Task, row: Row) -> bool:
    columns = [task.fields.get(role, names[0]) for role, names in USUAL.items()]
    has_its_columns = all(column in row for column in columns)
    return task.fields.keys() <= USUAL.keys() and ("text" in task.fields or has_its_columns)


def episodes(task: Task, rows: Iterable[Row]) -> Iterator[Episode]:
    """`labels` and `segment_meta` are never read: they give the answer away."""
    fields = Fields(task, USUAL)
    for number, row in enumerate(rows):
        script = Script(task.id, number)
        script.read(_with_turns(fields.text(fields.require(row, "text", number), "text", number)))
        preference = fields.strings(row, "answers", number)[:1]
        question = fields.strings(row, "question", number)[0]
        script.ask(question, preference, source=0, evidence=preference)
        yield script.episode()


def _with_turns(history: Text) -> Text:
    """The dataset gives its histories only as a string, with a role before each turn."""
    if history.turns or not re.match(ROLE, history.lstrip()):
        return history
    _, *parts = re.split(ROLE, history.lstrip())
    return Text(history, map(Turn, parts[::2], map(str.strip, parts[1::2])))


STATIC = Shape(episodes, fits)


def chat_turns(exchanges: Iterable[tuple[str, str]]) -> list[Turn]:
    return [turn for said in exchanges for turn in map(Turn, ("User", "Assistant"), said)]


def history_row(
    filler: Sequence[tuple[str, str]], turn: int, *, preference: str, reply: str, question: str
) -> Row:
    """A row whose user states the preference at `turn`, counted from 1, among other turns."""
    pairs = [*filler[: turn - 1], (preference, reply), *filler[turn - 1 :]]
    return {
        "context": Text.spoken(chat_turns(pairs)),
        "queries": [question],
        "answers": [preference],
        "num_history_turns": len(pairs),
        "pref_insert_turn": turn,
    }
