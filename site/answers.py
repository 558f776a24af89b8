"""An entry's answers as the pages show them: packed, and shortened until they fit their room."""

from __future__ import annotations

import gzip
from bisect import bisect
from collections.abc import Iterator

import msgspec
import numpy as np

from ..core.prediction import Prediction
from ..scoring.board import Board
from ..scoring.figures import number
from ..scoring.results import Entry
from ..suites.cache import answer_key
from ..validator.layout import PREDICTIONS
from ..validator.predictions import read_predictions
from ..validator.problems import Findings

MOST_SHOWN, LEAST_SHOWN, NOTE_SHOWN = 1000, 40, 40
"""How many characters of an answer, and of a note, are shown."""
SITE_BYTES = 150_000_000
"""The room that the packed answers of all entries share equally. GitHub Pages holds 1 GB."""
ANSWER_BYTES = 500
"""The most room that an entry gets for each answer, however few the entries are."""
PACKING = 2.4
"""How many characters of English fit in a packed byte. Packing is slow, so this is a first
guess."""


def answer_files(board: Board, entry: Entry, entries: int) -> Iterator[tuple[str, bytes]]:
    """The files that hold an entry's answers. `entries` is the number on the whole site."""
    folder, path = f"data/{board.suite.name}/answers/{entry.name}", entry.path / PREDICTIONS
    predictions = read_predictions(path, Findings(path)).predictions
    answers: dict[str, list[tuple[str, int]]] = {}
    for name, score in entry.tasks.items():
        task = board.suite.tasks[name]
        answered = [predictions[question.id] for question in answer_key(task).questions]
        answers[name] = [(task.kind.form.shown_answer(each), each.line) for each in answered]
        # A correction for chance can take one question's score a little outside this range.
        scores = np.frombuffer(score.question_scores, "<f4").clip(0, 100).tolist()
        about = {
            "scores": [_short(number(each)) for each in scores],
            "notes": {at: note for at, each in enumerate(answered) if (note := _note(each))},
        }
        yield f"{folder}/{name}.json", msgspec.json.encode(about)
    room = min(SITE_BYTES // entries, ANSWER_BYTES * sum(map(len, answers.values())))
    # Under the name .gz, some servers would have the browser unpack it first.
    yield from ((f"{folder}/{name}.bin", each) for name, each in _fitted(answers, room).items())


def _note(prediction: Prediction) -> str:
    """A run notes a reply that is all reasoning, but another harness does not."""
    if prediction.note:
        return prediction.note[:NOTE_SHOWN]
    reply = prediction.written["prediction"]
    is_all_reasoning = isinstance(reply, str) and reply.strip() and not prediction.text.strip()
    return "reasoning-only" if is_all_reasoning else ""


def _fitted(answers: dict[str, list[tuple[str, int]]], room: int) -> dict[str, bytes]:
    sizes = np.array([len(text) for each in answers.values() for text, _ in each])
    lengths = range(LEAST_SHOWN, MOST_SHOWN + 1)
    fitting = bisect(lengths, PACKING * room, key=lambda most: sizes.clip(max=most).sum())
    length = lengths[max(0, fitting - 1)]
    while True:
        packed = {name: _packed(each, length) for name, each in answers.items()}
        if (size := sum(map(len, packed.values()))) <= room or length == LEAST_SHOWN:
            return packed
        length = max(LEAST_SHOWN, int(0.8 * length * room / size))


def _packed(answers: list[tuple[str, int]], length: int) -> bytes:
    """An answer that is shortened comes with its line in the file."""
    shown = [[text[:length], line] if len(text) > length else text for text, line in answers]
    return gzip.compress(msgspec.json.encode(shown), compresslevel=6, mtime=0)


def _short(rounded: str) -> float:
    return int(value) if (value := float(rounded)).is_integer() else value
