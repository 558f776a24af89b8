"""Who leads a board, and whether the lead is significant. A baseline or a preview never leads."""

from __future__ import annotations

from dataclasses import dataclass

from ..core.setups import contrast, known_differences
from ..scoring.board import Board
from ..scoring.compare import compare_sums
from ..scoring.results import Entry
from ..scoring.stats.intervals import NOISE, Estimate
from ..scoring.stats.ranks import Rank
from .origins import Setups

HOW_SURE = {
    "Not above the control": "That is not significantly above the control.",
    "No rival yet": "It has no rival yet.",
    "There is none": "",
    "Not above a baseline": "",
    "Not significant": "The lead is not significant.",
    "Not like for like": "The lead is not like for like.",
}
NO_TWO_COMPARE = (
    "No two of these runs are known to be like for like, with the same answering model, prompt, "
    "harness and caveats. So a gap between them may not come from their methods alone."
)


@dataclass(frozen=True)
class Lead:
    leaders: list[Entry]
    """There are several only where they tie exactly."""
    second: Entry | None
    """The best of the other entries, which may be a baseline."""
    margin: Estimate | None
    """The first entry minus the second."""
    rivals: int
    """How many others could rank first, when all pairs are allowed for at once."""
    caution: str | None = None
    """A sentence for where the first two entries may differ in more than their methods."""

    @property
    def verdict(self) -> str:
        """The answer to "Is the lead real?". It must be significantly above the control."""
        leader = self.leaders[0]
        if leader.fails_control(None):
            return "Not above the control"
        if not (self.second and self.margin):
            return "No rival yet"
        if self.is_behind:
            return "Not above a baseline"
        if self.leaders[1:]:
            return "There is none"
        is_sure = leader.rank and leader.rank.worst == 1
        if not (is_sure or self.holds_as_a_pair):
            return "Not significant"
        if known_differences(leader.setup, self.second.setup):
            return "Not like for like"
        return "Yes" if is_sure else "Only as a pair"

    @property
    def is_behind(self) -> bool:
        """Whether a baseline scores as much. The best participant is then not said to lead."""
        is_not_ahead = self.margin is not None and self.margin.value < NOISE
        return is_not_ahead and self.second is not None and self.second.is_the_boards

    @property
    def how_sure(self) -> str:
        is_alone = self.leaders[0].rank == Rank(1, 1)
        otherwise = (
            "The lead is significant." if is_alone else "It is significantly above the next."
        )
        return HOW_SURE.get(self.verdict, otherwise)

    @property
    def holds_as_a_pair(self) -> bool:
        return bool(self.margin and (self.margin.low or 0) > 0)


def lead_of(board: Board) -> Lead | None:
    board = board.without_previews
    if not (first := board.leader):
        return None
    others = [entry for entry in board.ranked if entry is not first]
    tied = [e for e in others if not e.is_the_boards and _score(first) - _score(e) < NOISE]
    rivals = sum(bool(e.rank and e.rank.best == 1) for e in others if e not in tied)
    if not others:
        return Lead([first], None, None, rivals)
    margin = compare_sums(first.whole_sums, others[0].whole_sums, board.suite.tasks).overall
    return Lead([first, *tied], others[0], margin, rivals, _caution(board, first, others[0]))


def _caution(board: Board, first: Entry, second: Entry) -> str | None:
    setups, theirs = Setups.of(board), [e for e in board.ranked if not e.is_the_boards]
    if theirs[2:] and not any(map(setups.number_of, theirs)):
        return NO_TWO_COMPARE
    return contrast(first.setup, second.setup, f"{first.name} and {second.name}")


def _score(entry: Entry) -> float:
    return entry.overall.value if entry.overall else 0
