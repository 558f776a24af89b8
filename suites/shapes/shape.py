"""What a shape of rows declares."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ...core.episodes import Script
from ...core.rows import Row
from ..task import Task


class Shape(NamedTuple):
    scripts: Callable[[Task, Iterable[Row]], Iterator[Script]]
    fits: Callable[[Task, Row], bool] = lambda _task, _row: True
    """Whether rows like this first one are of the shape."""
    cells_are_text: bool = False
    """Whether a CSV's cells must stay as typed, so that the answer 007 is not 7."""
