"""multi-turn123's PrefEval rows: one long history, then one question."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ...core.episodes import Script, Text, Turn
from ...core.tables import Row
from ..task import Task
from .fields import Fields, Shape

USUAL = {"text": ["context"], "question": ["queries"], "answers": ["answers"], "time": ["time"]}
ROLE = r"(?im)^(?:#+ |\[|<\|?)?(user|assistant|system|human)(?::|\]:?|\|?>) ?"


def fits(task: Task, row: Row) -> bool:
    columns = [task.fields.get(role, names[0]) for role, names in USUAL.items() if role != "time"]
    has_its_columns = all(column in row for column in columns)
    return task.fields.keys() <= USUAL.keys() and ("text" in task.fields or has_its_columns)


def scripts(task: Task, rows: Iterable[Row]) -> Iterator[Script]:
    """`labels` and `segment_meta` are never read: they give the answer away."""
    fields = Fields(task, USUAL)
    for number, row in enumerate(rows):
        script = Script(number)
        text = _with_turns(fields.text(fields.require(row, "text", number), "text", number))
        script.read(fields.timed(text, row))
        preference = fields.strings(row, "answers", number)[:1]
        question = fields.strings(row, "question", number)[0]
        script.ask(question, preference, source=0, evidence=preference)
        yield script


def _with_turns(history: Text) -> Text:
    """The dataset gives its histories only as a string, with a role before each turn."""
    if history.turns or not re.match(ROLE, history.lstrip()):
        return history
    _, *parts = re.split(ROLE, history.lstrip())
    return Text(history, map(Turn, parts[::2], map(str.strip, parts[1::2])))


STATIC = Shape(scripts, fits)
