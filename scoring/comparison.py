"""Paired differences between two submissions."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.special import ndtri, stdtr

from ..core.errors import BenchError
from ..suites.answered import AnsweredTask
from ..suites.suite import Suite
from ..validator.layout import is_submission
from ..validator.validation import InvalidSubmission, validate
from .intervals import (
    FEW_DIFFERING,
    NOISE,
    Estimate,
    difference_estimate,
    margin_for,
    percentiles,
    pooled_episodes,
    tail_share,
)
from .resampling import Sums
from .tasks import score_task, signature_of


@dataclass(frozen=True)
class Difference:
    difference: Estimate
    p_value: float | None
    episodes: int
    differing_episodes: int


@dataclass(frozen=True)
class Comparison:
    """The first minus the second. `overall` and its `p_value` exist where both have every task."""

    overall: Estimate | None
    tasks: dict[str, Difference]
    p_value: float | None = None


def compare(
    first: Path | str,
    second: Path | str,
    suite: Suite | Path | str | None = None,
    *,
    partial: bool = False,
) -> Comparison:
    """Compare two prediction files or submissions. With `partial`, on the questions they share."""
    for path in map(Path, (first, second)):
        if path.is_dir() and not is_submission(path):
            raise BenchError(
                f"{path} is not one submission. Name a file, or a submission's folder."
            )
    a, b = (validate(path, suite, partial=partial) for path in (first, second))
    if a.errors or b.errors:
        raise InvalidSubmission(a.errors + b.errors)
    assert a.suite
    assert b.suite
    if a.suite.name != b.suite.name:
        raise BenchError(f"{first} answers {a.suite.name}, and {second} answers {b.suite.name}.")
    ours, theirs = {}, {}
    for name in (name for name in a.tasks if name in b.tasks):
        if len({signature_of(each.tasks[name].task, each.tasks[name].key) for each in (a, b)}) > 1:
            raise BenchError(f"{first} and {second} answer different data in task {name}.")
        shared = a.tasks[name].predictions.keys() & b.tasks[name].predictions.keys()
        if (
            shared
            and (own := _sums(a.tasks[name], shared))
            and (other := _sums(b.tasks[name], shared))
        ):
            ours[name], theirs[name] = own, other
    if not ours:
        raise BenchError(f"{first} and {second} share no question that both have a score in.")
    return compare_sums(ours, theirs, a.suite)


def compare_sums(first: Mapping[str, Sums], second: Mapping[str, Sums], suite: Suite) -> Comparison:
    pairs = {n: _Pair.of(first[n], second[n]) for n in suite.tasks if n in first and n in second}
    overall, p = _overall(list(pairs.values())) if len(pairs) == len(suite.tasks) else (None, None)
    return Comparison(overall, {name: pair.difference() for name, pair in pairs.items()}, p)


def is_surely_above(first: Sums, second: Sums) -> bool:
    return first.value > second.value and (_Pair.of(first, second).estimate().low or 0) > 0


def _sums(task: AnsweredTask, ids: set[str]) -> Sums | None:
    drawn = score_task(replace(task, predictions={id: task.predictions[id] for id in ids}))
    return drawn.score.sums if drawn else None


@dataclass(frozen=True)
class _Pair:
    value: float
    draws: np.ndarray
    episodes: int
    """How many equal ones they are worth."""
    differing: int
    counted: int

    @classmethod
    def of(cls, a: Sums, b: Sums) -> _Pair:
        differing = int((abs(a.array - b.array) > NOISE).any(1).sum())
        return cls(
            a.value - b.value,
            a.draws - b.draws,
            min(a.episodes, b.episodes),
            differing,
            len(a.parts),
        )

    def estimate(self) -> Estimate:
        return difference_estimate(self.value, self.draws, self.episodes, self.differing)

    def difference(self) -> Difference:
        p_value = self._p_value() if self.episodes > 1 else None
        return Difference(self.estimate(), p_value, self.counted, self.differing)

    def _p_value(self) -> float:
        """Never surer than a sign test where the bootstrap is blind."""
        is_blind = margin_for(self.draws, self.episodes, self.differing)
        return max(_level(self.draws, self.episodes), _sign_test(self.differing) if is_blind else 0)


def _level(draws: np.ndarray, episodes: int) -> float:
    """The level at which the expanded interval reaches 0."""
    across = min((draws <= NOISE).sum(), (draws >= -NOISE).sum())
    z = ndtri(min(0.5, (across + 1) / (len(draws) + 1)))
    return 2 * float(stdtr(episodes - 1, z * math.sqrt(1 - 1 / episodes)))


def _sign_test(differing: int) -> float:
    return min(1.0, 2.0 ** (1 - differing))


def _overall(pairs: list[_Pair]) -> tuple[Estimate, float | None]:
    """Tasks are resampled independently, so their margins add to the interval in quadrature."""
    if len(pairs) == 1:
        only = pairs[0].difference()
        return only.difference, only.p_value
    value = sum(pair.value for pair in pairs) / len(pairs)
    episodes = pooled_episodes([float(p.draws.var()) for p in pairs], [p.episodes for p in pairs])
    if episodes < 2:
        return Estimate(value, None, None), None
    draws, differing = np.mean([pair.draws for pair in pairs], 0), sum(p.differing for p in pairs)
    low, high = percentiles(draws, tail_share(episodes))
    margin = math.hypot(*(margin_for(p.draws, p.episodes, p.differing) for p in pairs)) / len(pairs)
    ends = [value - math.hypot(value - low, margin), value + math.hypot(high - value, margin)]
    ends += [0.0] if differing < FEW_DIFFERING else []
    # The draws need only span the part of the difference that the margin leaves.
    left = math.copysign(math.sqrt(max(0.0, value**2 - margin**2)), value)
    p = max(_level(draws - (value - left), episodes), _sign_test(differing) if margin else 0)
    return Estimate(value, max(-100.0, min(ends)), min(100.0, max(ends))), p
