"""A short answer as the words that `qa` compares, with its values in their standard spelling."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from ...core.text.values import standard_spellings
from ...core.text.words import FUNCTION_WORDS, WORD, folded, stem

READ_FOR_VALUES = 2500
"""Characters. Finding values is slow, and an answer that is longer than this earns little."""
ARTICLES = ("a", "an", "the")
HAN_AND_KANA = re.compile("[\u3005\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f]")
NUMERIC = re.compile(r"-?\d+(?:[.:/]\d+)*")
"""A value in its standard spelling. Unlike other words, it keeps its punctuation."""

HEDGE = r"(?:(?:most|very|almost) )?(?:likely|probably|presumably|possibly|certainly|definitely)"
VERB_MAY = re.compile(
    r"(?=[Mm]ay )"  # This comes first so that the slower tests are made in few places.
    r"(?<!\d )(?<!\b(?:in|of|by|to) )(?<!\b(?:mid|and)[ -])(?<!\b(?:late|last|next|this|from) )"
    r"(?<!\b(?:early|since|until) )\b(?:may(?= (?!and\b|or\b|to\b|of\b)[a-z])|May(?= I\b| be\b))"
)
OTHER_NO = re.compile(
    r"\bno(?=[ -](?!(?:i|s?he|it|we|they|there|the|because|since|as|but|never|not)\b)\w)"
)
"""As in "no pets" or "no one", where it does not answer a question."""
OPENING = re.compile(rf"\W*(?:{HEDGE}[ ,]+)?(?:(yes|no)\b|(?<=ly )not\b(?! \w))")


def token_lists(text: str) -> list[list[str]]:
    """For each reading of the text, its tokens after SQuAD's normalisation."""
    return [_tokens(reading) for reading in _readings(text)]


def stem_sets(text: str) -> list[frozenset[str]]:
    """For each reading of the text, the stems of all its words."""
    return [frozenset(map(stem, _words(reading))) for reading in _readings(text)]


def wanted_stems(reference: str, question: str) -> list[frozenset[str]]:
    """For each reading of a reference, its content stems minus those of the question.

    Where that leaves none, all its content stems are wanted, or else all its words.
    """
    asked = _content(_readings(question)[0]) - {"yes", "no"}
    return [
        _content(reading) - asked or _content(reading) or frozenset(map(stem, _words(reading)))
        for reading in _readings(reference)
    ]


def _readings(text: str) -> list[str]:
    """An ambiguous date gives a text two readings. In each, "may" is only ever the month, and
    "no" only ever the answer: their other uses become the function words "might" and "not"."""
    text = VERB_MAY.sub("might", HAN_AND_KANA.sub(r" \g<0> ", folded(text)))
    start, rest = text[:READ_FOR_VALUES], text[READ_FOR_VALUES:].lower()
    return [spelling + rest for spelling in _spellings(start)]


@lru_cache(maxsize=2**13)
def _spellings(text: str) -> list[str]:
    """Several metrics read each answer, and every submission has the same references."""
    return standard_spellings(_with_one_verdict(OTHER_NO.sub("not", text.lower())))


def _with_one_verdict(text: str) -> str:
    """A yes or no that opens a text stands without its hedge, and no later word overturns it."""
    if not (opening := OPENING.match(text)):
        return text
    rest = re.sub(r"\b(?:yes|no)\b", "", text[opening.end() :])
    return f"{opening[1] or 'no'} {rest}"


def _tokens(reading: str) -> list[str]:
    """Articles and punctuation stay if nothing else is left, as in the answer "A"."""
    pieces = reading.split()
    words = list(filter(None, map(_without_punctuation, pieces)))
    return [word for word in words if word not in ARTICLES] or words or pieces


@lru_cache(maxsize=2**16)
def _without_punctuation(word: str) -> str:
    if NUMERIC.fullmatch(word):
        return word
    return "".join(c for c in word if unicodedata.category(c)[0] not in "PS")


def _words(reading: str) -> list[str]:
    pieces = reading.split()
    parts = ([piece] if NUMERIC.fullmatch(piece) else WORD.findall(piece) for piece in pieces)
    return [word for words in parts for word in words] or pieces


def _content(reading: str) -> frozenset[str]:
    words = _words(reading)
    return frozenset(stem(w) for w in words if w not in FUNCTION_WORDS or w in ("may", "no"))
