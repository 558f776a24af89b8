"""The table of the shapes that a dataset's rows come in. There is one file for each shape."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain

from ...core.episodes import Script
from ...core.tables import Row
from ..task import Task
from .dialogue import DIALOGUE
from .fields import Shape
from .flat import FLAT
from .sequence import SEQUENCE
from .static import STATIC

SHAPES = {"dialogue": DIALOGUE, "flat": FLAT, "sequence": SEQUENCE, "static": STATIC}


def shapes_of(task: Task) -> list[Shape]:
    return [SHAPES[name] for name in task.kind.shapes]


def scripts_of(task: Task, rows: Iterable[Row]) -> Iterator[Script]:
    """Read the rows as the first of the task's shapes that they fit, or else as its last."""
    rows, shapes = iter(rows), shapes_of(task)
    if (first := next(rows, None)) is not None:
        shape = next((shape for shape in shapes if shape.fits(task, first)), shapes[-1])
        yield from shape.scripts(task, chain([first], rows))
