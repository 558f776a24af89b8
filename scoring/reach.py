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
    edges = [float(band.far_edge) for band in bands]

    def reached(scores: np.ndarray) -> np.ndarray:
        falls = scores[1:] - chance < (scores[0] - chance) / 2
        return np.select(list(falls), edges[:-1], edges[-1])

    value = float(reached(np.array([band.score.value for band in bands])))
    drawn = np.array([band.draws for band in bands])
    draws, tail = reached(drawn[:, ~np.isnan(drawn[0])]), tail_share(episodes)
    low, high = np.quantile(draws, [tail, 1 - tail], method="nearest").tolist()
    return Estimate(value, min(low, value), max(high, value))
