"""`official_f1`: LoCoMo's own metric (Maharana et al. 2024), which punishes a long answer."""

from __future__ import annotations

import re
import string
from statistics import fmean

from ...core.text.words import Stemmer, limited, stem_however_short
from ..sheet import AnswerSheet
from . import Parts, mean_of, token_f1

PUNCTUATION = str.maketrans("", "", string.punctuation)


def measure(sheet: AnswerSheet) -> Parts:
    stemmer = limited(stem_however_short, [p.text for _, p in sheet.pairs])
    return mean_of(
        [
            max((official_f1(p.text, str(r), q.category, stemmer) for r in q.answers), default=0)
            for q, p in sheet.pairs
        ]
    )


def official_f1(
    answer: str, reference: str, category: str | None, stemmer: Stemmer = stem_however_short
) -> float:
    reference = scored_reference(reference, category)
    if category != "multi-hop":
        return token_f1(_stems(answer, stemmer), _stems(reference))
    parts = [_stems(part, stemmer) for part in set(answer.split(","))]
    wanted = map(_stems, reference.split(","))
    return fmean(max(token_f1(part, each) for part in parts) for each in wanted)


def scored_reference(reference: str, category: str | None) -> str:
    """An open-domain reference gives its reasons after a semicolon."""
    return reference.partition(";")[0].strip() if category == "open-domain" else reference


def _stems(text: str, stemmer: Stemmer = stem_however_short) -> list[str]:
    words = re.sub(r"\b(?:an?|the|and)\b", " ", text.lower().translate(PUNCTUATION)).split()
    return list(map(stemmer, words))
