"""Whether each answer is right, and if it is not, whether the memory or the reader lost it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..core.episodes import CHARACTERS_PER_TOKEN, KeyedQuestion
from ..core.prediction import Prediction
from ..core.text import Text, dated
from ..suites.answered import AnsweredTask
from ..suites.cache import bare_episodes, evidence_of
from .intervals import NOISE

OUTCOMES = RIGHT, MISREAD, NOT_RETRIEVED, CANNOT_TELL = (
    "right",
    "misread",
    "not_retrieved",
    "cannot_tell",
)


@dataclass(frozen=True)
class Case:
    """One answerable question of a run."""

    question: KeyedQuestion
    prediction: Prediction
    evidence: Sequence[Text]
    retrieved: Sequence[str]
    is_right: bool
    is_found: bool | None
    """Whether what the answer needs was retrieved. It is None if even the evidence lacks that."""

    @property
    def outcome(self) -> str:
        if self.is_found is None:
            return CANNOT_TELL
        return RIGHT if self.is_right else MISREAD if self.is_found else NOT_RETRIEVED

    @cached_property
    def tokens(self) -> float:
        return sum(map(len, self.retrieved)) / CHARACTERS_PER_TOKEN


def cases_of(task: AnsweredTask, retrieved: Mapping[str, Sequence[str]]) -> Iterator[Case]:
    kind, cited = task.task.kind, evidence_of(task.task)
    right, answered = _full_marks(task), {question.id: question for question, _ in task.pairs}
    for episode in bare_episodes(task.task):
        read: list[Text] = []
        for event in episode.events:
            if isinstance(event, Text):
                read.append(event)
            elif (question := answered.get(event.id)) and kind.is_answerable(question):
                id, names = question.id, cited[question.id].names
                evidence = cited[id].quoted_from(read)
                can_tell = kind.holds(question, list(map(dated, evidence)), names)
                is_found = kind.holds(question, retrieved[id], names) if can_tell else None
                prediction = task.predictions[id]
                yield Case(question, prediction, evidence, retrieved[id], id in right, is_found)


def _full_marks(task: AnsweredTask) -> set[str]:
    """The ids of the answers that earn all that the headline gives. No judge is asked."""
    kind, measured = task.task.kind, task.measured()
    metric = task.task.headline if task.task.headline in measured else kind.headline
    if is_right := kind.full_marks.get(metric):
        return {q.id for q, prediction in task.pairs if is_right(q, prediction)}
    marks = zip(task.pairs, *measured[metric], strict=True)
    return {question.id for (question, _), earned, most in marks if earned > most - NOISE}
