"""Scoring one task of one submission: every metric, on every slice."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..core.episodes import AnswerKey, KeyedQuestion
from ..core.prediction import Prediction
from ..core.storage import digest
from ..suites.answered import AnsweredTask
from ..suites.task import Task
from ..tasks.metrics.parts import Parts
from ..validator.schema import PREDICTION
from .intervals import Estimate, effective_episodes, gap_estimate, pooled_episodes, score_estimate
from .likeness import sketch
from .reach import Band, chance_of, reach_of
from .resampling import NOTHING, Sums, filled, resample, scores
from .results import Slice, TaskScore
from .slices import WINDOW_SIDES, Slicing, slicing_of

USAGE_KEYS = tuple(PREDICTION.document["properties"]["usage"]["properties"])


class DrawnScore(NamedTuple):
    score: TaskScore
    draws: np.ndarray
    """The headline in each draw."""


def score_task(task: AnsweredTask) -> DrawnScore | None:
    """Gives None where the task's headline is absent or undefined."""
    return score_measured(task, task.measured())


def score_measured(task: AnsweredTask, measured: Mapping[str, Parts]) -> DrawnScore | None:
    """`measured` has each metric's numerator and denominator for the task's answered questions."""
    key, headline = task.key, task.task.headline
    if headline not in measured or sum(measured[headline][1]) <= NOTHING:
        return None
    questions = tuple(question for question, _ in task.pairs)
    slicing = slicing_of(questions, key.window_tokens, key.band_edges)
    parts = np.array(list(measured.values()), dtype=float).mT  # [metrics, questions, 2]
    sums, draws, estimates = _on_each_subset(parts, slicing, key.fingerprint)
    metrics = [dict(zip(measured, each, strict=True)) for each in estimates]
    slices = {
        name: replace(part, metrics=metrics[at]) for name, (at, part) in slicing.slices.items()
    }

    lead = list(measured).index(headline)
    own, usage = Sums.of(key.fingerprint, sums[0, lead]), _usage(task)
    bands = [
        Band(far_edge, score, draws[at, lead])
        for far_edge, at in slicing.reach_bands.items()
        if (score := metrics[at][headline])
    ]
    reach = reach_of(bands, chance_of(task.task, key), max(2, own.episodes))
    each = _question_scores(parts[lead], questions)
    task_score = TaskScore(
        headline=headline,
        signature=signature_of(task.task, key),
        questions=sum(map(len, key.episodes)),
        answered=len(questions),
        episodes=len(slicing.starts),
        metrics=metrics[0],
        retention_gap=_gap(slices, headline),
        slices=slices,
        usage={name: fmean(costs) for name, costs in usage.items()},
        usage_given={name: len(costs) for name, costs in usage.items()},
        judge=next((verdict.judge for verdict in task.verdicts.values()), None),
        sums=own,
        question_scores=each.astype("<f4").tobytes(),
        mistakes=sketch(task, each),
        reach=reach,
        reach_is_lower_bound=reach is not None and reach.value == bands[-1].far_edge,
    )
    return DrawnScore(task_score, filled(draws[0, lead], own.value))


def mean_score(drawn: Sequence[DrawnScore]) -> Estimate:
    """The mean of some tasks' headlines. The tasks are resampled independently."""
    tasks = [each.score for each in drawn]
    draws = np.array([each.draws for each in drawn])
    episodes = pooled_episodes(draws.var(1).tolist(), [task.sums.episodes for task in tasks])
    return score_estimate(fmean(task.score.value for task in tasks), draws.mean(0), episodes)


def _question_scores(parts: np.ndarray, questions: tuple[KeyedQuestion, ...]) -> np.ndarray:
    """An unanswerable question has no denominator. It gets 100 unless its answer cost a point."""
    above, below = parts.T
    each = np.divide(100 * above, below, out=np.zeros_like(above), where=below > NOTHING)
    for at in np.flatnonzero((below <= NOTHING) & (above >= 0)):
        if not questions[at].answers and not questions[at].facts:
            each[at] = 100
    return each


def _on_each_subset(
    parts: np.ndarray, slicing: Slicing, fingerprint: str
) -> tuple[np.ndarray, np.ndarray, list[list[Estimate | None]]]:
    """For each subset and metric: the sums of each episode, the draws, and the estimate."""
    masked = (parts * mask[:, None] for mask in slicing.subsets)
    sums = np.stack([np.add.reduceat(each, slicing.starts, 1) for each in masked])
    subsets, metrics, episodes, _ = sums.shape
    draws = resample(fingerprint, sums.reshape(-1, episodes, 2)).reshape(subsets, metrics, -1)
    values = scores(*np.moveaxis(sums.sum(2), -1, 0)).tolist()
    worth = effective_episodes(sums[..., 1]).tolist()
    estimates = [list(map(_estimate, *each)) for each in zip(values, draws, worth, strict=True)]
    return sums, draws, estimates


def signature_of(task: Task, key: AnswerKey) -> str:
    """After `k` comes a hash of all else that can move a number: the corrected questions with
    their distances and slices, the instruction, the length of an answer, and the bands."""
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
    """Each kind of cost, from the answers that give it.

    No answer takes no time or no tokens, so a harness that writes 0 there has not measured them.
    """
    given: dict[str, list[float]] = {name: [] for name in USAGE_KEYS}
    for _, prediction in task.pairs:
        for name, cost in prediction.usage.items():
            if name in given and (cost or (cost == 0 and _may_be_zero(name, prediction))):
                given[name].append(cost)
    return {name: costs for name, costs in given.items() if costs}


def _may_be_zero(name: str, prediction: Prediction) -> bool:
    if name == "output_tokens":
        return not prediction.answer
    return name not in ("latency_s", "input_tokens")
