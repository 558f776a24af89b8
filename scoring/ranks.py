"""Rank intervals, from simultaneous paired differences (max-t)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from .intervals import (
    FEW_DIFFERING,
    NOISE,
    effective_episodes,
    expanded,
    pooled_episodes,
    unseen_margin,
)
from .resampling import DRAWS, Sums, headline_draws, scores
from .results import Rank

BLOCK = 2**16
"""Differences computed at once: few enough to stay in the processor's cache."""


@dataclass(frozen=True)
class _Field:
    """Entries on one task, or on the mean of several. The last two are [entries, entries]."""

    values: np.ndarray
    draws: np.ndarray
    episodes: int
    differing: np.ndarray
    margins: np.ndarray


def ranks_of(entries: Sequence[Sequence[Sums]]) -> list[Rank]:
    """Rank entries by the mean of their tasks.

    An entry's best place is one more than the number surely above it, and its worst leaves room
    for those surely below. "Surely" holds for all pairs at once, by the 95th percentile of the
    largest standardised difference. Pairs that differ in under five episodes are never separated.
    """
    field = _mean([list(task) for task in zip(*entries, strict=True)])
    above = np.zeros((len(entries), len(entries)), dtype=bool)
    if field.episodes > 1:
        errors = _standard_errors(field.draws)
        separable = field.differing >= FEW_DIFFERING
        weights = np.divide(1, errors, out=np.zeros_like(errors), where=separable & (errors > 1e-4))
        critical = _critical_value(field, weights)
        gaps = field.values[:, None] - field.values
        above = separable & (gaps > np.hypot(critical * errors, field.margins) + NOISE)
    return [
        Rank(1 + int(over), len(entries) - int(under))
        for over, under in zip(above.sum(0), above.sum(1), strict=True)
    ]


def _task(entries: list[Sums]) -> _Field:
    sums = np.array([entry.parts for entry in entries])
    values, episodes = scores(*sums.sum(1).T), min(map(effective_episodes, sums[..., 1]))
    draws = headline_draws(entries[0].fingerprint, sums)
    draws -= draws.mean(1, keepdims=True)
    differing = np.array([(abs(sums - own) > NOISE).any(2).sum(1) for own in sums])
    blind = (differing < FEW_DIFFERING) | (_standard_errors(draws) <= 1e-4)
    return _Field(values, draws, episodes, differing, blind * unseen_margin(episodes))


def _mean(tasks: list[list[Sums]]) -> _Field:
    values, draws, differing, squares = (np.zeros(()),) * 4
    variances, episodes = [], []
    for task in map(_task, tasks):
        values, draws = values + task.values / len(tasks), draws + task.draws / len(tasks)
        differing, squares = differing + task.differing, squares + task.margins**2
        variances.append(float(task.draws.var(0).mean()))
        episodes.append(task.episodes)
    pooled = pooled_episodes(variances, episodes)
    return _Field(values, draws, pooled, differing, np.sqrt(squares) / len(tasks))


def _standard_errors(centred: np.ndarray) -> np.ndarray:
    covariance = centred @ centred.T / DRAWS
    variance = np.diag(covariance)
    return np.sqrt(np.maximum(variance[:, None] + variance - 2 * covariance, 0))


def _critical_value(field: _Field, weights: np.ndarray) -> float:
    """A few episodes make the pairs look more alike than they are, which lowers the largest t.

    So it is moved toward Bonferroni's bound: all the way at 8 episodes, half of it at 16.
    """
    largest = min(7.0, _largest_t(field.draws, weights))
    bonferroni = -float(ndtri(0.05 / max(2, int(np.count_nonzero(weights)))))
    shortfall = max(0.0, bonferroni - largest) * min(1, 8 / field.episodes)
    return expanded(largest + shortfall, field.episodes)


def _largest_t(centred: np.ndarray, weights: np.ndarray) -> float:
    entries, weights = len(centred), weights.astype(np.float32)
    largest = []
    for block in np.array_split(centred, max(1, entries * DRAWS // BLOCK), axis=1):
        block = block.astype(np.float32, order="C")
        most = np.zeros(block.shape[1], dtype=np.float32)
        for first in range(entries - 1):
            t = block[first + 1 :] - block[first]
            t *= weights[first, first + 1 :, None]
            np.maximum(most, np.abs(t, out=t).max(0), out=most)
        largest.append(most)
    return float(np.quantile(np.concatenate(largest), 0.95))
