"""The fingerprints that the first two releases gave to files which they misread.

Those releases altered some values of a JSON file, and missed some speakers of a dialogue. Reading
the rows again in their way keeps valid the submissions, runs and pins that were stored then.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import BenchError
from .loading import LoadedRows, load_dataset
from .prepared import Fingerprint
from .shapes import dialogue, scripts_of, shapes_of
from .task import Task

_PARTICLE = r"(?: (?:al|bin|da|de|del|della|den|der|di|dos|du|el|la|le|van|von))"
_SPEAKER = rf"[^\W\d][\w.'-]{{0,30}}(?:{_PARTICLE}{{0,2}} [A-ZÀ-Þ\d][\w.'-]{{0,30}}){{0,2}}"
_ASIDE = r"\([^()]{1,60}\)|\[[^\[\]]{1,60}\]"
_CLOCK = r"\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?"
FORMER_TURN = re.compile(
    rf"(?:(?P<before>{_ASIDE}|{_CLOCK})\s*|\d+[.):]\s*)?"
    rf"\**(?P<speaker>{_SPEAKER})\**\s?(?P<after>{_ASIDE})?\**[:：]\**(?P<said>.*)"
)
"""How they found the line that opens a turn. It must never change."""


def former_fingerprints(task: Task, loaded: LoadedRows, scratch: Path) -> tuple[str, ...]:
    is_json = isinstance(loaded.rows, Iterator)  # Any other rows are the library's, as they were.
    is_dialogue = dialogue.DIALOGUE in shapes_of(task)
    if not (is_json or is_dialogue):
        return ()
    fingerprint = Fingerprint()
    try:
        rows = load_dataset(task, scratch) if is_json else loaded.rows
        scripts = (
            dialogue.scripts(task, rows, FORMER_TURN) if is_dialogue else scripts_of(task, rows)
        )
        for script in scripts:
            fingerprint.add(script.episode(task.id))
    except BenchError:  # Those releases could not read the rows at all.
        return ()
    return (str(fingerprint),)
