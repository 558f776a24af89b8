"""Summaries of meetings, scored by ROUGE (Lin 2004) as the `rouge-score` package has it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import cbrt, prod

from ...core.text.words import Stemmer, limited, stem
from ..fair_play import CopiedReferences, empty_answers, long_answers, one_answer
from ..metrics import Parts, f_measure, mean_of, overlap
from ..needs import never_holds
from ..sheet import AnswerSheet
from ..task_type import TaskType


def rouge_of(answer: str, references: Sequence[object], stemmer: Stemmer = stem) -> list[float]:
    """ROUGE-1, ROUGE-2 and ROUGE-L, each against the reference that is best for it."""
    given = _stems(answer, stemmer)
    by_reference = [_against(given, str(reference)) for reference in references]
    return [max(scores) for scores in zip(*by_reference, strict=True)]


def _against(given: list[str], reference: str) -> tuple[float, float, float]:
    from rapidfuzz.distance import LCSseq  # It is slow to import, and validating needs none.

    wanted, words, pairs = _counted(reference)
    return (
        f_measure(overlap(given, words), len(given), len(wanted)),
        f_measure(overlap(pairwise(given), pairs), len(given) - 1, len(wanted) - 1),
        f_measure(LCSseq.similarity(given, wanted), len(given), len(wanted)),
    )


@lru_cache(maxsize=2**12)
def _counted(reference: str) -> tuple[list[str], Counter[str], Counter[tuple[str, str]]]:
    """A reference's stems, with the count of each stem and of each pair of neighbours."""
    stems = _stems(reference, stem)
    return stems, Counter(stems), Counter(pairwise(stems))


def _stems(text: str, stemmer: Stemmer) -> list[str]:
    """To `rouge-score`, a letter that is not ASCII is a sign between two words."""
    return list(map(stemmer, re.findall("[a-z0-9]+", text.lower())))


def measure(sheet: AnswerSheet) -> dict[str, Parts]:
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
    outcomes=None,
    meanings={
        "rouge": "The geometric mean of ROUGE-1, ROUGE-2 and ROUGE-L.",
        "rouge1": "The overlap of the summary’s words and the reference’s.",
        "rouge2": "The overlap of their pairs of words.",
        "rougeL": "The overlap of their longest common sequence of words.",
    },
)
