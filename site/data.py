"""The files under `data/`: downloads, and what the pages load on demand.

There are a few files for each submission and none for a pair: the browser does the comparing.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from ..core.episodes import AnswerKey
from ..scoring import export
from ..scoring.board import Board
from ..scoring.latex import as_latex
from ..scoring.resampling import DRAWS, seed_of
from ..scoring.results import Entry
from ..scoring.setups import described
from ..scoring.slices import slices_of
from ..scoring.tables import as_markdown, rerun_note
from ..suites.cache import answer_key
from ..tasks.forms.form import Form
from ..validator.layout import PREDICTIONS
from ..validator.notes import NOTES
from ..validator.schema import PREDICTION, SUBMISSION
from .answers import answer_files
from .cost_charts import cost_views
from .curves import retention_view
from .files import PredictionFiles
from .lengths import length_view, lengths_of
from .origins import provenance_mark, runner_of
from .wording import slice_label, spaced

Files = Iterator[tuple[str, bytes]]


def schema_files() -> Files:
    for schema in (PREDICTION, SUBMISSION):
        yield f"data/{schema.path.name}", schema.path.read_bytes()


def board_files(board: Board, files: PredictionFiles) -> Files:
    folder = f"data/{board.suite.name}"
    yield f"{folder}.json", export.as_json([board])
    yield f"{folder}.csv", export.as_csv([board]).encode("utf-8-sig")
    if not board.tasks:
        return
    yield f"{folder}.tex", as_latex(board).encode(errors="replace")
    yield f"{folder}.md.txt", as_markdown(board).encode(errors="replace")
    keys = {name: answer_key(board.suite.tasks[name]) for name in board.tasks}
    on_demand = {
        "index": _index(board, keys, files),
        "retention": {task: retention_view(board, task) for task in keys},
        "cost": cost_views(board),
    }
    if lengths_of(board):
        on_demand["length"] = {"": length_view(board)}
    for name, key in keys.items() if board.suite.show_references else ():
        on_demand[f"questions/{name}"] = _questions(key, board.suite.tasks[name].kind.form)
    yield from ((f"{folder}/{name}.json", msgspec.json.encode(v)) for name, v in on_demand.items())


def entry_files(board: Board, entry: Entry, files: PredictionFiles, entries: int) -> Files:
    folder, path = f"data/{board.suite.name}", entry.path / PREDICTIONS
    if files.is_copied(entry):
        yield files.place_of(entry), path.read_bytes()
    if not (entry.tasks and board.suite.show_references):
        return
    sums = {name: task.sums.parts for name, task in entry.tasks.items()}
    yield f"{folder}/sums/{entry.name}.json", msgspec.json.encode(sums)
    yield from answer_files(board, entry, entries)


def _index(board: Board, keys: dict[str, AnswerKey], files: PredictionFiles) -> dict[str, Any]:
    return {
        "draws": DRAWS,
        "suiteTasks": len(board.suite.tasks),
        "notes": NOTES,
        "tasks": {
            name: {
                "seed": seed_of(key.fingerprint),
                "headline": spaced(board.tasks[name].headline),
                "hasRightAnswers": board.suite.tasks[name].kind.has_right_answers,
            }
            for name, key in keys.items()
        },
        "entries": [_about(entry, files) for entry in board.entries if entry.tasks],
    }


def _about(entry: Entry, files: PredictionFiles) -> dict[str, Any]:
    return {
        "name": entry.name,
        "tasks": list(entry.tasks),
        "control": entry.control,
        "file": files.link(entry),
        "mark": provenance_mark(entry),
        "rerun": entry.rerun and rerun_note(entry),
        "setup": entry.setup.stated and described(entry.setup),
        "runner": runner_of(entry),
    }


def _questions(key: AnswerKey, form: Form) -> dict[str, Any]:
    questions = key.questions
    return {
        "questions": [
            {"id": q.id, "text": q.text, "distance": q.distance, "shown": form.shown_question(q)}
            for q in questions
        ],
        "slices": {
            name: {"label": slice_label(name), "members": np.flatnonzero(mask).tolist()}
            for name, mask in slices_of(questions, key.window_tokens, key.band_edges).items()
        },
    }
