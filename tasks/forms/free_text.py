"""An answer in the system's own words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...core.episodes import BareQuestion, KeyedQuestion
from ...core.errors import Finding
from ...core.prediction import Answer, Prediction
from ...core.tables import cell_list
from ...core.text.words import squeezed
from . import BREAK

UNKNOWN = "unknown"


@dataclass(frozen=True)
class FreeText:
    label: str = "Question"
    """What stands before the question in a prompt."""
    stock_answer: str | None = None
    """The guess for every question. Without one, a guess repeats the question."""
    closing_instruction: str | None = None
    """This instruction stands after the question, where small models heed it."""
    name = "text"
    nothing = Answer("")

    def prompt(self, instruction: str, asked: BareQuestion) -> str:
        today = f"Today's date: {asked.time}\n" if asked.time else ""
        parts = [instruction, f"{today}{self.label}: {asked.text}"]
        return BREAK.join(reversed(parts) if instruction == self.closing_instruction else parts)

    def guess(self, asked: BareQuestion) -> Answer:
        return Answer(self.stock_answer or asked.text)

    def lookups(self, asked: BareQuestion) -> Sequence[str]:
        return [asked.text]

    def read(self, reply: str, asked: BareQuestion, *, cut: bool) -> Answer | None:
        """The reply is stored whole. Its reasoning is taken off when it is scored."""
        return Answer(reply)

    def findings(
        self, asked: BareQuestion | KeyedQuestion, prediction: Prediction
    ) -> Iterator[Finding]:
        if isinstance(prediction.answer, tuple):
            message = "This question takes a string, not a list."
            yield Finding("error", "wrong-type", message, prediction.line)

    def references(self, question: KeyedQuestion, given: object) -> tuple[str | int, ...]:
        each = given if isinstance(given, list) else [given]
        if not each or not all(type(one) in (str, int) and str(one).strip() for one in each):
            raise ValueError('a string or a list of them, such as ["Paris"]')
        return tuple(map(str, each))

    def right_answers(self, question: KeyedQuestion) -> Sequence[str]:
        answers = list(map(str, question.answers)) or [UNKNOWN]
        return [answers[0], " ".join(answers)]

    def agrees(self, question: KeyedQuestion, given: object) -> bool:
        """The copy may be one reference, all in a list or a string, or one with its reasons.

        Where there is none, a file may hold a rubric, or say why there is no answer.
        """
        if not question.answers:
            return True
        theirs = [str(each).removesuffix(".0") for each in [given, *cell_list(given)]]
        theirs += [each.partition(end)[0] for each in theirs for end in (";", ". ")]
        ours = [*map(str, question.answers), " ".join(map(str, question.answers))]
        return not {squeezed(each.removesuffix(".0")) for each in ours}.isdisjoint(
            map(squeezed, theirs)
        )

    def gist(self, prediction: Prediction) -> str:
        return prediction.text

    def shown_question(self, question: KeyedQuestion) -> list[tuple[str, list[str]]]:
        asked = [("Asked on", [question.time])] if question.time else []
        if question.needs_a_judge:
            return [*asked, ("Rubric", [str(question.rubric)])]
        label = "References" if question.answers[1:] else "Reference"
        references = list(map(str, question.answers)) or ["None. The text does not give it."]
        return [*asked, (label, references)]

    def shown_answer(self, prediction: Prediction) -> str:
        return prediction.text

    def misjudged(self, question: KeyedQuestion, prediction: Prediction) -> Sequence[int]:
        return ()


FREE_TEXT = FreeText()
