"""Noticing that one submission is a near copy of another.

Good systems share their right answers, so only mistakes are compared.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from ..core.words import squeezed
from ..suites.answered import AnsweredTask
from ..validator.layout import PREDICTIONS
from ..validator.problems import Problem
from .results import Entry

SKETCHED = 128
"""Questions of a task that are looked at, evenly spaced."""
ENOUGH = 20
NEAR = 0.85


def sketch(task: AnsweredTask, scores: np.ndarray) -> bytes:
    """A hash of each mistake. It is 0 for a right answer, and for one that is given repeatedly."""
    places = np.linspace(0, len(scores) - 1, min(SKETCHED, len(scores))).astype(int)
    answers = map(task.form.gist, [task.pairs[at][1] for at in places.tolist()])
    hashes = np.array([zlib.crc32(squeezed(answer)) for answer in answers], "<u4")
    _, which, times = np.unique(hashes, return_inverse=True, return_counts=True)
    return (hashes * ((scores[places] < 99.99) & (times[which] <= 2))).astype("<u4").tobytes()


def near_copies(entries: Sequence[Entry]) -> Iterator[list[Problem]]:
    """For each entry, a warning if it makes nearly all the mistakes that another makes.

    Dates are self-reported, so both are told.
    """
    widths = {n: len(t.mistakes) for e in entries for n, t in e.tasks.items() if not t.partial}
    sketches = np.array([_whole_sketch(entry, widths) for entry in entries])
    for number, (entry, own) in enumerate(zip(entries, sketches, strict=True)):
        theirs = sketches[:, own != 0]
        same, comparable = (theirs == own[own != 0]).sum(1), (theirs != 0).sum(1)
        same[number] = 0
        same[same < np.maximum(ENOUGH, NEAR * comparable)] = 0
        if not same.any():
            yield []
            continue
        other = int(same.argmax())
        message = (
            f"This is nearly a copy of {entries[other].name}: of {comparable[other]} sampled "
            f"questions that both get less than right, {same[other]} have the same answer."
        )
        file = entry.path / PREDICTIONS if entry.metadata else entry.path
        yield [Problem("warning", "near-copy", str(file), None, message)]


def _whole_sketch(entry: Entry, widths: dict[str, int]) -> np.ndarray:
    whole = {name: task.mistakes for name, task in entry.tasks.items() if not task.partial}
    return np.frombuffer(b"".join(whole.get(n, bytes(width)) for n, width in widths.items()), "<u4")
