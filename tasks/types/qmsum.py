"""Summaries of meetings, scored by ROUGE."""

from __future__ import annotations

from functools import lru_cache
from math import cbrt, prod
from typing import TYPE_CHECKING

from ..fair_play import copied_references, empty_answers, long_answers, one_answer
from ..metrics.parts import Parts, mean_of
from ..sheet import AnswerSheet
from ..task_type import TaskType

if TYPE_CHECKING:
    from ..metrics.rouge import Rouge


@lru_cache(maxsize=8)
def _rouge(references: tuple[tuple[object, ...], ...]) -> Rouge:
    from ..metrics.rouge import Rouge

    return Rouge(references)


def measure(sheet: AnswerSheet) -> dict[str, Parts]:
    rouge = _rouge(tuple(question.answers for question, _ in sheet.pairs))
    one, two, longest = rouge.of([prediction.text for _, prediction in sheet.pairs]).tolist()
    return {
        "rouge": mean_of([cbrt(prod(three)) for three in zip(one, two, longest, strict=True)]),
        "rouge1": mean_of(one),
        "rouge2": mean_of(two),
        "rougeL": mean_of(longest),
    }


QMSUM = TaskType(
    about="Summarise what meetings said on a subject, some of them after a later meeting.",
    instruction="Answer from the meeting transcripts above, in one short paragraph.",
    max_new_tokens=512,
    measure=measure,
    headlines=("rouge", "rouge1", "rouge2", "rougeL"),
    version=3,
    fair_play=(one_answer, empty_answers, long_answers(), copied_references(0.1)),
)
