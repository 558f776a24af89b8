"""A short answer as the words that `qa` compares, with its values in their standard spelling."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from ...core.text.answers import declines, without_side_remarks
from ...core.text.dates import COUNTED_FROM_A_DATE, MONTHS, WHOLE_DATE, days_meant
from ...core.text.values import readable, standard_spellings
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
OPENING = re.compile(
    rf"\W*(?:(?:{HEDGE}[ ,]+)?(?:(?P<yes>yes)\b|no\b|(?<=ly )not\b(?! \w))"
    rf"|(?:(?:very|highly) )?unlikely\b|(?P<likely>{HEDGE})(?=\s*(?:[.;!]|$)))"
)
ENDS_THE_VERDICT = re.compile(r"\s*(?:[.,;:!(]|- |$|since\b|because\b|as\b)")
VERDICTS = frozenset({"yes", "no"})
DIRECTION = re.compile(rf"\b(before|after)(?= (?:\d\d? )?(?:{'|'.join(MONTHS)})\b)")
"""Before a date, these words are part of the answer."""


UNITS = {"minute": (1, "min"), "hour": (60, "min"), "day": (1, "d"), "week": (7, "d")}
UNITS |= {"month": (1, "mo"), "year": (12, "mo")}
DURATION = rf"(?<![\d./:])(\d{{1,6}}(?:\.\d{{1,3}})?)[ -]+(?:\w+ )??({'|'.join(UNITS)})s?\b"
HOW_MANY = re.compile(r"(?i)\bhow many\b")


def token_lists(text: str) -> list[list[str]]:
    """For each reading of the text, its tokens after SQuAD's normalisation."""
    return [_tokens(each) for reading in _readings(text) for each in _with_days(reading)]


def stem_sets(text: str) -> list[frozenset[str]]:
    """For each reading of the text: the stems of its words, each whole date and duration, and
    its verdict."""
    readings = [each for reading in _readings(text) for each in _with_days(reading)]
    sets = [
        frozenset([*map(stem, _words(r)), *re.findall(WHOLE_DATE, r), *_durations(r)])
        for r in readings
    ]
    opening = OPENING.match(readable(text[:100]))
    if not opening or (
        declines(text) and not ENDS_THE_VERDICT.match(opening.string, opening.end())
    ):
        return sets  # "No idea" is no verdict.
    return [each - VERDICTS | {_verdict(opening)} for each in sets]


def wanted_stems(reference: str, question: str) -> list[frozenset[str]]:
    """For each reading of a reference, its content stems minus those of the question.

    Where that leaves none, all its content stems are wanted, or else all its words. Of a yes or a
    no with its reasons, only that is wanted. "The Friday before" a date is also that day, whole.
    A duration is wanted whole, and of a count with its items, the count.
    """
    opening = OPENING.match(readable(reference))
    if opening and ENDS_THE_VERDICT.match(opening.string, opening.end()):
        return [frozenset({_verdict(opening)})]
    asked, readings = _content(_readings(question)[0]) - VERDICTS, _readings(reference)
    lone = re.fullmatch(rf"(?:about |around |for )?{DURATION}(?: ago)?\W*", readings[0])
    if lone:
        bare = [frozenset({lone[1]})] if stem(lone[2]) in asked else []
        return [frozenset(_durations(readings[0])), *bare]
    numbers = NUMERIC.findall(re.split(r"[:(]|\. ", readings[0])[0])
    if HOW_MANY.search(question) and len(set(numbers) - asked) == 1:
        return [frozenset(numbers) - asked]
    counted = re.fullmatch(rf"(?:(?:on|in|the|a|last) )*{COUNTED_FROM_A_DATE}\W*", readings[0])
    return [
        _content(reading) - asked or _content(reading) or frozenset(map(stem, _words(reading)))
        for reading in readings
    ] + [frozenset({day}) for day in (days_meant(counted) if counted else ())]


def _durations(reading: str) -> list[str]:
    """Each duration as one word, in its smallest unit, so that two weeks are 14 days."""
    return [
        f"{float(count) * UNITS[unit][0]:g} {UNITS[unit][1]}"
        for count, unit in re.findall(DURATION, reading)
    ]


def _readings(text: str) -> list[str]:
    """An ambiguous date gives a text two readings. In each, "may" is only ever the month, and
    "no" only ever the answer: their other uses become the function words "might" and "not"."""
    text = VERB_MAY.sub("might", folded(text.replace("—", " — ")))
    start, rest = text[:READ_FOR_VALUES], text[READ_FOR_VALUES:].lower()
    readings = (HAN_AND_KANA.sub(r" \g<0> ", spelling + rest) for spelling in _spellings(start))
    return [" ".join(reading.split()) for reading in readings]


@lru_cache(maxsize=2**13)
def _spellings(text: str) -> list[str]:
    """Several metrics read each answer, and every submission has the same references."""
    text = without_side_remarks(readable(text))
    unaccented = re.sub("(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", text))
    return standard_spellings(_with_one_verdict(OTHER_NO.sub("not", unaccented)))


def _with_days(reading: str) -> list[str]:
    """A text that says "the Friday before" a date also has a reading that names that day."""

    def named(counted: re.Match[str]) -> str:
        return days[0] if len(days := days_meant(counted)) == 1 else counted[0]

    return list(dict.fromkeys([reading, re.sub(COUNTED_FROM_A_DATE, named, reading)]))


def _verdict(opening: re.Match[str]) -> str:
    return "yes" if opening["yes"] or opening["likely"] else "no"


def _with_one_verdict(text: str) -> str:
    """A yes or no that opens a text stands without its hedge, and no later word overturns it."""
    if not (opening := OPENING.match(text)):
        return text
    rest = re.sub(r"\b(?:yes|no)\b", "", text[opening.end() :])
    return f"{_verdict(opening)} {rest}"


def _tokens(reading: str) -> list[str]:
    """Articles and punctuation stay if nothing else is left, as in the answer "A"."""
    pieces = reading.split()
    words = list(filter(None, map(_without_punctuation, pieces)))
    return [word for word in words if word not in ARTICLES] or words or pieces


def _without_punctuation(word: str) -> str:
    if NUMERIC.fullmatch(word):
        return word
    return "".join(c for c in word if unicodedata.category(c)[0] not in "PS")


def _words(reading: str) -> list[str]:
    pieces = reading.split()
    parts = ([piece] if NUMERIC.fullmatch(piece) else WORD.findall(piece) for piece in pieces)
    return [word for words in parts for word in words] or pieces


def _content(reading: str) -> frozenset[str]:
    kept = {"may", "no", *DIRECTION.findall(reading)}
    return frozenset(stem(w) for w in _words(reading) if w not in FUNCTION_WORDS or w in kept)
