"""ROUGE (Lin 2004) as the `rouge-score` package has it, with its stemmer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from rapidfuzz.distance import LCSseq

from ...core.words import Stemmer, stem, words_of
from .parts import f_measure, overlap


def rouge_of(answer: str, references: Sequence[object], stemmer: Stemmer = stem) -> list[float]:
    """ROUGE-1, ROUGE-2 and ROUGE-L, each against the reference that is best for it."""
    given = _stems(answer, stemmer)
    by_reference = [_against(given, str(reference)) for reference in references]
    return [max(scores) for scores in zip(*by_reference, strict=True)]


def _against(given: list[str], reference: str) -> tuple[float, float, float]:
    wanted, words, pairs = _counted(reference)
    return (
        f_measure(overlap(given, words), len(given), len(wanted)),
        f_measure(overlap(pairwise(given), pairs), len(given) - 1, len(wanted) - 1),
        f_measure(LCSseq.similarity(given, wanted), len(given), len(wanted)),
    )


@lru_cache(maxsize=2**12)
def _counted(reference: str) -> tuple[list[str], dict[object, int], dict[object, int]]:
    """A reference's stems, with the count of each stem and of each pair of neighbours."""
    stems = _stems(reference, stem)
    return stems, dict(Counter(stems)), dict(Counter(pairwise(stems)))


def _stems(text: str, stemmer: Stemmer) -> list[str]:
    """To `rouge-score`, a letter that is not ASCII is a sign between two words."""
    return list(map(stemmer, words_of(text.lower().encode("ascii", "replace").decode())))
