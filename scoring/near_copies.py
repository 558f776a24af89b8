"""Noticing that one submission is a near copy of another.

Good systems share their right answers, so only mistakes are compared.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from ..core.text.words import squeezed
from ..suites.task import AnsweredTask
from ..validator.layout import PREDICTIONS
from ..validator.problems import Problem
from .results import Entry

SKETCHED = 128
"""How many of a task's questions are looked at. They are evenly spaced."""
ENOUGH = 20
NEAR = 0.85


def sketch(task: AnsweredTask, scores: np.ndarray) -> bytes:
    """A hash of each sampled answer. A right answer gets 0, and so does one given over and over."""
    places = np.linspace(0, len(scores) - 1, min(SKETCHED, len(scores))).astype(int)
    answers = map(task.form.gist, [task.pairs[at][1] for at in places.tolist()])
    hashes = np.array([zlib.crc32(squeezed(answer)) for answer in answers], "<u4")
    _, which, times = np.unique(hashes, return_inverse=True, return_counts=True)
    return (hashes * ((scores[places] < 99.99) & (times[which] <= 2))).astype("<u4").tobytes()


def near_copies(entries: Sequence[Entry]) -> Iterator[list[Problem]]:
    """For each entry, a warning if it makes nearly all the mistakes that another makes.

    Dates are self-reported, so both are warned, in words that accuse neither. An entry is not
    compared with one that lacks the tasks in which it makes most of its mistakes. Nor are two
    baselines compared, since a good KV method gives the answers of full attention.
    """
    widths = {n: len(t.mistakes) for e in entries for n, t in e.tasks.items() if not t.partial}
    sketches = np.array([_whole_sketch(entry, widths) for entry in entries])
    mistakes = np.array([[_count_mistakes(entry, name) for name in widths] for entry in entries])
    has_task = np.array([[name in _whole_tasks(entry) for name in widths] for entry in entries])
    is_baseline = np.array([entry.baseline for entry in entries])
    for number, (entry, own) in enumerate(zip(entries, sketches, strict=True)):
        theirs = sketches[:, own != 0]
        same, comparable = (theirs == own[own != 0]).sum(1), (theirs != 0).sum(1)
        is_near = same >= np.maximum(ENOUGH, NEAR * comparable)
        is_near &= 2 * (has_task @ mistakes[number]) >= mistakes[number].sum()
        is_near &= ~(is_baseline & is_baseline[number])
        is_near[number] = False
        if not is_near.any():
            yield []
            continue
        other = int(np.where(is_near, same, 0).argmax())
        shared = list(_copied_tasks(entry, entries[other]))
        message = (
            f"This row and {entries[other].name} make nearly the same mistakes in "
            f"{', '.join(shared)}. Of {comparable[other]} sampled questions that neither gets "
            f"right, {same[other]} have the same answer. Two runs that share a model or a method "
            "often do."
        )
        file = entry.path / PREDICTIONS if entry.metadata else entry.path
        yield [Problem("warning", "near-copy", str(file), None, message)]


def _copied_tasks(entry: Entry, other: Entry) -> Iterator[str]:
    for name in (name for name in _whole_tasks(entry) if name in _whole_tasks(other)):
        ours, theirs = (np.frombuffer(_whole_tasks(each)[name], "<u4") for each in (entry, other))
        comparable = (ours != 0) & (theirs != 0)
        if comparable.any() and (ours == theirs)[comparable].mean() >= NEAR:
            yield name


def _whole_tasks(entry: Entry) -> dict[str, bytes]:
    return {name: task.mistakes for name, task in entry.tasks.items() if not task.partial}


def _count_mistakes(entry: Entry, task: str) -> int:
    return int(np.count_nonzero(np.frombuffer(_whole_tasks(entry).get(task, b""), "<u4")))


def _whole_sketch(entry: Entry, widths: dict[str, int]) -> np.ndarray:
    whole = _whole_tasks(entry)
    return np.frombuffer(b"".join(whole.get(n, bytes(width)) for n, width in widths.items()), "<u4")
