"""Scoring one task of one submission: every metric, on every slice."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from ..suites import AnswerKey, Query, Task
from ..suites.internal import Answered, digest
from ..validator.internal import PREDICTION
from .intervals import Estimate, effective_episodes, gap_estimate, score_estimate
from .likeness import sketch
from .reach import Band, reach_of
from .resampling import NOTHING, Sums, resample, scores
from .results import Slice, TaskScore
from .slices import WINDOW_SIDES, column, distance_bands, slices_of

USAGE_KEYS = tuple(PREDICTION.document["properties"]["usage"]["properties"])


def score_task(task: Answered) -> TaskScore | None:
    """None where the task's headline is absent or undefined."""
    key, kind, headline = task.key, task.task.kind, task.task.headline
    queries = [query for query, _ in task.pairs]
    extras = {name: kind.extra_metrics[name](task) for name in task.task.extra_metrics}
    measured = kind.measure(task) | extras
    if headline not in measured or sum(measured[headline][1]) <= NOTHING:
        return None
    parts = np.array(list(measured.values()), dtype=float).mT  # [metrics, questions, 2]
    starts, distances = episode_starts(queries), column(queries, "distance")
    masks = {"all": np.ones(len(queries), dtype=bool), **slices_of(queries, key.window_tokens)}

    # [slices, metrics, episodes, 2], and its draws: [slices, metrics, DRAWS]
    sums = np.stack([np.add.reduceat(parts * mask[:, None], starts, 1) for mask in masks.values()])
    draws = resample(key.fingerprint, sums.reshape(-1, len(starts), 2)).reshape(*sums.shape[:2], -1)
    slices = {
        name: Slice(
            questions=int(mask.sum()),
            episodes=int(np.logical_or.reduceat(mask, starts).sum()),
            median_distance=None if name == "all" else _median(distances[mask]),
            metrics=dict(zip(measured, map(_estimate, sums[at], draws[at]), strict=True)),
        )
        for at, (name, mask) in enumerate(masks.items())
    }

    lead = list(measured).index(headline)
    farthest, places = np.nanmax([0, *distances]), {name: at for at, name in enumerate(masks)}
    bands = [
        Band(min(edge, farthest), score, draws[places[name], lead])
        for name, (_, edge) in distance_bands(key.window_tokens).items()
        if name in slices and (score := slices[name].metrics[headline])
    ]
    own, usage = Sums.of(key.fingerprint, sums[0, lead]), _usage(task)
    above, below = parts[lead].T
    each = np.divide(100 * above, below, out=np.zeros_like(above), where=below > NOTHING)
    return TaskScore(
        headline=headline,
        signature=signature_of(task.task, key),
        questions=sum(map(len, key.episodes)),
        answered=len(queries),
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


def signature_of(task: Task, key: AnswerKey) -> str:
    """`k` is a hash of the rest that can move a number: the corrected questions with their
    distances and slices, the instruction, and the length of an answer."""
    rest = digest(key.checksum, task.type, task.instruction, task.max_new_tokens)[:8]
    metric = f"{task.headline}.{task.kind.version}"
    return f"{task.name}={key.fingerprint},{metric},w{key.window_tokens},k{rest}"


def episode_starts(queries: Sequence[Query]) -> np.ndarray:
    episodes = [query.id.rpartition("/")[0] for query in queries]
    return np.array([0, *(n for n in range(1, len(queries)) if episodes[n] != episodes[n - 1])])


def _estimate(sums: np.ndarray, draws: np.ndarray) -> Estimate | None:
    value = float(scores(*sums.sum(0)))
    return (
        None if math.isnan(value) else score_estimate(value, draws, effective_episodes(sums[:, 1]))
    )


def _gap(slices: dict[str, Slice], headline: str) -> Estimate | None:
    near, far = (
        slices[name].metrics[headline] if name in slices else None for name in WINDOW_SIDES
    )
    return gap_estimate(near, far) if near and far else None


def _median(distances: np.ndarray) -> float | None:
    median = float(np.median(distances))
    return None if math.isnan(median) else median


def _usage(task: Answered) -> dict[str, list[float]]:
    usages = [prediction.usage for _, prediction in task.pairs if prediction.usage]
    given = {
        name: [cost for u in usages if (cost := u.get(name)) is not None] for name in USAGE_KEYS
    }
    return {name: costs for name, costs in given.items() if costs}
