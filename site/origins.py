"""Where a row comes from: who ran it, on whose word it stands, and which rows it compares with."""

from __future__ import annotations

from dataclasses import dataclass

from ..core.setups import Setup, described
from ..scoring.board import Board
from ..scoring.results import Entry

PROVENANCES = {
    "board": "run by this board",
    "rerun": "rerun",
    "self-reported": "self-reported",
    "imported": "imported",
}
NOT_STATED = "Setup not stated: nothing shows that such a row compares with any other."
LONGEST_NAME = 60


@dataclass(frozen=True)
class Setups:
    """A board's stated setups, numbered from 1 in the order of their best rows."""

    numbers: dict[Setup, int]

    @classmethod
    def of(cls, board: Board) -> Setups:
        stated = dict.fromkeys(entry.setup for entry in board.entries if entry.setup.stated)
        return cls({setup: number for number, setup in enumerate(stated, 1)})

    def number_of(self, entry: Entry) -> int:
        """The rows whose setup is not stated come last."""
        return self.numbers.get(entry.setup, len(self.numbers) + 1)

    def headings(self, board: Board) -> dict[int, str]:
        stated = {n: f"Setup {n}: {described(setup)}." for setup, n in self.numbers.items()}
        return {n: stated.get(n, NOT_STATED) for n in sorted(map(self.number_of, board.entries))}


def provenance_mark(entry: Entry, task: str | None = None) -> str:
    """A rerun marks only the tasks that were run again."""
    rerun = entry.rerun_in(task)
    return f"rerun {rerun.outcome}" if rerun else PROVENANCES[entry.provenance]


def runner_of(entry: Entry) -> str:
    """Who ran the system to make the entry's answers."""
    if origin := entry.imported:
        if origin.get("by_competitor"):
            return f"{origin['run_by']}, a competitor"
        return f"{origin['run_by']}, its makers" if origin.get("by_makers") else origin["run_by"]
    first, *others = entry.metadata["authors"]
    name = first[:LONGEST_NAME] + "…" * (len(first) > LONGEST_NAME)
    return f"{name} and {len(others)} more" if others else name
