"""A board: the entries of one suite, in order."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..suites.suite import Suite
from .frames import frame_of
from .results import Entry, TaskScore

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Board:
    suite: Suite
    signature: str
    """Equal signatures mean comparable numbers."""
    entries: list[Entry]
    """The best come first, then the entries that lack a task, and then the stale ones."""

    @property
    def tasks(self) -> dict[str, TaskScore]:
        """For each task that any entry has, the score that covers most of its questions."""
        return {
            name: max(scores, key=lambda score: score.answered)
            for name in self.suite.tasks
            if (scores := [entry.tasks[name] for entry in self.entries if name in entry.tasks])
        }

    def to_frame(self) -> DataFrame:
        """A row for each entry, task, slice and metric, with the task's costs. The slice `all` is
        the whole task, and also has `retention_gap` and `reach`."""
        return frame_of(self.suite, self.entries)

    @property
    def imports_note(self) -> str | None:
        if not any(entry.imported for entry in self.entries):
            return None
        return (
            "Imported rows are public runs that their authors did not submit. Readers and prompts "
            "differ between rows, and longer answers gain, so a gap is not that of the memory "
            "systems alone."
        )

    @property
    def leader(self) -> Entry | None:
        return next(iter(self.ranked), None)

    @property
    def ranked(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.overall and not entry.control]

    @property
    def parts(self) -> list[Board]:
        """A board for each set of tasks that entries have, so that no table is mostly dashes.

        In each, the entry with the highest scores comes first.
        """
        parts: dict[object, list[Entry]] = {}
        for entry in self.entries:
            parts.setdefault((entry.overall is None, frozenset(entry.tasks)), []).append(entry)
        return [replace(self, entries=sorted(each, key=_best_first)) for each in parts.values()]

    @property
    def columns(self) -> list[str | None]:
        """The tasks that have a score, after None for the overall score if that says more."""
        has_overall = len(self.suite.tasks) > 1 and any(entry.overall for entry in self.entries)
        return [None, *self.tasks] if has_overall else [*self.tasks]

    @property
    def ranked_by(self) -> str | None:
        """The task whose ranks stand in a table of these entries, if they have only that one."""
        return self.columns[0] if len(self.columns) == 1 else None

    def control_in(self, task: str | None) -> Entry | None:
        """The control that scores most in a task, or overall."""
        scored = [(e, score) for e in self.entries if e.control and (score := e.score_in(task))]
        return max(scored, key=lambda pair: pair[1].value)[0] if scored else None

    @property
    def reference(self) -> Entry | None:
        return next((e for e in self.entries if e.name == self.suite.reference and e.tasks), None)


def _best_first(entry: Entry) -> float:
    if entry.overall:
        return -entry.overall.value
    return -sum(task.score.value for task in entry.tasks.values())
