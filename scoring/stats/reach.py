"""`reach`: how far back, in tokens, a system remembers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.episodes import AnswerKey
from ...core.prediction import Prediction
from ...suites.task import AnsweredTask, Task
from .intervals import Estimate, tail_share
from .resampling import NOTHING, scores

FEWEST_BANDS = 3


class Band(NamedTuple):
    far_edge: float
    score: Estimate
    resamples: np.ndarray


def reach_of(bands: Sequence[Band], chance: float, episodes: int) -> Estimate | None:
    """The far edge of the last band before the score falls under half of the nearest band's.

    Both scores are measured above chance, and the bands run from near to far. The interval comes
    from the same rule on each resample. A band that is empty in a resample does not fall there.
    """
    if len(bands) < FEWEST_BANDS or (bands[0].score.low or 0) <= chance:
        return None

    def last_band(by_band: list[np.ndarray]) -> np.ndarray:
        near, *rest = by_band
        has_fallen = np.array(rest) - chance < (near - chance) / 2
        return np.logical_and.accumulate(~has_fallen).sum(0)[~np.isnan(near)]

    [own] = last_band([np.array([band.score.value]) for band in bands])
    resamples, tail = last_band([band.resamples for band in bands]), tail_share(episodes)
    ends = np.sort(resamples)[[round(share * (len(resamples) - 1)) for share in (tail, 1 - tail)]]
    value, low, high = (float(bands[at].far_edge) for at in (own, *ends))
    return Estimate(value, min(low, value), max(high, value))


def chance_of(task: Task, key: AnswerKey) -> float:
    """The headline that guessing scores, as `floor` guesses."""
    if (name := (task.type, task.headline, key.checksum)) not in _chances:
        guesses = {q.id: Prediction.of(q.id, task.kind.form.guess(q.asked)) for q in key.questions}
        above, below = AnsweredTask.of(task, key, guesses).measured().get(task.headline, ([], []))
        _chances[name] = float(scores(np.sum(above), np.sum(below))) if sum(below) > NOTHING else 0
    return _chances[name]


_chances: dict[tuple[str, str, str], float] = {}
