"""Questions whose answers are exact values: phone numbers, amounts of money, dates or numbers.

An answer earns the number of its values that are right, over the larger of the number given and
the number wanted, so a list of candidates earns little. `correct` adds that up, takes off one for
each unanswerable question that got a value, and divides by the number of answerable questions.
`made_up` is the share of the unanswerable questions that got a value.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...core.episodes import KeyedQuestion
from ...core.errors import Finding
from ...core.prediction import Prediction
from ...core.text.answers import (
    LONGEST_ANSWER,
    answer_with_values,
    declines,
    values_given,
)
from ...core.text.values import KINDS, Value
from ..fair_play import empty_answers, long_answers, one_answer
from ..forms.exact_values import EXACT_VALUES, kind_of, wanted_values
from ..forms.free_text import UNKNOWN
from ..metrics import Parts
from ..needs import holds_values
from ..sheet import AnswerSheet
from ..task_type import EXACT, Curve, TaskType


def measure(sheet: AnswerSheet) -> dict[str, Parts]:
    earned, made_up = [], []
    for question, prediction in sheet.pairs:
        given = _given(question, prediction)
        is_made_up = bool(given) and not question.answers
        earned.append(-1.0 if is_made_up else _share_right(given, wanted_values(question)))
        made_up.append(float(is_made_up))
    answerable = [float(bool(question.answers)) for question, _ in sheet.pairs]
    return {
        "correct": (earned, answerable),
        "made_up": (made_up, [1 - each for each in answerable]),
    }


def lost_to_wording(sheet: AnswerSheet) -> Iterator[Finding]:
    """Counts the replies that may have known more than they earn, so that no loss is silent."""
    among_others, unread = [], []
    for question, prediction in sheet.pairs:
        given, wanted = _given(question, prediction), wanted_values(question)
        if len(given) > len(wanted) and _share_right(given, wanted):
            among_others.append(prediction.line)
        elif not given and (reply := _graded(question, prediction)).strip() and not declines(reply):
            unread.append(prediction.line)
    of_all = f"of {len(sheet.pairs):,} replies"
    if among_others:
        message = (
            f"{len(among_others):,} {of_all} hold a right value among others, and earn a share."
        )
        yield Finding("warning", "among-others", message, min(among_others))
    if unread:
        message = f"{len(unread):,} {of_all} hold no value that can be read, and do not decline."
        yield Finding("warning", "no-value", message, min(unread))


def _given(question: KeyedQuestion, prediction: Prediction) -> list[Value]:
    reply = prediction.reply_to(question.text)
    return values_given(reply, kind_of(question), len(wanted_values(question)))


def _graded(question: KeyedQuestion, prediction: Prediction) -> str:
    return answer_with_values(prediction.reply_to(question.text), kind_of(question))


def _share_right(given: Sequence[Value], wanted: Sequence[Value]) -> float:
    """An ambiguous date may match two references, but it counts as one value."""
    right = sum(any(map(value.matches, given)) for value in wanted)
    return min(right, len(given)) / max(len(given), len(wanted), 1)


VALUES = TaskType(
    about="Give the exact phone number, amount or date, or say that the text does not give it.",
    instruction='Answer from the text above. Reply with one line, "Answer: …", that gives only the '
    "value or values asked for. Write a date like 31 January 2001. If the text does not give the "
    f'answer, write "Answer: {UNKNOWN}".',
    wording=2,
    max_new_tokens=64,
    form=EXACT_VALUES,
    measure=measure,
    headlines=("correct",),
    version=3,
    fair_play=(one_answer, empty_answers, long_answers(LONGEST_ANSWER), lost_to_wording),
    outcomes=EXACT,
    value_kinds=KINDS,
    may_be_unanswerable=True,
    holds=holds_values,
    is_answerable=lambda question: bool(question.answers),
    curves=(Curve("distance"),),
    graded=_graded,
    meanings={
        "correct": "The share of the answerable questions that got the right value. Each value "
        "that is made up for an unanswerable question cancels one right answer.",
        "made_up": "The share of the unanswerable questions that were answered anyway, so "
        "lower is better. Since each one cancels a right answer, a score can lie below the mean of "
        "its categories.",
    },
)
