"""multi-turn123's event streams: a row holds a `sequence` of transcripts and questions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..episodes import Episode, Script
from ..seeded import Seeded
from .fields import Fields, Row
from .shape import Shape

if TYPE_CHECKING:
    from ..suite import Task

USUAL = {
    "sequence": ["sequence"],
    "text": ["transcript_text"],
    "question": ["question", "question_text", "query"],
    "answers": ["answers", "answer", "answer_text"],
    "source": ["transcript_id"],
    "evidence": ["evidence"],
    "category": ["category"],
}
GROUP_SIZE = 3
SHIFTED = 2


def fits(task: Task, row: Row) -> bool:
    def is_sequence(cell: object) -> bool:
        return isinstance(cell, list) and any(
            isinstance(i, dict) and "item_type" in i for i in cell
        )

    return "sequence" in task.fields or "sequence" in row or any(map(is_sequence, row.values()))


def episodes(task: Task, rows: Iterable[Row]) -> Iterator[Episode]:
    fields = Fields(task, USUAL)
    for number, row in enumerate(rows):
        items = _as_items(fields.require(row, "sequence", number))
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise fields.error(number, "the sequence must be a list of objects.")
        script = Script(task.id, number)
        sources: dict[str, int] = {}
        for item in items:
            match item.get("item_type"):
                case "transcript":
                    sources[str(fields.find(item, "source"))] = len(script.texts)
                    script.read(fields.text(fields.require(item, "text", number), "text", number))
                case "question":
                    _ask(script, item, fields, sources)
                case other:
                    raise fields.error(
                        number, f'item_type is {other!r:.40}, not "transcript" or "question".'
                    )
        yield script.episode()


def _as_items(cell: object) -> object:
    """`datasets.Sequence` stores a list of objects as an object of lists."""
    columns = list(cell.values()) if isinstance(cell, dict) else []
    if not isinstance(cell, dict) or not all(
        isinstance(each, list) and len(each) == len(columns[0]) for each in columns
    ):
        return cell
    return [dict(zip(cell, item, strict=True)) for item in zip(*columns, strict=True)]


def _ask(script: Script, item: Row, fields: Fields, sources: dict[str, int]) -> None:
    question = fields.strings(item, "question", script.row)[0]
    answers = fields.strings(item, "answers", script.row)
    evidence = fields.find(item, "evidence") or []
    quotes = [str(quote) for quote in (evidence if isinstance(evidence, list) else [evidence])]
    if not quotes and fields.task.kind.quotes_context:
        quotes = answers
    category = fields.find(item, "category")
    script.ask(
        question,
        answers,
        source=_source(script, item, fields, sources),
        evidence=quotes,
        category=None if category is None else str(category),
    )


def _source(script: Script, item: Row, fields: Fields, sources: dict[str, int]) -> int | None:
    if len(script.texts) == 1:
        return 0
    if not script.texts or fields.task.fields.get("source") == "":
        return None
    hint = '   # or source = "", to go without the slices'
    name = str(fields.require(item, "source", script.row, otherwise=hint))
    if name not in sources:
        raise fields.error(script.row, f"a question is about {name!r}, which has not been read.")
    return sources[name]


SEQUENCE = Shape(episodes, fits)


@dataclass(frozen=True)
class Document:
    """A long text with its questions: each has `question`, `answers` and maybe `evidence`."""

    id: str
    text: str
    questions: Sequence[Row]


def grouped_rows(documents: Sequence[Document], seed: str) -> Iterator[Row]:
    """Rows by multi-turn123's recipe.

    Texts come in groups of three. The last two questions of each text but the final one move to a
    random place after the next text.
    """
    for number, first in enumerate(range(0, len(documents), GROUP_SIZE)):
        group = documents[first : first + GROUP_SIZE]
        random = Seeded(f"{seed}/{number}")
        sequence: list[Row] = []
        moved: list[Row] = []
        for document in group:
            source = {"transcript_id": document.id}
            asked: list[Row] = [
                {"item_type": "question", **source, **question} for question in document.questions
            ]
            stay = asked if document is group[-1] else asked[:-SHIFTED]
            sequence.append({"item_type": "transcript", **source, "transcript_text": document.text})
            sequence += random.scatter(moved, among=stay)
            moved = asked[len(stay) :]
        yield {
            "sample_id": f"{seed}/{number}",
            "group_size": len(group),
            "shift_last_n": SHIFTED,
            "transcript_ids": [document.id for document in group],
            "sequence": sequence,
        }
