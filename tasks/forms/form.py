"""What a form of answer owns: its prompt, its parsing, its checks, and how the site shows it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Protocol

from ...core.episodes import BareQuestion, KeyedQuestion
from ...core.finding import Finding
from ...core.prediction import Answer, Prediction

BREAK = "\n\n"
"""Between the texts of a context, and between the parts of a prompt."""


class Form(Protocol):
    @property
    def name(self) -> str:
        """What systems know it by: `Question.form`."""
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
        """What a memory is searched for."""
        ...

    def read(self, reply: str, asked: BareQuestion, *, cut: bool) -> Answer | None:
        """None where the reply is unreadable."""
        ...

    def findings(
        self, asked: BareQuestion | KeyedQuestion, prediction: Prediction
    ) -> Iterator[Finding]: ...

    def references(self, question: KeyedQuestion, given: object) -> tuple[str | int, ...]:
        """A correction's answers. Raises `ValueError`, with what to write, if they do not fit."""
        ...

    def right_answers(self, question: KeyedQuestion) -> Sequence[str | tuple[int, ...]]:
        """Its references as an answer, in each way that a metric may want them."""
        ...

    def agrees(self, question: KeyedQuestion, given: object) -> bool:
        """Whether another file's copy of a reference is this question's."""
        ...

    def gist(self, prediction: Prediction) -> str:
        """What is the same in two answers that say the same."""
        ...

    def shown_question(self, question: KeyedQuestion) -> list[tuple[str, list[str]]]:
        """The labels, each with its items, that stand under a question on the site."""
        ...

    def shown_answer(self, prediction: Prediction) -> str: ...
