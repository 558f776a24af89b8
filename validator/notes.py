"""The notes that a run leaves on answers that are kept but flawed. None of them is hidden."""

from __future__ import annotations

from collections.abc import Iterator

from ..core.finding import Finding
from ..suites.answered import AnsweredTask

NOTES = {
    "refused": "were refused by the model or a content filter, and are empty",
    "failed": "failed each time, and were given up as empty",
    "cut": "were cut at the token limit",
    "unfinished": "came without a finish reason, and may be incomplete",
    "unreadable": "could not be read as an answer, and say nothing",
    "reasoning-only": "hold reasoning, and no answer after it",
}
"""What each note says of the replies that have it. A note's name is also its warning's code."""


def noted_answers(task: AnsweredTask) -> Iterator[Finding]:
    noted = [prediction for _, prediction in task.pairs if prediction.note]
    for note, what in NOTES.items():
        if lines := [prediction.line for prediction in noted if prediction.note == note]:
            message = f"{len(lines):,} of {len(task.pairs):,} replies {what}."
            yield Finding("warning", note, message, min(lines))
