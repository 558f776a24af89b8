"""Questions whose answers are exact values: phone numbers, amounts of money, dates or numbers.

An answer earns the number of its values that are right, over the larger of the number given and
the number wanted, so a list of candidates earns little. `correct` adds that up, takes off one for
each unanswerable question that got a value, and divides by the number of answerable questions.
`made_up` is the share of the unanswerable questions that got a value.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...core.text.values import Value, values_in
from ..fair_play import empty_answers, long_answers, one_answer
from ..forms.exact_values import EXACT_VALUES, UNKNOWN, kind_of, wanted_values
from ..metrics import Parts
from ..needs import holds_values
from ..sheet import AnswerSheet
from ..task_type import Curve, TaskType


def measure(sheet: AnswerSheet) -> dict[str, Parts]:
    earned, made_up = [], []
    for question, prediction in sheet.pairs:
        given = values_in(prediction.final_text, kind_of(question))
        is_made_up = bool(given) and not question.answers
        earned.append(-1.0 if is_made_up else _share_right(given, wanted_values(question)))
        made_up.append(float(is_made_up))
    answerable = [float(bool(question.answers)) for question, _ in sheet.pairs]
    return {
        "correct": (earned, answerable),
        "made_up": (made_up, [1 - each for each in answerable]),
    }


def _share_right(given: Sequence[Value], wanted: Sequence[Value]) -> float:
    """An ambiguous date may match two references, but it counts as one value."""
    right = sum(any(map(value.matches, given)) for value in wanted)
    return min(right, len(given)) / max(len(given), len(wanted), 1)


VALUES = TaskType(
    about="Give the exact phone number, amount or date, or say that the text does not give it.",
    instruction="Answer from the text above. Give only the value or values asked for. "
    f'If the text does not give the answer, say "{UNKNOWN}".',
    max_new_tokens=64,
    form=EXACT_VALUES,
    measure=measure,
    headlines=("correct",),
    version=1,
    fair_play=(one_answer, empty_answers, long_answers()),
    holds=holds_values,
    is_answerable=lambda question: bool(question.answers),
    curves=(Curve("distance"),),
    caveats={
        "correct": "Each value that is made up for an unanswerable question cancels one right "
        "answer. Saying “unknown” to everything scores 0.",
        "made_up": "For “made up”, lower is better. Each such value cancels one right answer, so "
        "a score can lie below the mean of its categories.",
    },
)
