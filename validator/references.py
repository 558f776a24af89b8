"""Holding a file's own copy of the references to the suite's. A shifted file shows there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..suites import Task, answer_key
from ..suites.internal import Answered, Fault
from .problems import quoted

REFERENCE_KEYS = (
    *("answers", "references", "reference", "golden_answer", "gold_answer", "gold"),
    *("ground_truth", "target"),
)


class References:
    """Every question of some tasks, the dropped ones too, by id."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        plain = [(task, answer_key(replace(task, corrections=None)).queries) for task in tasks]
        self.queries = {query.id: query for _, queries in plain for query in queries}
        self.tasks = {query.id: task for task, queries in plain for query in queries}
        self._corrected = {query.id: query for task in tasks for query in answer_key(task).queries}

    def is_scored(self, id: str) -> bool:
        return id in self._corrected

    def covering(self, ids: Iterable[str]) -> list[Task]:
        """The tasks that these questions are of."""
        return list({self.tasks[id].name: self.tasks[id] for id in ids}.values())

    def agrees(self, id: str, given: object) -> bool | None:
        """With the reference as it was, or as it is corrected. None where none is given."""
        if given is None:
            return None
        versions = self.queries[id], self._corrected.get(id, self.queries[id])
        return any(self.tasks[id].kind.form.agrees(query, given) for query in versions)


def other_references(task: Answered) -> Iterator[Fault]:
    if not (own := [p for _, p in task.pairs if p.reference is not None]):
        return
    known = References([task.task])
    if others := [p for p in own if not known.agrees(p.id, p.reference)]:
        first = min(others, key=lambda prediction: prediction.line)
        message = (
            f"{len(others):,} of {len(own):,} lines have a reference of their own that is not the "
            f"suite's, so they may answer other questions. {first.id} has "
            f"{quoted(known.queries[first.id].answers)}, and its line {quoted(first.reference)}. "
            "`bench import` can match lines by their question."
        )
        yield Fault("warning", "other-references", message, first.line)
