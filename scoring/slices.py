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


class Slicing(NamedTuple):
    """How some questions divide up. It is the same for every submission that answers them."""

    starts: np.ndarray
    """The place of each episode's first question."""
    subsets: np.ndarray
    """A mask of the questions for each different subset: [subsets, questions]. The first is all."""
    slices: dict[str, tuple[int, Slice]]
    """For each slice, the place of its subset, and its sizes without any metric."""
    reach_bands: dict[float, int]
    """For each band that reach is measured in, its far edge and the place of its subset."""


@lru_cache(maxsize=32)
def slicing_of(
    questions: tuple[KeyedQuestion, ...], window: int, edges: tuple[int, ...]
) -> Slicing:
    episodes = [question.id.rpartition("/")[0] for question in questions]
    starts = np.array([0, *(n for n in range(1, len(questions)) if episodes[n] != episodes[n - 1])])
    distances = _column(questions, "distance")
    places = {np.ones(len(questions), bool).tobytes(): 0}

    def place_of(mask: np.ndarray) -> int:
        return places.setdefault(mask.tobytes(), len(places))

    def unscored(mask: np.ndarray) -> Slice:
        median, touched = float(np.median(distances[mask])), np.logical_or.reduceat(mask, starts)
        return Slice(
            int(mask.sum()), int(touched.sum()), None if math.isnan(median) else median, {}
        )

    masks = slices_of(questions, window, edges)
    slices = {name: (place_of(mask), unscored(mask)) for name, mask in masks.items()}
    bands = {edge: place_of(mask) for edge, mask in _reach_bands(distances, edges).items()}
    return Slicing(starts, np.array([np.frombuffer(mask, bool) for mask in places]), slices, bands)


def slices_of(
    questions: Sequence[KeyedQuestion], window: int, edges: Sequence[int]
) -> dict[str, np.ndarray]:
    """Which questions lie in each slice. An empty slice is left out."""
    delayed, distance, sessions = (
        _column(questions, n) for n in ("delayed", "distance", "sessions")
    )
    masks = {
        "immediate": delayed == 0,
        "delayed": delayed == 1,
        "in_window": distance <= window,
        "out_of_window": distance > window,
    }
    for low, high in pairwise([-1, *edges]):
        masks[f"distance_{low + 1}_to_{high}"] = (low < distance) & (distance <= high)
    masks[f"distance_over_{edges[-1]}"] = distance > edges[-1]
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


def _reach_bands(distances: np.ndarray, edges: Sequence[int]) -> dict[float, np.ndarray]:
    """The distance bands by their far edges, without the empty ones.

    The last distance slice has no far edge, and may span most of a long context. So here the edges
    go on doubling, up to the farthest question.
    """
    farthest, edges = float(np.nanmax([0, *distances])), list(edges)
    while edges[-1] < farthest:
        edges.append(2 * edges[-1])
    return {
        min(high, farthest): mask
        for low, high in pairwise([-1, *edges])
        if (mask := (low < distances) & (distances <= high)).any()
    }


def _column(questions: Sequence[KeyedQuestion], name: str) -> np.ndarray:
    """A number for each question, or NaN where the data does not give it."""
    return np.array([getattr(question, name) for question in questions], dtype=float)
