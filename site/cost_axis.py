"""The axis of a cost chart. Costs span microseconds to minutes, and some are 0."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

LOG_FROM = 20
"""The axis is logarithmic if the highest cost is this many times the lowest that is not 0."""
MOST_TICKS = 5
ASIDE = 0.24
"""How far beyond its ends the axis puts the costs that lie outside, as a share of its length."""

Ticks = list[tuple[float, str]]


@dataclass(frozen=True)
class Axis:
    log: bool
    ticks: Ticks
    places: list[float]
    """Where each cost is drawn."""
    breaks: list[float]
    """Where the scale ends. The marks beyond a break stand together, at a tick of their own."""


def axis_of(costs: Sequence[float], written: Callable[[float], str]) -> Axis:
    paid = sorted(cost for cost in costs if cost > 0)
    if not paid or paid[-1] <= LOG_FROM * paid[0]:
        ticks = _even_ticks(max(paid, default=1))
        return Axis(False, [(tick, written(tick)) for tick in ticks], list(costs), [])

    low, high = _bulk(paid)
    step = max(2, high / low) ** ASIDE
    ticks, breaks = [(tick, written(tick)) for tick in _log_ticks(low, high)], []
    if min(costs) < low:
        ticks.insert(0, (low / step, "less" if paid[0] < low else "0"))
        breaks.append(low / math.sqrt(step))
    if paid[-1] > high:
        ticks.append((high * step, "more"))
        breaks.append(high * math.sqrt(step))
    places = [low / step if cost < low else high * step if cost > high else cost for cost in costs]
    return Axis(True, ticks, places, breaks)


def _bulk(paid: list[float]) -> tuple[float, float]:
    """The range of these sorted costs, without a few far-off ones that would squeeze the rest.

    A tenfold gap ends a group. The largest group gets the axis if it has two thirds of the costs,
    and would otherwise get under half of the axis.
    """
    groups = [[paid[0]]]
    for before, cost in pairwise(paid):
        if cost > 10 * before:
            groups.append([])
        groups[-1].append(cost)
    most = max(groups, key=len)
    is_squeezed = (most[-1] / most[0]) ** 2 < paid[-1] / paid[0]
    kept = most if is_squeezed and 3 * len(most) >= 2 * len(paid) else paid
    return kept[0], kept[-1]


def _even_ticks(highest: float) -> list[float]:
    rough = highest / (MOST_TICKS - 1)
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    return [count * step for count in range(MOST_TICKS + 1)]


def _log_ticks(low: float, high: float) -> list[float]:
    """The finest round values of which few enough lie in the range, or else its two ends."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for factors in ((1, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        rounds = (factor * 10.0**power for power in powers for factor in factors)
        if len(ticks := [each for each in rounds if low <= each <= high]) <= MOST_TICKS:
            return ticks if ticks[1:] else sorted({low, high})
    return ticks[:: math.ceil(len(ticks) / MOST_TICKS)]
