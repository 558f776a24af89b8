"""Proving a reading of a dataset against the figures that its authors give."""

from __future__ import annotations

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NoReturn

from ...core.errors import BenchError
from ...core.escaping import printable
from ...core.tables import Row
from ..shapes.fields import how_to_edit
from ..task import Task

TOLERANCE = 1 / 4
MOST_SHOWN = 40


@dataclass
class Reading:
    """What was taken for each role, and the figures that came of it."""

    task: Task
    sample: Row
    """The columns or keys that there were to choose from, each with one of its cells."""
    roles: dict[str, str | None] = field(default_factory=dict)

    def prove(self, figures: Mapping[str, tuple[float, float]]) -> None:
        """Each figure is ours beside the authors'. One that is off by over a quarter raises."""
        said = {
            name: f"{name}: {round(ours, 1):,g}, where its authors give {theirs:,g}"
            for name, (ours, theirs) in figures.items()
        }
        if off := [said[n] for n, (a, b) in figures.items() if abs(a - b) > TOLERANCE * b]:
            self.refuse(f"it is not as its authors describe it. It has {'; '.join(off)}.")
        lines = [f"{self.task.id} was read with {self._taken}.", *said.values()]
        logging.getLogger(__name__).warning("\n  ".join(map(printable, lines)))

    def refuse(self, cause: str) -> NoReturn:
        cells = [f"  {name!r:.60}: {cell!r:.70}" for name, cell in self.sample.items()]
        advice = (
            f'{how_to_edit(self.task)}\n  fields = {{ ROLE = "its name" }}\n'
            "For data of your own, take the key `official` out. `--task` chooses the other tasks."
        )
        taken = [f"It was read with {self._taken}."] if self.roles else []
        head = f"{self.task.id}: {cause}"
        raise BenchError("\n".join([head, *taken, "It holds:", *cells[:MOST_SHOWN], advice]))

    @property
    def _taken(self) -> str:
        return ", ".join(f"{r} = {name!r}" if name else f"no {r}" for r, name in self.roles.items())


def is_named(name: object, words: str) -> bool:
    """Whether a word of the name, as in `trueFacts_1` or `True Facts`, matches the pattern."""
    parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", str(name))
    return any(re.fullmatch(words, part.lower()) for part in parts)
