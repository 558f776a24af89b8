"""What a metric is: two additive numbers for each question.

The files here hold what is too large for a task type's file, or what several types share.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

Parts = tuple[Sequence[float], Sequence[float]]
"""A numerator and a denominator for each question.

A score is 100 times the ratio of their sums, kept between 0 and 100. So resampling only adds
numbers, and never reads an answer again.
"""


def mean_of(values: Sequence[float]) -> Parts:
    """The parts of a score that is the mean over questions."""
    return values, [1.0] * len(values)


def f_measure(common: int, predicted: int, wanted: int) -> float:
    return 2 * common / (predicted + wanted) if common else 0.0


def token_f1(given: list[str], wanted: list[str]) -> float:
    return f_measure(overlap(given, Counter(wanted)), len(given), len(wanted))


def overlap(items: Iterable[object], wanted: Counter[Any]) -> int:
    """How many items are wanted. An item counts at most as often as `wanted` says."""
    return sum(min(count, wanted[item]) for item, count in Counter(items).items() if item in wanted)
