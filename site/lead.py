"""Who leads a board, and whether the lead is significant."""

from __future__ import annotations

from dataclasses import dataclass

from ..core.setups import contrast, known_differences
from ..scoring.board import Board
from ..scoring.compare import compare_sums
from ..scoring.results import Entry
from ..scoring.stats.intervals import NOISE, Estimate


@dataclass(frozen=True)
class Lead:
    leaders: list[Entry]
    """There are several only where they tie exactly."""
    second: Entry | None
    margin: Estimate | None
    """The first entry minus the second."""
    rivals: int
    """How many others could rank first, when all pairs are allowed for at once."""

    @property
    def verdict(self) -> str:
        """The answer to "Is the lead real?". It must be significantly above the control."""
        leader = self.leaders[0]
        if leader.fails_control(None):
            return "Not above the control"
        if self.second is None:
            return "No rival yet"
        if self.leaders[1:]:
            return "There is none"
        is_sure = leader.rank and leader.rank.worst == 1
        if not (is_sure or self.holds_as_a_pair):
            return "Not separated"
        if known_differences(leader.setup, self.second.setup):
            return "Not like for like"
        return "Yes" if is_sure else "Only as a pair"

    @property
    def caution(self) -> str | None:
        """A sentence for where the first two entries may differ in more than their memories."""
        return self.second and contrast(self.leaders[0].setup, self.second.setup)

    @property
    def holds_as_a_pair(self) -> bool:
        return bool(self.margin and (self.margin.low or 0) > 0)


def lead_of(board: Board) -> Lead | None:
    if not (ranked := board.ranked):
        return None
    scores = [entry.overall.value if entry.overall else 0 for entry in ranked]
    leaders = [e for e, score in zip(ranked, scores, strict=True) if scores[0] - score < NOISE]
    rivals = sum(bool(entry.rank and entry.rank.best == 1) for entry in ranked[len(leaders) :])
    if len(ranked) == 1:
        return Lead(leaders, None, None, rivals)
    first, second = ({name: task.sums for name, task in e.tasks.items()} for e in ranked[:2])
    return Lead(leaders, ranked[1], compare_sums(first, second, board.suite.tasks).overall, rivals)
