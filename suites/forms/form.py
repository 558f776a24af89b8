"""What a form of answer owns: its prompt, its parsing, its checks, and how the site shows it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from ..answered import Fault, Prediction
from ..episodes import Asked, Query

BREAK = "\n\n"
"""Between the texts of a context, and between the parts of a prompt."""


class Reading(NamedTuple):
    """A model's reply, as it is stored."""

    prediction: str | Sequence[int]
    unsure: Sequence[int] = ()


class Form(Protocol):
    @property
    def name(self) -> str:
        """What systems know it by: `Question.form`."""
        ...

    @property
    def nothing(self) -> Reading:
        """The answer that says nothing."""
        ...

    def prompt(self, instruction: str, asked: Asked) -> str: ...

    def lookups(self, asked: Asked) -> Sequence[str]:
        """What a memory is searched for."""
        ...

    def read(self, reply: str, asked: Asked, *, cut: bool) -> Reading | None:
        """None where the reply is unreadable."""
        ...

    def faults(self, asked: Asked | Query, prediction: Prediction) -> Iterator[Fault]: ...

    def references(self, query: Query, given: object) -> tuple[str | int, ...]:
        """A correction's answers. Raises `ValueError`, with what to write, if they do not fit."""
        ...

    def right_answers(self, query: Query) -> Sequence[str | tuple[int, ...]]:
        """Its references as an answer, in each way that a metric may want them."""
        ...

    def agrees(self, query: Query, given: object) -> bool:
        """Whether another file's copy of a reference is this question's."""
        ...

    def gist(self, prediction: Prediction) -> str:
        """What is the same in two answers that say the same."""
        ...

    def shown_question(self, query: Query) -> list[tuple[str, list[str]]]:
        """The labels, each with its items, that stand under a question on the site."""
        ...

    def shown_answer(self, prediction: Prediction) -> str: ...
