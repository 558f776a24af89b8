"""A task as a submission answers it: what its type checks and measures."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import msgspec

from .episodes import AnswerKey, Query

if TYPE_CHECKING:
    from .suite import Task


class Prediction(msgspec.Struct, frozen=True):
    id: str
    line: int
    answer: str | tuple[int, ...] | None
    """Without any reasoning. None where the line names its question but is faulty."""
    unsure: tuple[int, ...] = ()
    usage: dict[str, Any] = {}
    fingerprint: str | None = None
    note: str | None = None
    reference: Any = None
    """The line's own copy of the reference, which is checked and never scored."""

    @property
    def text(self) -> str:
        return self.answer if isinstance(self.answer, str) else ""

    @property
    def claimed(self) -> set[int]:
        """The facts believed true. An unsure fact is not claimed."""
        return set(self.answer) - set(self.unsure) if isinstance(self.answer, tuple) else set()


@dataclass(frozen=True)
class Verdict:
    """A judge's four checks of a reply. A check is None where the judge could not be read."""

    format: int
    id: str
    judge: str
    prompt: str
    prediction: str
    acknowledges: bool | None
    misstates: bool | None
    violates: bool | None
    helpful: bool | None


@dataclass(frozen=True)
class Answered:
    task: Task
    key: AnswerKey
    predictions: dict[str, Prediction]
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    """One for every prediction, or none."""

    @cached_property
    def pairs(self) -> list[tuple[Query, Prediction]]:
        """The answered questions, in the suite's order."""
        return [(q, self.predictions[q.id]) for q in self.key.queries if q.id in self.predictions]


class Fault(NamedTuple):
    """What a form or a fair-play rule finds, for the validator to report."""

    severity: Literal["error", "warning"]
    code: str
    message: str
    line: int | None = None
    detail: str = ""
