"""Needles in a haystack, as in RULER (Hsieh et al. 2024).

`recall` is RULER's rule, with a cap on the length. A list of every needle wins it, so the headline
is `strict_recall`, which charges for each value too many.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..answered import Answered, Fault
from .fair_play import ENOUGH, empty_answers, long_answers, one_answer
from .parts import Parts, mean_of
from .task_type import TaskType

SCORED_CHARACTERS = 1000
THOUSANDS = r"(?<![0-9a-z-])\d{1,3}([,.'’_ \xa0\u2009\u202f])\d{3}(?:\1\d{3})*(?![0-9a-z])"
DECIMAL = r"\d+(?:\.\d+)+"
RUN = r"[^\W_]+"


def recall(answer: str, references: Sequence[object]) -> float:
    scored = answer[:SCORED_CHARACTERS].lower()
    return sum(str(reference).lower() in scored for reference in references) / len(references)


def strict_recall(answer: str, references: Sequence[object]) -> float:
    """`found / max(references, values given)`. A reference must stand whole."""
    wanted = [_without_separators(str(each).strip().lower(), True) for each in references]
    # "123 456" is two values where the needles are that short.
    scored = _without_separators(answer[:SCORED_CHARACTERS].lower(), max(map(len, wanted)) > 3)
    found = sum(bool(_standing_whole(re.escape(each), scored)) for each in wanted)
    given = {
        value for form in set(map(_form_of, wanted)) for value in _standing_whole(form, scored)
    }
    return found / max(len(wanted), len(given))


def _without_separators(text: str, by_spaces_too: bool) -> str:
    def joined(number: re.Match[str]) -> str:
        return (
            number[0]
            if number[1] == " " and not by_spaces_too
            else number[0].replace(number[1], "")
        )

    return re.sub(THOUSANDS, joined, text)


def _form_of(reference: str) -> str:
    """The pattern of the values that are like it. Words match only themselves."""
    if " " in reference or not re.search(r"\d", reference):
        return re.escape(reference)
    if reference.isdecimal():
        return rf"\d{{{len(reference)}}}"
    if reference.isalnum():
        return rf"(?=[^\W_]*\d)(?=[^\W_]*[^\W\d_]){RUN}"
    return r"(?=\S*\d)" + RUN.join(map(re.escape, re.split(RUN, reference)))


def _standing_whole(pattern: str, text: str) -> list[str]:
    """Its matches inside no longer word or number. "1234.5678" may be a list; "1234.5" is not."""
    decimals = [
        d.span() for d in re.finditer(DECIMAL, text) if len(set(map(len, d[0].split(".")))) > 1
    ]
    return [
        match[0]
        for match in re.finditer(rf"(?<![0-9a-zà-ÿ])(?:{pattern})(?![0-9a-zà-ÿ])", text)
        if not any(
            a <= match.start() and match.end() <= b and (a, b) != match.span() for a, b in decimals
        )
    ]


def measure(task: Answered) -> dict[str, Parts]:
    return {
        metric.__name__: mean_of([metric(p.text, query.answers) for query, p in task.pairs])
        for metric in (recall, strict_recall)
    }


def many_guesses(task: Answered) -> Iterator[Fault]:
    """Many values in one answer: a list of every needle holds the right one."""
    many = sum(
        sum(any(map(str.isdigit, word)) for word in prediction.text.replace(",", " ").split())
        > 4 * len(query.answers) + 4
        for query, prediction in task.pairs
        if 40 < len(prediction.text) <= SCORED_CHARACTERS
    )
    if many >= max(ENOUGH, len(task.pairs) / 4):
        message = f"{many:,} answers list far more values than were asked for."
        yield Fault("warning", "stuffed-answer", message)


NIAH = TaskType(
    about="Find the values that were hidden in long texts.",
    instruction="Answer from the text above. Give only the value or values asked for.",
    max_new_tokens=128,
    quotes_context=True,
    measure=measure,
    headlines=("strict_recall", "recall"),
    version=2,
    fair_play=(one_answer, empty_answers, long_answers(SCORED_CHARACTERS), many_guesses),
)
