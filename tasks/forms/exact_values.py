"""An answer that gives values of a known kind, such as phone numbers, or that gives none."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ...core.episodes import BareQuestion, KeyedQuestion
from ...core.errors import BenchError
from ...core.prediction import Answer
from ...core.tables import cell_list
from ...core.text.values import KINDS, Value, values_in
from .free_text import FreeText

UNKNOWN = "unknown"


def kind_of(question: BareQuestion | KeyedQuestion) -> str:
    if question.value_kind is None or question.value_kind not in KINDS:
        raise BenchError(
            f"The question {question.text!r} needs a value_kind, since its task has the type "
            f"values. Give one of: {', '.join(KINDS)}."
        )
    return question.value_kind


def wanted_values(question: KeyedQuestion) -> list[Value]:
    """The values in a question's references. An answer must give all of them."""
    return _values_among(question.answers, kind_of(question))


@lru_cache(maxsize=2**14)
def _values_among(references: tuple[object, ...], kind: str) -> list[Value]:
    return values_in("\n".join(map(str, references)), kind)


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

    def shown_question(self, question: KeyedQuestion) -> list[tuple[str, list[str]]]:
        if not question.answers:
            return [("Reference", ["None. The text does not give it."])]
        return super().shown_question(question)


EXACT_VALUES = ExactValues()
