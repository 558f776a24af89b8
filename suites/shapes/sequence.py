"""multi-turn123's event streams: a row holds a `sequence` of transcripts and questions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ...core.episodes import Script
from ...core.tables import Row, rows_of_columns
from ..task import Task
from .fields import Fields, Shape

USUAL = {
    "sequence": ["sequence"],
    "text": ["transcript_text"],
    "time": ["time", "transcript_time"],
    "question": ["question", "question_text", "query"],
    "answers": ["answers", "answer", "answer_text"],
    "source": ["transcript_id"],
    "evidence": ["evidence"],
    "category": ["category"],
    "value_kind": ["value_kind"],
    "question_time": ["question_time", "time"],
    "key": ["key"],
    "rubric": ["rubric"],
}


def fits(task: Task, row: Row) -> bool:
    def is_sequence(cell: object) -> bool:
        return isinstance(cell, list) and any(
            isinstance(i, dict) and "item_type" in i for i in cell
        )

    return "sequence" in task.fields or "sequence" in row or any(map(is_sequence, row.values()))


def scripts(task: Task, rows: Iterable[Row]) -> Iterator[Script]:
    fields = Fields(task, USUAL)
    for number, row in enumerate(rows):
        cell = fields.require(row, "sequence", number)
        # `datasets.Sequence` stores a list of objects as an object of lists.
        items = rows_of_columns(cell) or cell
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise fields.error(number, "the sequence must be a list of objects.")
        script = Script(number)
        sources: dict[str, int] = {}
        for item in items:
            match item.get("item_type"):
                case "transcript":
                    sources[str(fields.find(item, "source"))] = len(script.texts)
                    text = fields.text(fields.require(item, "text", number), "text", number)
                    script.read(fields.timed(text, item))
                case "question":
                    _ask(script, item, fields, sources)
                case other:
                    raise fields.error(
                        number, f'item_type is {other!r:.40}, not "transcript" or "question".'
                    )
        yield script


def _ask(script: Script, item: Row, fields: Fields, sources: dict[str, int]) -> None:
    question = fields.strings(item, "question", script.row)[0]
    value_kind = fields.value_kind(fields.find(item, "value_kind"), script.row)
    answers = fields.references(fields.require(item, "answers", script.row), script.row)
    evidence = fields.find(item, "evidence") or []
    quotes = [str(quote) for quote in (evidence if isinstance(evidence, list) else [evidence])]
    if not quotes and fields.task.kind.quotes_context:
        quotes = answers
    script.ask(
        question,
        answers,
        source=_source(script, item, fields, sources),
        evidence=quotes,
        value_kind=value_kind,
        **fields.about_a_question(lambda role: fields.find(item, role)),
    )


def _source(script: Script, item: Row, fields: Fields, sources: dict[str, int]) -> int | None:
    if len(script.texts) == 1:
        return 0
    if not script.texts or fields.task.fields.get("source") == "":
        return None
    if fields.task.official and fields.find(item, "source") is None:
        return None
    hint = '   # or source = "", to go without the slices'
    name = str(fields.require(item, "source", script.row, otherwise=hint))
    if name not in sources:
        raise fields.error(script.row, f"a question is about {name!r}, which has not been read.")
    return sources[name]


SEQUENCE = Shape(scripts, fits)
