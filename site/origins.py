"""Where a row comes from: who ran it, and which rows it compares with."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from ..core.setups import Setup, described
from ..scoring.board import Board
from ..scoring.results import Entry

UNSHARED = "Other rows: each has a setup of its own, or does not state one."
LONGEST_NAME = 60


@dataclass(frozen=True)
class Setups:
    """The setups that several rows of a board share, numbered in the order of their best rows."""

    numbers: dict[Setup, int]
    are_telling: bool
    """Whether some rows share a setup that others lack. Otherwise the numbers are not shown."""

    @classmethod
    def of(cls, board: Board) -> Setups:
        rows = Counter(entry.setup for entry in board.entries if entry.setup.stated)
        shared = [setup for setup in rows if rows[setup] > 1]
        are_telling = any(rows[setup] < len(board.entries) for setup in shared)
        return cls({setup: number for number, setup in enumerate(shared, 1)}, are_telling)

    def number_of(self, entry: Entry) -> int | None:
        return self.numbers.get(entry.setup)

    def group_of(self, entry: Entry) -> int:
        """The rows that share no setup come last."""
        return self.number_of(entry) or len(self.numbers) + 1

    def headings(self, board: Board) -> dict[int, str]:
        shared = {n: f"Setup {n}: {described(setup)}." for setup, n in self.numbers.items()}
        return {n: shared.get(n, UNSHARED) for n in sorted(map(self.group_of, board.entries))}


def runner_of(entry: Entry) -> str:
    """Who ran the system to make the entry's answers."""
    if origin := entry.imported:
        if origin.get("by_competitor"):
            return f"{origin['run_by']}, a competitor"
        return f"{origin['run_by']}, its makers" if origin.get("by_makers") else origin["run_by"]
    first, *others = entry.metadata["authors"]
    name = first[:LONGEST_NAME] + "…" * (len(first) > LONGEST_NAME)
    return f"{name} and {len(others)} more" if others else name
