"""An answer that gives values of a known kind, such as phone numbers, or that gives none."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ...core.episodes import BareQuestion, KeyedQuestion
from ...core.prediction import Answer
from ...core.tables import cell_list
from ...core.text.values import Value, values_in
from .free_text import UNKNOWN, FreeText


def kind_of(question: BareQuestion | KeyedQuestion) -> str:
    assert question.value_kind, "each row of such a task is checked for one"
    return question.value_kind


def wanted_values(question: KeyedQuestion) -> list[Value]:
    """The values in a question's references. An answer must give all of them."""
    return _values_among(question.answers, kind_of(question))


@lru_cache(maxsize=2**14)
def _values_among(references: tuple[object, ...], kind: str) -> list[Value]:
    values = (value for reference in references for value in values_in(str(reference), kind))
    return list({value.readings: value for value in values}.values())


@dataclass(frozen=True)
class ExactValues(FreeText):
    """A system writes it as it writes any text. A question with no references is unanswerable."""

    def guess(self, asked: BareQuestion) -> Answer:
        return Answer(UNKNOWN)

    def references(self, question: KeyedQuestion, given: object) -> tuple[str | int, ...]:
        each, kind = given if isinstance(given, list) else [given], kind_of(question)
        if not all(type(one) in (str, int, float) and values_in(str(one), kind) for one in each):
            raise ValueError(f"a list of values of the kind {kind}, or [] if there is no answer")
        return tuple(map(str, each))

    def right_answers(self, question: KeyedQuestion) -> Sequence[str]:
        return ["; ".join(map(str, question.answers)) or UNKNOWN]

    def agrees(self, question: KeyedQuestion, given: object) -> bool:
        """The copy agrees if it holds the same values, however it spells them."""
        theirs = _values_among(tuple(map(str, cell_list(given))), kind_of(question))
        ours = wanted_values(question)
        return len(theirs) == len(ours) and all(any(map(each.matches, theirs)) for each in ours)


EXACT_VALUES = ExactValues()
