"""Whether a rerun falls short of the score that a submission claims."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .differences import MeanDifference, TaskDifference
from .intervals import FEW_DIFFERING, NOISE, Estimate, Z, unseen_margin
from .resampling import Sums

Outcome = Literal["lower", "holds", "unsure"]

SLACK = 2
"""A rerun that is surely lower by no more than this many points is not called lower."""
TOLERANCE = 10
"""A score holds if its rerun is surely less than this many points below it."""
EPISODE_COUNTS = (5, 10, 20, 30, 50, 75, 100, 150, 200, 300, 500, 1000)


@dataclass(frozen=True)
class TaskShortfall:
    """A rerun's score minus the submission's, in one task."""

    difference: TaskDifference
    episodes: int
    """How many episodes were run again."""
    lasting_variance: float = 0
    """The part of the difference's variance that no larger rerun takes away."""

    @classmethod
    def on_the_same_questions(cls, rerun: Sums, submitted: Sums, *, whole: bool) -> TaskShortfall:
        kind = _WholeDifference if whole else TaskDifference
        return cls(kind.of(rerun, submitted), len(rerun.parts))

    @classmethod
    def on_a_draw(cls, rerun: Sums, submitted: Sums) -> TaskShortfall:
        """Each side is resampled alone, since their fingerprints seed different draws.

        The bootstrap is too sure where nearly all episodes score alike, as it is where few pairs
        differ. So the episodes that are off the commonest score count as the differing ones.
        """
        earned, possible = np.array(rerun.parts + submitted.parts).T
        _, times = np.unique((earned / possible.clip(NOISE)).round(6), return_counts=True)
        difference = TaskDifference(
            value=rerun.value - submitted.value,
            draws=rerun.draws - (claimed := submitted.draws),
            episodes=min(rerun.episodes, submitted.episodes),
            differing=min(len(earned) - int(times.max()), len(rerun.parts)),
        )
        return cls(difference, len(rerun.parts), float(claimed.var()))

    def half_width_with(self, episodes: int) -> float:
        """About how far the interval would reach on each side, with so many episodes rerun."""
        growth, difference = max(1, episodes / self.episodes), self.difference
        shrinking = max(0.0, float(difference.draws.var()) - self.lasting_variance)
        width = Z * math.sqrt(self.lasting_variance + shrinking / growth)
        stays_blind = difference.differing * growth < FEW_DIFFERING or width < NOISE
        return max(width, unseen_margin(episodes) if stays_blind else 0)


class _WholeDifference(TaskDifference):
    """Where every episode of the task was run again, none is left unseen to need a margin."""

    def margin(self, level: float) -> float:
        return 0.0


def mean_difference(tasks: Sequence[TaskShortfall]) -> Estimate:
    each = [task.difference for task in tasks]
    return (MeanDifference.of(each) if each[1:] else each[0]).interval()


def outcome_of(difference: Estimate) -> Outcome:
    if difference.low is None or difference.high is None:
        return "unsure"
    if difference.high < 0 and difference.value < -SLACK:
        return "lower"
    return "holds" if difference.low > -TOLERANCE else "unsure"


def episodes_to_settle(tasks: Sequence[TaskShortfall], difference: float) -> int | None:
    """About how many episodes of each task would give an outcome, if the difference stayed.

    It is None where the submission's own score is too unsure for any rerun to do so.
    """
    room = max(-difference, difference + TOLERANCE)
    larger = (count for count in EPISODE_COUNTS if count > max(task.episodes for task in tasks))
    for count in larger:
        if math.hypot(*(task.half_width_with(count) for task in tasks)) / len(tasks) < room:
            return count
    return None
