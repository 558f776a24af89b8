"""Slices: the subsets of a task's questions that show forgetting."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core.episodes import KeyedQuestion
from .results import Slice

WINDOW_SIDES = ("in_window", "out_of_window")


class Layout(NamedTuple):
    """What is the same for every submission that answers these questions."""

    starts: np.ndarray
    """The place of each episode's first question."""
    masks: np.ndarray
    """[subsets, questions]. Slices that hold the same questions share one."""
    places: dict[str, int]
    """The subset of `all`, and then of each slice."""
    unscored: dict[str, Slice]
    farthest: float


@lru_cache(maxsize=32)
def layout_of(questions: tuple[KeyedQuestion, ...], window: int, edges: tuple[int, ...]) -> Layout:
    episodes = [question.id.rpartition("/")[0] for question in questions]
    starts = np.array([0, *(n for n in range(1, len(questions)) if episodes[n] != episodes[n - 1])])
    masks = {"all": np.ones(len(questions), dtype=bool), **slices_of(questions, window, edges)}
    distances = column(questions, "distance")
    unscored = {
        name: Slice(
            questions=int(mask.sum()),
            episodes=int(np.logical_or.reduceat(mask, starts).sum()),
            median_distance=None if name == "all" else _median(distances[mask]),
            metrics={},
        )
        for name, mask in masks.items()
    }
    subsets = {mask.tobytes(): mask for mask in masks.values()}
    places = {name: list(subsets).index(mask.tobytes()) for name, mask in masks.items()}
    return Layout(
        starts, np.array([*subsets.values()]), places, unscored, np.nanmax([0, *distances])
    )


def _median(distances: np.ndarray) -> float | None:
    median = float(np.median(distances))
    return None if math.isnan(median) else median


def column(questions: Sequence[KeyedQuestion], name: str) -> np.ndarray:
    """A number for each question: NaN where the data does not give it."""
    return np.array([getattr(question, name) for question in questions], dtype=float)


def distance_bands(edges: Sequence[int]) -> dict[str, tuple[float, float]]:
    """Near to far: a band holds the distances over its first edge, and up to its second."""
    bands = {f"distance_{low + 1}_to_{high}": (low, high) for low, high in pairwise([-1, *edges])}
    return {**bands, f"distance_over_{edges[-1]}": (edges[-1], np.inf)}


def slices_of(
    questions: Sequence[KeyedQuestion], window: int, edges: Sequence[int]
) -> dict[str, np.ndarray]:
    """Which questions lie in each slice. An empty slice is left out."""
    delayed, distance, sessions = (
        column(questions, n) for n in ("delayed", "distance", "sessions")
    )
    masks = {
        "immediate": delayed == 0,
        "delayed": delayed == 1,
        "in_window": distance <= window,
        "out_of_window": distance > window,
    }
    for name, (low, high) in distance_bands(edges).items():
        masks[name] = (low < distance) & (distance <= high)
    for read in np.unique(sessions[sessions > 0]):
        masks[f"sessions_{read:.0f}"] = sessions == read
    named = [
        {
            *question.slices,
            *([] if question.category is None else [f"category_{question.category}"]),
        }
        for question in questions
    ]
    for name in sorted(set().union(*named)):
        masks[name] = np.array([name in names for names in named])
    return {name: mask for name, mask in masks.items() if mask.any()}
