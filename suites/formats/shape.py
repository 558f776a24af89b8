"""Choosing the reader of a task's rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from ..episodes import Episode
from .fields import Row

if TYPE_CHECKING:
    from ..suite import Task


class Shape(NamedTuple):
    episodes: Callable[[Task, Iterable[Row]], Iterator[Episode]]
    fits: Callable[[Task, Row], bool] = lambda _task, _row: True
    """Whether rows like this first one are of the shape."""
    cells_are_text: bool = False
    """Whether a CSV's cells must stay as typed, so that the answer 007 is not 7."""


def episodes_of(task: Task, rows: Iterable[Row]) -> Iterator[Episode]:
    rows, shapes = iter(rows), task.kind.shapes
    if (first := next(rows, None)) is not None:
        shape = next((shape for shape in shapes if shape.fits(task, first)), shapes[-1])
        yield from shape.episodes(task, chain([first], rows))
