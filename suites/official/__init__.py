"""Reading the official datasets, whose fields are found from their names and contents.

Their authors describe them, and give figures that a right reading must match. A task asks for this
with its key `official`. No other task's fields are guessed at.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ...core.episodes import Script
from ...core.tables import Row
from ..task import Task
from . import dialong, multi_turn

READERS = {
    "dialong": dialong.scripts,
    "sequences": multi_turn.sequence_scripts,
    "prefeval": multi_turn.prefeval_scripts,
}


def official_scripts(task: Task, rows: Iterable[Row]) -> Iterator[Script]:
    return READERS[str(task.official)](task, rows)
