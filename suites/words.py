"""Words and their stems, for metrics and for lexical retrieval."""

from __future__ import annotations

import re
import string
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain

FUNCTION_WORDS = frozenset(
    """a about above after again against all also am an and any are aren as at be because been
    before being below between both but by can cannot could couldn d did didn do does doesn doing
    don down due during each even ever few for from further had has hasn have haven having he her
    here hers herself him himself his how i if in into is isn it its itself just ll m may me might
    more most much must my myself never no nor not now of off on once only or other our ours out
    over own re s same shall she should shouldn so some such t than that the their theirs them then
    there these they this those through to too under until up upon us ve very was wasn we were
    what when where which while who whom why will with without won would wouldn you your
    yours""".split()  # noqa: SIM905
)
WORD = re.compile(r"[^\W_]+")
_NOT_WORDS = (string.punctuation + string.whitespace).encode()
LONGEST_STEMMED = 200
"""The stemmer's time grows with the square of a word's length."""


@lru_cache(maxsize=2**18)
def stem(word: str) -> str:
    """As `rouge-score` stems: NLTK's Porter stemmer, on words of over three letters."""
    return stem_however_short(word) if len(word) > 3 else word


@lru_cache(maxsize=2**18)
def stem_however_short(word: str) -> str:
    return _porter()(word) if len(word) <= LONGEST_STEMMED else word


def squeezed(text: str) -> bytes:
    """Text without its case, spacing and punctuation, so that cosmetic changes hide no copy."""
    if not text.isascii():
        text = "".join(WORD.findall(unicodedata.normalize("NFKC", text)))
    return text.lower().encode().translate(None, _NOT_WORDS)


def content_stems(text: str) -> list[str]:
    return list(chain.from_iterable(map(_stems_between_spaces, text.split())))


@lru_cache(maxsize=2**18)
def _stems_between_spaces(text: str) -> list[str]:
    return [stem(word) for word in WORD.findall(text.lower()) if word not in FUNCTION_WORDS]


@cache
def _porter() -> Callable[[str], str]:
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer().stem
