"""The files under `data/`: downloads, and what the pages load on demand.

There are a few files for each submission and none for a pair: the browser does the comparing.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from ..scoring import Board, Entry
from ..scoring.internal import DRAWS, export, seed_of, slices_of, tail_share
from ..suites import AnswerKey, answer_key
from ..suites.internal import Form
from ..validator.internal import PREDICTION, PREDICTIONS, SUBMISSION, Findings, read_predictions
from .charts import cost_charts, retention_charts
from .wording import slice_label

SHOWN_CHARACTERS = 3000
Files = Iterator[tuple[str, bytes]]


def schema_files() -> Files:
    for schema in (PREDICTION, SUBMISSION):
        yield f"data/{schema.path.name}", schema.path.read_bytes()


def board_files(board: Board) -> Files:
    folder = f"data/{board.suite.name}"
    yield f"{folder}.json", export.as_json([board])
    yield f"{folder}.csv", export.as_csv([board]).encode("utf-8-sig")
    if board.tasks:
        for name, value in _on_demand(board):
            yield f"{folder}/{name}.json", msgspec.json.encode(value)


def _on_demand(board: Board) -> Iterator[tuple[str, object]]:
    keys = {name: answer_key(board.suite.tasks[name]) for name in board.tasks}
    yield "index", _index(board, keys)
    yield "retention", [chart for task in keys for chart in retention_charts(board, task)]
    yield "cost", {task or "": cost_charts(board, task) for task in [None, *keys]}
    for name, key in keys.items():
        yield f"questions/{name}", _questions(key, board.suite.tasks[name].kind.form)
    for entry in (entry for entry in board.entries if entry.tasks):
        yield f"sums/{entry.name}", {name: task.sums.parts for name, task in entry.tasks.items()}
        yield from _answers(board, entry, keys)


def _index(board: Board, keys: dict[str, AnswerKey]) -> dict[str, Any]:
    episodes = sum(len(key.episodes) for key in keys.values())
    return {
        "draws": DRAWS,
        "tails": [None, None, *map(tail_share, range(2, episodes + 1))],
        "suiteTasks": len(board.suite.tasks),
        "tasks": {
            name: {"seed": seed_of(key.fingerprint), "headline": board.tasks[name].headline}
            for name, key in keys.items()
        },
        "entries": [{"name": e.name, "tasks": list(e.tasks)} for e in board.entries if e.tasks],
    }


def _questions(key: AnswerKey, form: Form) -> dict[str, Any]:
    queries = key.queries
    return {
        "questions": [
            {
                "id": q.id,
                "text": q.text,
                "distance": q.distance,
                "shown": form.shown_question(q),
            }
            for q in queries
        ],
        "slices": {
            name: {"label": slice_label(name), "members": np.flatnonzero(mask).tolist()}
            for name, mask in slices_of(queries, key.window_tokens).items()
        },
    }


def _answers(
    board: Board, entry: Entry, keys: dict[str, AnswerKey]
) -> Iterator[tuple[str, object]]:
    path = entry.path / PREDICTIONS
    predictions = read_predictions(path, Findings(path)).predictions
    for name, task in entry.tasks.items():
        scores = np.frombuffer(task.question_scores, "<f4").astype(float).round(1)
        form = board.suite.tasks[name].kind.form
        answers = [_cut(form.shown_answer(predictions[query.id])) for query in keys[name].queries]
        yield f"answers/{entry.name}/{name}", {"scores": scores.tolist(), "answers": answers}


def _cut(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]}…"
