"""Summaries of meetings, scored by ROUGE (Lin 2004) as `rouge-score` has it, with its stemmer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import cbrt, prod

from ..answered import Answered
from ..words import Stemmer, limited, stem
from .fair_play import copied_references, empty_answers, long_answers, one_answer
from .parts import Parts, f_measure, mean_of, overlap
from .task_type import TaskType

SPACE_FOR_THE_REST = bytes(c if c < 128 and chr(c).isalnum() else 32 for c in range(256))


def _stems(text: str, stemmer: Stemmer = stem) -> list[str]:
    return list(map(stemmer, text.lower().encode().translate(SPACE_FOR_THE_REST).decode().split()))


@lru_cache(maxsize=2**12)
def _reference(text: str) -> tuple[list[str], dict[object, int], dict[object, int]]:
    stems = _stems(text)
    return stems, dict(Counter(stems)), dict(Counter(pairwise(stems)))


def rouge(answer: str, references: Sequence[object], stemmer: Stemmer = stem) -> list[float]:
    """ROUGE-1, ROUGE-2 and ROUGE-L, each against its best reference."""
    from rapidfuzz.distance import LCSseq

    stems = _stems(answer, stemmer)
    each = [
        (
            f_measure(overlap(stems, singles), len(stems), len(wanted)),
            f_measure(overlap(pairwise(stems), pairs), len(stems) - 1, len(wanted) - 1),
            f_measure(LCSseq.similarity(stems, wanted), len(stems), len(wanted)),
        )
        for wanted, singles, pairs in map(_reference, references)
    ]
    return [max(column) for column in zip(*each, strict=True)]


def measure(task: Answered) -> dict[str, Parts]:
    stemmer = limited(stem)
    each = [rouge(p.text, query.answers, stemmer) for query, p in task.pairs]
    one, two, longest = zip(*each, strict=True)
    return {
        "rouge": mean_of([cbrt(prod(three)) for three in each]),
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
    version=2,
    fair_play=(one_answer, empty_answers, long_answers(), copied_references(0.1)),
)
