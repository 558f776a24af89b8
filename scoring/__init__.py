"""Scores, intervals, paired differences and boards, all computed from predictions."""

from .board import Board
from .boards import score
from .comparison import Comparison, Difference, compare
from .intervals import Estimate
from .pooling import Pooled, PooledScore, pool
from .results import Entry, Rank, Slice, TaskScore

__all__ = [
    "Board",
    "Comparison",
    "Difference",
    "Entry",
    "Estimate",
    "Pooled",
    "PooledScore",
    "Rank",
    "Slice",
    "TaskScore",
    "compare",
    "pool",
    "score",
]
