"""Words and their stems, for metrics and for lexical retrieval."""

from __future__ import annotations

import re
import string
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from itertools import filterfalse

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
_OTHER_SIGNS = re.compile(r"[^\x00-\x7f\w]")
"""The characters outside ASCII that are neither letters nor digits."""
LONGEST_STEMMED = 200
"""Longer words are not stemmed, since the time grows with the square of a word's length."""
MOST_STEMMED = 100_000
"""How many different words of one task's answers are stemmed. Real answers have far fewer, and
without a limit a file of made-up words could take minutes."""

Stemmer = Callable[[str], str]


@cache
def porter() -> Stemmer:
    """NLTK's Porter stemmer, which `rouge-score` and LoCoMo use. NLTK takes seconds to import."""
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer().stem


@cache
def stem_however_short(word: str) -> str:
    return porter()(word) if len(word) <= LONGEST_STEMMED else word


@cache
def stem(word: str) -> str:
    """Stem as `rouge-score` does, which leaves words of up to three letters alone."""
    return stem_however_short(word) if len(word) > 3 else word


def limited(stemmer: Stemmer, answers: Sequence[str]) -> Stemmer:
    """A stemmer for these answers that stems only their first `MOST_STEMMED` different words."""
    if sum(map(len, answers)) < 4 * MOST_STEMMED:
        return stemmer  # So short a text has no room for that many words.
    known: dict[str, str] = {}

    def within_the_limit(word: str) -> str:
        if word not in known and len(known) < MOST_STEMMED:
            known[word] = stemmer(word)
        return known.get(word, word)

    return within_the_limit


def folded(text: str) -> str:
    """The text with plain quotes, dashes, digits and spaces in place of typographic ones."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(TYPOGRAPHIC)


def squeezed(text: str) -> bytes:
    """The text without case, spacing and punctuation, so that such changes cannot hide a copy."""
    if not text.isascii():
        text = _OTHER_SIGNS.sub("", unicodedata.normalize("NFKC", text))
    return text.lower().encode().translate(None, _NOT_WORDS)


def words_of(text: str) -> list[str]:
    return WORD.findall(text.lower())


def content_stems(text: str) -> list[str]:
    return list(map(stem, filterfalse(FUNCTION_WORDS.__contains__, words_of(text))))
