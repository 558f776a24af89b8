"""Scoring one task of one submission: every metric, on every slice."""

from __future__ import annotations

import math
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..core.episodes import AnswerKey
from ..core.storage import digest
from ..suites.answered import AnsweredTask
from ..suites.task import Task
from ..validator.schema import PREDICTION
from .intervals import Estimate, effective_episodes, gap_estimate, score_estimate
from .likeness import sketch
from .reach import Band, reach_of
from .resampling import NOTHING, Sums, filled, resample, scores
from .results import Slice, TaskScore
from .slices import WINDOW_SIDES, distance_bands, layout_of

USAGE_KEYS = tuple(PREDICTION.document["properties"]["usage"]["properties"])


class Drawn(NamedTuple):
    score: TaskScore
    draws: np.ndarray
    """Of its headline."""


def score_task(task: AnsweredTask) -> Drawn | None:
    """None where the task's headline is absent or undefined."""
    key, kind, headline = task.key, task.task.kind, task.task.headline
    questions = tuple(question for question, _ in task.pairs)
    measured = task.measured()
    if headline not in measured or sum(measured[headline][1]) <= NOTHING:
        return None
    parts = np.array(list(measured.values()), dtype=float).mT  # [metrics, questions, 2]
    starts, masks, places, unscored, farthest = layout_of(
        questions, key.window_tokens, key.band_edges
    )

    # [subsets, metrics, episodes, 2], and its draws: [subsets, metrics, DRAWS]
    sums = np.stack([np.add.reduceat(parts * mask[:, None], starts, 1) for mask in masks])
    draws = resample(key.fingerprint, sums.reshape(-1, len(starts), 2)).reshape(*sums.shape[:2], -1)
    values = scores(*np.moveaxis(sums.sum(2), -1, 0)).tolist()
    worth = effective_episodes(sums[..., 1]).tolist()
    estimates = [list(map(_estimate, *each)) for each in zip(values, draws, worth, strict=True)]
    slices = {
        name: replace(unscored[name], metrics=dict(zip(measured, estimates[at], strict=True)))
        for name, at in places.items()
    }

    lead = list(measured).index(headline)
    bands = [
        Band(min(edge, farthest), score, draws[places[name], lead])
        for name, (_, edge) in distance_bands(key.band_edges).items()
        if name in slices and (score := slices[name].metrics[headline])
    ]
    own, usage = Sums.of(key.fingerprint, sums[0, lead]), _usage(task)
    above, below = parts[lead].T
    each = np.divide(100 * above, below, out=np.zeros_like(above), where=below > NOTHING)
    task_score = TaskScore(
        headline=headline,
        signature=signature_of(task.task, key),
        questions=sum(map(len, key.episodes)),
        answered=len(questions),
        episodes=len(starts),
        metrics=slices.pop("all").metrics,
        retention_gap=_gap(slices, headline),
        slices=slices,
        usage={name: fmean(costs) for name, costs in usage.items()},
        usage_given={name: len(costs) for name, costs in usage.items()},
        judge=next((verdict.judge for verdict in task.verdicts.values()), None),
        sums=own,
        question_scores=each.astype("<f4").tobytes(),
        mistakes=sketch(task, each),
        reach=reach_of(bands, kind.chance.get(headline, 0), max(2, own.episodes)),
    )
    return Drawn(task_score, filled(draws[0, lead].copy(), own.value))


def signature_of(task: Task, key: AnswerKey) -> str:
    """`k` is a hash of the rest that can move a number: the corrected questions with their
    distances and slices, the instruction, and the length of an answer."""
    rest = digest(key.checksum, task.type, task.instruction, task.max_new_tokens, *task.bands)[:8]
    metric = f"{task.headline}.{task.kind.version}"
    return f"{task.name}={key.fingerprint},{metric},w{key.window_tokens},k{rest}"


def _estimate(value: float, draws: np.ndarray, episodes: int) -> Estimate | None:
    return None if math.isnan(value) else score_estimate(value, draws, episodes)


def _gap(slices: dict[str, Slice], headline: str) -> Estimate | None:
    near, far = (
        slices[name].metrics[headline] if name in slices else None for name in WINDOW_SIDES
    )
    return gap_estimate(near, far) if near and far else None


def _usage(task: AnsweredTask) -> dict[str, list[float]]:
    usages = [prediction.usage for _, prediction in task.pairs if prediction.usage]
    names = filter(set().union(*usages).__contains__, USAGE_KEYS)
    given = {name: [cost for u in usages if (cost := u.get(name)) is not None] for name in names}
    return {name: costs for name, costs in given.items() if costs}
