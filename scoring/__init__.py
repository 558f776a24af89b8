"""Scores, intervals, paired differences and boards, all computed from predictions."""

from .board import Board
from .boards import score
from .comparison import Comparison, Difference, compare
from .explanation import Explanation, explain
from .found import compare_found
from .intervals import Estimate
from .pooling import Pooled, PooledScore, pool
from .results import Entry, Rank, Slice, TaskScore

__all__ = [
    "Board",
    "Comparison",
    "Difference",
    "Entry",
    "Estimate",
    "Explanation",
    "Pooled",
    "PooledScore",
    "Rank",
    "Slice",
    "TaskScore",
    "compare",
    "compare_found",
    "explain",
    "pool",
    "score",
]
