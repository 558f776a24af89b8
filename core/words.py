"""Words and their stems, for metrics and for lexical retrieval."""

from __future__ import annotations

import re
import string
import unicodedata
from collections.abc import Callable, Sequence
from itertools import chain
from typing import TypeVar

from .porter import porter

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
TYPOGRAPHIC = str.maketrans("‘’‚‛ʼ“”„‟«»‐‑‒–—―−", "'''''" + '""""""' + "-------")
_NOT_WORDS = (string.punctuation + string.whitespace).encode()
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
LONGEST_STEMMED = 200
"""The stemmer's time grows with the square of a word's length."""
MOST_STEMMED = 100_000
"""Different words of one task's answers. Real answers have far fewer, and made-up ones are slow."""

T = TypeVar("T")
Stemmer = Callable[[str], str]


class _Remembered(dict[str, T]):
    """A function's results. Looking one up takes half the time that `lru_cache` does."""

    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, text: str) -> T:
        if len(self) >= 2**18:
            self.clear()
        self[text] = result = self._function(text)
        return result


def remembered(function: Callable[[str], T]) -> Callable[[str], T]:
    return _Remembered(function).__getitem__


def _stem_however_short(word: str) -> str:
    return porter()(word) if len(word) <= LONGEST_STEMMED else word


def _stem(word: str) -> str:
    """As `rouge-score` stems: only words of over three letters."""
    return stem_however_short(word) if len(word) > 3 else word


stem_however_short: Stemmer = remembered(_stem_however_short)
stem: Stemmer = remembered(_stem)


def limited(
    stemmed: Callable[[str], T], unstemmed: Callable[[str], T], answers: Sequence[str]
) -> Callable[[str], T]:
    """`stemmed` for the first `MOST_STEMMED` different words of these answers, then `unstemmed`."""
    if sum(map(len, answers)) < 4 * MOST_STEMMED:
        return stemmed  # So short a text has no room for them, and counting takes time.
    known: dict[str, T] = {}

    def either(word: str) -> T:
        if word not in known and len(known) < MOST_STEMMED:
            known[word] = stemmed(word)
        return known[word] if word in known else unstemmed(word)

    return remembered(either)


def folded(text: str) -> str:
    """The text with plain quotes, dashes, digits and spaces in place of typographic ones."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(TYPOGRAPHIC)


def squeezed(text: str) -> bytes:
    """Text without its case, spacing and punctuation, so that cosmetic changes hide no copy."""
    if not text.isascii():
        text = _NOT_ASCII.sub(_letters_of, unicodedata.normalize("NFKC", text))
    return text.lower().encode().translate(None, _NOT_WORDS)


def _letters_of(run: re.Match[str]) -> str:
    return "".join(WORD.findall(run[0]))


def _stems_between_spaces(text: str) -> tuple[str, ...]:
    return tuple(stem(word) for word in WORD.findall(text.lower()) if word not in FUNCTION_WORDS)


_stems_of = remembered(_stems_between_spaces)


def content_stems(text: str) -> list[str]:
    return list(chain.from_iterable(map(_stems_of, text.split())))
