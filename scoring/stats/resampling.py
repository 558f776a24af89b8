"""The cluster bootstrap. An episode's questions are not independent, so episodes are resampled."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean, harmonic_mean

import numpy as np

from .intervals import Estimate, effective_episodes, pooled_episodes, score_estimate

RESAMPLES = 10_000
CELLS = 2**16
"""How many episodes times resamples are worked on at once, which bounds the memory that is used."""
FEWEST_RESAMPLES = 100
NOTHING = 1e-9
"""A sum that is smaller than this is 0, apart from rounding."""


def seed_of(fingerprint: str) -> int:
    return int.from_bytes(hashlib.sha256(fingerprint.encode()).digest()[:4])


@lru_cache(maxsize=16)
def counts(fingerprint: str, episodes: int) -> np.ndarray:
    """How often each resample takes each episode: [episodes, RESAMPLES], the same for every
    submission.

    Pick `i` is MurmurHash3's finaliser of `seed + i·0x9E3779B9`. Unlike NumPy's generators, that is
    fixed for good, and the site's compare page can repeat it (`site/assets/bootstrap.js`).
    """
    taken = np.empty((episodes, RESAMPLES), np.uint8)
    for resamples in _blocks(episodes):
        count = resamples.stop - resamples.start
        picks = np.arange(resamples.start * episodes, resamples.stop * episodes).astype(np.uint32)
        picks = picks * 0x9E3779B9 + seed_of(fingerprint)
        for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
            picks ^= picks >> shift
            picks *= factor
        cells = (picks % episodes).reshape(count, episodes) + episodes * np.arange(count)[:, None]
        taken[:, resamples] = (
            np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape).T
        )
    return taken


def _blocks(episodes: int) -> list[slice]:
    size = max(FEWEST_RESAMPLES, CELLS // episodes)
    return [slice(first, min(first + size, RESAMPLES)) for first in range(0, RESAMPLES, size)]


def scores(numerators: np.ndarray, denominators: np.ndarray) -> np.ndarray:
    """Turn sums into scores. A score is NaN where its denominator is not above 0."""
    return (100 * numerators / np.where(denominators > NOTHING, denominators, np.nan)).clip(0, 100)


def exactly_summable(values: np.ndarray) -> np.ndarray:
    """Round to multiples of 2⁻³⁶, which add up without any rounding.

    A matrix product then gives the same bytes in whatever order a processor sums it.
    """
    return np.round(values * 2.0**36) / 2.0**36


def resample(fingerprint: str, sums: np.ndarray) -> np.ndarray:
    """Turn sums of shape [series, episodes, 2] into scores of shape [series, RESAMPLES]."""
    parts = np.ascontiguousarray(exactly_summable(sums).transpose(2, 0, 1))
    taken = counts(fingerprint, sums.shape[1])
    return np.hstack([scores(*parts @ taken[:, b].astype(float)) for b in _blocks(len(taken))])


@dataclass(frozen=True)
class Sums:
    """A headline's numerator and denominator in each episode. Comparing and ranking need no
    more."""

    fingerprint: str
    parts: tuple[tuple[float, float], ...]

    @classmethod
    def of(cls, fingerprint: str, sums: np.ndarray) -> Sums:
        return cls(fingerprint, tuple(map(tuple, sums.tolist())))

    @property
    def array(self) -> np.ndarray:
        return np.array(self.parts)

    @property
    def episodes(self) -> int:
        """How many episodes of equal size these are worth."""
        return int(effective_episodes(self.array[:, 1]))

    @property
    def questions(self) -> float:
        """How much there is to earn: about one for each question, or for each fact."""
        return float(self.array[:, 1].sum())

    @property
    def value(self) -> float:
        return float(scores(*self.array.sum(0)))

    @property
    def resamples(self) -> np.ndarray:
        return headline_resamples(self.fingerprint, self.array[None])[0]


def headline_resamples(fingerprint: str, sums: np.ndarray) -> np.ndarray:
    """A paired resample cannot be dropped, so where a score is undefined, its value stands in."""
    resamples = resample(fingerprint, sums)
    return np.where(np.isnan(resamples), scores(*sums.sum(1).T)[:, None], resamples)


def mean_estimate(tasks: Sequence[Sums]) -> Estimate:
    """The mean of some tasks' scores. The tasks are resampled independently."""
    resamples = np.array([each.resamples for each in tasks])
    episodes = pooled_episodes(resamples.var(1).tolist(), [each.episodes for each in tasks])
    questions = len(tasks) * harmonic_mean([each.questions for each in tasks])
    value = fmean(each.value for each in tasks)
    return score_estimate(value, resamples.mean(0), episodes, questions)
