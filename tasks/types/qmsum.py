"""Summaries of meetings, scored by ROUGE."""

from __future__ import annotations

from math import cbrt, prod

from ...core.words import limited, stem
from ..fair_play import CopiedReferences, empty_answers, long_answers, one_answer
from ..metrics.parts import Parts, mean_of
from ..needs import never_holds
from ..sheet import AnswerSheet
from ..task_type import TaskType


def measure(sheet: AnswerSheet) -> dict[str, Parts]:
    from ..metrics.rouge import (
        rouge_of,  # Its library is slow to import, and validating needs none.
    )

    stemmer = limited(stem, [prediction.text for _, prediction in sheet.pairs])
    scores = [rouge_of(p.text, question.answers, stemmer) for question, p in sheet.pairs]
    one, two, longest = zip(*scores, strict=True)
    return {
        "rouge": mean_of([cbrt(prod(three)) for three in scores]),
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
    holds=never_holds,
    fair_play=(one_answer, empty_answers, long_answers(), CopiedReferences(0.1)),
    has_right_answers=False,
)
