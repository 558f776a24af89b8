"""Needles in a haystack, as in RULER (Hsieh et al. 2024).

`recall` is RULER's rule, with a cap on the length. A list of every needle wins it, so the headline
is `strict_recall`, which charges for each value too many.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ...core.episodes import KeyedQuestion
from ...core.errors import Finding
from ...core.prediction import Prediction
from ...core.text.answers import final_answer, without_side_remarks
from ..fair_play import ENOUGH, HABIT, empty_answers, long_answers, one_answer
from ..metrics import Parts, mean_of
from ..needs import holds_needles
from ..sheet import AnswerSheet
from ..task_type import EXACT, TaskType

SCORED_CHARACTERS = 1000
THOUSANDS = re.compile(
    r"(?<![0-9a-z-])\d{1,3}([,.'’_ \xa0\u2009\u202f])\d{3}(?:\1\d{3})*(?![0-9a-z])"
)
DECIMAL = re.compile(r"(?<!\d)\d+(?:\.\d+)+")
STARTS, ENDS = re.compile(r"(?<![0-9a-zà-ÿ])"), re.compile(r"(?![0-9a-zà-ÿ])")
RUN = r"[^\W_]+"


def recall(answer: str, references: Sequence[object]) -> float:
    scored = answer[:SCORED_CHARACTERS].lower()
    return sum(str(reference).lower() in scored for reference in references) / len(references)


def strict_recall(answer: str, references: Sequence[object]) -> float:
    """The references found, over the larger of the number wanted and the number of values given.

    A reference must stand whole, and not inside a longer value. A needle is a code rather than a
    quantity, so 007 is not 7 here, as it is in `core/text/values.py`.
    """
    wanted, forms = _needles(tuple(references))
    # "123 456" is one value, unless the needles have only three digits.
    text = _without_separators(answer[:SCORED_CHARACTERS].lower(), max(map(len, wanted)) > 3)
    # "1234.5" is a decimal, but "1234.5678" may be two needles with a full stop between them.
    decimals = [d.span() for d in DECIMAL.finditer(text) if len(set(map(len, d[0].split(".")))) > 1]

    def is_whole(start: int, end: int) -> bool:
        inside = any(a <= start and end <= b and (a, b) != (start, end) for a, b in decimals)
        return bool(STARTS.match(text, start) and ENDS.match(text, end)) and not inside

    found = [each for each in wanted if any(is_whole(*span) for span in _places(each, text))]
    if not found:
        return 0.0
    given = {match[0] for form in forms for match in form.finditer(text) if is_whole(*match.span())}
    return len(found) / max(len(wanted), len(given.union(found)))


@lru_cache(maxsize=2**15)
def _needles(references: tuple[object, ...]) -> tuple[list[str], list[re.Pattern[str]]]:
    wanted = [_without_separators(str(each).strip().lower(), True) for each in references]
    forms = filter(None, set(map(_form_of, wanted)))
    return wanted, [re.compile(f"{STARTS.pattern}(?:{form}){ENDS.pattern}") for form in forms]


def _places(needle: str, text: str) -> Iterator[tuple[int, int]]:
    at = -1
    while (at := text.find(needle, at + 1)) >= 0:
        yield at, at + len(needle)


def _without_separators(text: str, by_spaces_too: bool) -> str:
    def joined(number: re.Match[str]) -> str:
        return (
            number[0]
            if number[1] == " " and not by_spaces_too
            else number[0].replace(number[1], "")
        )

    return THOUSANDS.sub(joined, text)


def _form_of(reference: str) -> str | None:
    """A pattern for the values that look like this reference, or None if it is made of words."""
    if " " in reference or not re.search(r"\d", reference):
        return None
    if reference.isdecimal():
        return rf"\d{{{len(reference)}}}"
    if reference.isalnum():
        return rf"(?=[^\W_]*\d)(?=[^\W_]*[^\W\d_]){RUN}"
    return r"(?=\S*\d)" + RUN.join(map(re.escape, re.split(RUN, reference)))


def _graded(question: KeyedQuestion, prediction: Prediction) -> str:
    return final_answer(prediction.reply_to(question.text))[:SCORED_CHARACTERS]


def measure(sheet: AnswerSheet) -> dict[str, Parts]:
    pairs = sheet.pairs
    return {
        "recall": mean_of([recall(p.text, q.answers) for q, p in pairs]),
        "strict_recall": mean_of(
            [strict_recall(without_side_remarks(_graded(q, p)), q.answers) for q, p in pairs]
        ),
    }


def many_guesses(sheet: AnswerSheet) -> Iterator[Finding]:
    """Warns of answers that list many values, since a list of every needle holds the right one."""
    many = sum(
        sum(any(map(str.isdigit, word)) for word in prediction.text.replace(",", " ").split())
        > 4 * len(question.answers) + 4
        for question, prediction in sheet.pairs
        if 40 < len(prediction.text) <= SCORED_CHARACTERS
    )
    if many >= max(ENOUGH, HABIT * len(sheet.pairs)):
        message = f"{many:,} answers list far more values than were asked for."
        yield Finding("warning", "stuffed-answer", message)


NIAH = TaskType(
    about="Find the values that were hidden in long texts.",
    instruction="Answer from the text above. Give only the value or values asked for.",
    max_new_tokens=128,
    quotes_context=True,
    measure=measure,
    headlines=("strict_recall", "recall"),
    version=5,
    fair_play=(one_answer, empty_answers, long_answers(SCORED_CHARACTERS), many_guesses),
    holds=holds_needles,
    outcomes=EXACT,
    graded=_graded,
    meanings={
        "strict_recall": "The share of the hidden values that were given. Extra values lower it.",
        "recall": "The share of the hidden values that stand anywhere in the reply.",
    },
)
