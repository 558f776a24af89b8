"""An answer in the system's own words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..answered import Fault, Prediction
from ..episodes import Asked, Query
from ..formats.fields import cell_list
from ..words import squeezed
from .form import BREAK, Reading


@dataclass(frozen=True)
class FreeText:
    label: str = "Question"
    """What stands before the question in a prompt."""
    name = "text"
    nothing = Reading("")

    def prompt(self, instruction: str, asked: Asked) -> str:
        return f"{instruction}{BREAK}{self.label}: {asked.text}"

    def lookups(self, asked: Asked) -> Sequence[str]:
        return [asked.text]

    def read(self, reply: str, asked: Asked, *, cut: bool) -> Reading | None:
        """It is stored whole. Its reasoning is taken off when it is scored."""
        return Reading(reply)

    def faults(self, asked: Asked | Query, prediction: Prediction) -> Iterator[Fault]:
        if isinstance(prediction.answer, tuple):
            message = "This question takes a string, not a list."
            yield Fault("error", "wrong-type", message, prediction.line)

    def references(self, query: Query, given: object) -> tuple[str | int, ...]:
        each = given if isinstance(given, list) else [given]
        if not each or not all(type(one) in (str, int) and str(one).strip() for one in each):
            raise ValueError('a string or a list of them, such as ["Paris"]')
        return tuple(map(str, each))

    def right_answers(self, query: Query) -> Sequence[str]:
        return [str(query.answers[0]), " ".join(map(str, query.answers))]

    def agrees(self, query: Query, given: object) -> bool:
        """It may be one of them, all of them in a list or a string, or one and its reasons."""
        theirs = [str(each).removesuffix(".0") for each in [given, *cell_list(given)]]
        theirs += [each.partition(";")[0] for each in theirs]
        ours = [*map(str, query.answers), " ".join(map(str, query.answers))]
        return not {squeezed(each.removesuffix(".0")) for each in ours}.isdisjoint(
            map(squeezed, theirs)
        )

    def gist(self, prediction: Prediction) -> str:
        return prediction.text

    def shown_question(self, query: Query) -> list[tuple[str, list[str]]]:
        label = "References" if query.answers[1:] else "Reference"
        return [(label, list(map(str, query.answers)))]

    def shown_answer(self, prediction: Prediction) -> str:
        return prediction.text


FREE_TEXT = FreeText()
