"""Making rows as multi-turn123 does: texts in groups, with some questions held back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..core.rows import Row
from ..core.seeded import Seeded

GROUP_SIZE = 3
SHIFTED = 2


@dataclass(frozen=True)
class Document:
    """A long text with its questions. Each has `question`, `answers` and maybe `evidence`."""

    id: str
    text: str
    questions: Sequence[Row]


def grouped_rows(documents: Sequence[Document], seed: str) -> Iterator[Row]:
    """Make rows by multi-turn123's recipe.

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
