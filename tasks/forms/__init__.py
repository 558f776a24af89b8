"""The forms of answer, with one file for each.

A form owns its prompt, its parsing, its checks, and how the site shows it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Protocol

from ...core.episodes import BareQuestion, KeyedQuestion
from ...core.errors import Finding
from ...core.prediction import Answer, Prediction

BREAK = "\n\n"
"""What stands between the texts of a context, and between the parts of a prompt."""


class Form(Protocol):
    @property
    def name(self) -> str:
        """The form's name, which systems see as `Question.form`."""
        ...

    @property
    def nothing(self) -> Answer:
        """The answer that says nothing."""
        ...

    def prompt(self, instruction: str, asked: BareQuestion) -> str: ...

    def guess(self, asked: BareQuestion) -> Answer:
        """The best answer that needs no context. `floor` gives it, and so does the control where
        it knows no trick, so that guessing is never taken for memory."""
        ...

    def lookups(self, asked: BareQuestion) -> Sequence[str]:
        """The queries that a memory is searched for."""
        ...

    def read(self, reply: str, asked: BareQuestion, *, cut: bool) -> Answer | None:
        """A model's reply as an answer of this form, or None if the reply is unreadable."""
        ...

    def findings(
        self, asked: BareQuestion | KeyedQuestion, prediction: Prediction
    ) -> Iterator[Finding]: ...

    def references(self, question: KeyedQuestion, given: object) -> tuple[str | int, ...]:
        """Check the references that a correction gives. A `ValueError` says what to write."""
        ...

    def right_answers(self, question: KeyedQuestion) -> Sequence[str | tuple[int, ...]]:
        """The question's references as answers, in each way that a metric may want them."""
        ...

    def agrees(self, question: KeyedQuestion, given: object) -> bool:
        """Whether the reference that another file gives is this question's reference."""
        ...

    def gist(self, prediction: Prediction) -> str:
        """A text that is equal for two answers that say the same thing."""
        ...

    def shown_question(self, question: KeyedQuestion) -> list[tuple[str, list[str]]]:
        """What the site shows under a question: labels, each with its list of items."""
        ...

    def shown_answer(self, prediction: Prediction) -> str: ...

    def misjudged(self, question: KeyedQuestion, prediction: Prediction) -> Sequence[int]:
        """The numbers of the question's facts that the answer gets wrong."""
        ...
