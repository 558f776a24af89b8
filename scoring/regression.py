"""Whether a new run is worse than an old one by more than some points."""

from __future__ import annotations

from dataclasses import dataclass

from .comparison import Comparison
from .intervals import NOISE, Estimate


@dataclass(frozen=True)
class Drop:
    task: str | None
    """It is None for the overall score."""
    difference: Estimate


@dataclass(frozen=True)
class Regression:
    points: float
    worse: list[Drop]
    """Where the new run is surely lower, and its estimate is down by more than `points`."""
    not_ruled_out: list[Drop]
    """Where else the interval allows such a drop, because the runs are too small to see it."""


def regression_in(comparison: Comparison, points: float) -> Regression:
    """`comparison` is the new run minus the old one."""
    drops = [Drop(name, task.difference) for name, task in comparison.tasks.items()]
    if comparison.overall and len(drops) > 1:
        drops.append(Drop(None, comparison.overall))
    worse, not_ruled_out, limit = [], [], -points - NOISE
    for drop in drops:
        difference = drop.difference
        if difference.high is not None and difference.high < 0 and difference.value < limit:
            worse.append(drop)
        elif difference.low is None or difference.low < limit:
            not_ruled_out.append(drop)
    return Regression(points, worse, not_ruled_out)
