"""What a shape of rows declares."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ...core.episodes import Script
from ...core.rows import Row
from ..task import Task


class Shape(NamedTuple):
    scripts: Callable[[Task, Iterable[Row]], Iterator[Script]]
    fits: Callable[[Task, Row], bool] = lambda _task, _row: True
    """Whether a task's rows have this shape, judging by the first of them."""
    cells_are_text: bool = False
    """Whether a CSV's cells must stay as typed, so that the answer 007 is not 7."""
    columns: Sequence[str] = ()
    """The usual names of its columns, by which the header of a CSV is recognised."""
    former_scripts: Callable[[Task, Iterable[Row]], Iterator[Script]] | None = None
    """How earlier releases read the rows, where that gave another fingerprint."""
