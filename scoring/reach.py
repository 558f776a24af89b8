"""`reach`: how far back, in tokens, a system remembers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .intervals import Estimate, tail_share

FEWEST_BANDS = 3


class Band(NamedTuple):
    far_edge: float
    score: Estimate
    draws: np.ndarray


def reach_of(bands: Sequence[Band], chance: float, episodes: int) -> Estimate | None:
    """The far edge of the last band before the score falls under half of the nearest band's, both
    measured above chance. Bands run from near to far. The interval is that of the same rule on each
    draw, in which an empty band does not fall."""
    if len(bands) < FEWEST_BANDS or (bands[0].score.low or 0) <= chance:
        return None

    def last_band(scores: list[np.ndarray]) -> np.ndarray:
        near, *rest = scores
        half = (near - chance) / 2
        holds, last = np.ones(len(near), bool), np.zeros(len(near), np.uint8)
        for score in rest:
            holds &= ~(score - chance < half)
            last += holds
        return last[~np.isnan(near)]

    [own] = last_band([np.array([band.score.value]) for band in bands])
    draws, tail = last_band([band.draws for band in bands]), tail_share(episodes)
    ends = np.sort(draws, kind="stable")[[round(q * (len(draws) - 1)) for q in (tail, 1 - tail)]]
    value, low, high = (float(bands[at].far_edge) for at in (own, *ends))
    return Estimate(value, min(low, value), max(high, value))
