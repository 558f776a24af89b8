"""The files under `data/`: downloads, and what the pages load on demand.

There are a few files for each submission and none for a pair: the browser does the comparing.
"""

from __future__ import annotations

import gzip
import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ..core.episodes import AnswerKey, KeyedQuestion
from ..core.prediction import Prediction
from ..core.setups import described
from ..scoring.board import Board
from ..scoring.report import export
from ..scoring.report.latex import as_latex
from ..scoring.report.numbers import number
from ..scoring.report.tables import as_markdown, provenance_mark, rerun_note
from ..scoring.results import Entry
from ..scoring.stats.resampling import RESAMPLES, seed_of
from ..scoring.tasks import slices_of
from ..suites.cache import answer_key
from ..tasks.forms import Form
from ..tasks.task_type import TaskType
from ..validator.layout import predictions_of
from ..validator.predictions import NOTES, read_predictions
from ..validator.problems import Findings
from ..validator.schema import PREDICTION, SUBMISSION
from .charts.costs import cost_views
from .charts.curves import length_view, lengths_of, retention_view
from .files import PredictionFiles
from .origins import Setups, runner_of
from .wording import slice_label, spaced

Files = Iterator[tuple[str, bytes]]


NOT_QUOTED, NOT_ANSWERED = "(Not shown: it has no licence.)", "(Not answered.)"
MOST_SHOWN, LEAST_SHOWN, NOTE_SHOWN = 1000, 40, 40
"""How many characters of an answer, and of a note, are shown."""
SITE_BYTES = 150_000_000
"""The room that the packed answers of all entries share equally. GitHub Pages holds 1 GB."""
ANSWER_BYTES = 500
"""The most room that an entry gets for each answer, however few the entries are."""
PACKING = 2.4
"""How many characters of English fit in a packed byte. Packing is slow, so this is a first
guess."""


def schema_files() -> Files:
    for schema in (PREDICTION, SUBMISSION):
        yield f"data/{schema.path.name}", schema.path.read_bytes()


def board_files(board: Board, joined: Board, files: PredictionFiles) -> Files:
    """`joined` is the board with its rows' scores at the lengths of other suites."""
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
        on_demand["length"] = {"": length_view(joined)}
    for name, key in keys.items() if board.suite.show_references else ():
        on_demand[f"questions/{name}"] = _questions(key, board.suite.tasks[name].kind.form)
    yield from ((f"{folder}/{name}.json", msgspec.json.encode(v)) for name, v in on_demand.items())


def entry_files(board: Board, entry: Entry, files: PredictionFiles, entries: int) -> Files:
    folder, path = f"data/{board.suite.name}", predictions_of(entry.path)
    if files.is_copied(entry):
        yield files.place_of(entry), path.read_bytes()
    if not (entry.tasks and board.suite.show_references):
        return
    sums = {name: each.parts for name, each in entry.whole_sums.items()}
    yield f"{folder}/sums/{entry.name}.json", msgspec.json.encode(sums)
    yield from answer_files(board, entry, entries)


def _index(board: Board, keys: dict[str, AnswerKey], files: PredictionFiles) -> dict[str, Any]:
    setups = Setups.of(board)
    return {
        "resamples": RESAMPLES,
        "suiteTasks": len(board.suite.tasks),
        "notes": NOTES,
        "tasks": {
            name: {
                "seed": seed_of(key.fingerprint),
                "headline": spaced(board.tasks[name].headline),
                "outcomes": (each := board.suite.tasks[name].kind.outcomes) and each._asdict(),
            }
            for name, key in keys.items()
        },
        "entries": [_about(entry, files, setups) for entry in board.entries if entry.tasks],
    }


def _about(entry: Entry, files: PredictionFiles, setups: Setups) -> dict[str, Any]:
    return {
        "name": entry.name,
        "tasks": list(entry.tasks),
        "control": entry.control,
        "file": files.link(entry),
        "mark": provenance_mark(entry),
        "caveat": entry.caveat,
        "rerun": entry.rerun and rerun_note(entry),
        "setup": entry.setup.stated and described(entry.setup),
        "shared_setup": setups.number_of(entry),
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


class _Reply(NamedTuple):
    text: str
    graded: str = ""
    """The part that is graded, where that is clearly less than the whole."""
    line: int = 0
    misjudged: Sequence[int] = ()
    """The numbers of the facts that it gets wrong."""


def answer_files(board: Board, entry: Entry, entries: int) -> Files:
    """An entry's answers, shortened to fit their room. `entries` is the number on the site."""
    folder, path = f"data/{board.suite.name}/answers/{entry.name}", predictions_of(entry.path)
    predictions = read_predictions(path, Findings(path)).predictions
    answers: dict[str, list[_Reply]] = {}
    for name, score in entry.tasks.items():
        task = board.suite.tasks[name]
        asked = [(each, predictions.get(each.id)) for each in answer_key(task).questions]
        answers[name] = [_reply(entry, task.kind, *pair) for pair in asked]
        # A correction for chance can take one question's score a little outside this range.
        earned = iter(np.frombuffer(score.question_scores, "<f4").clip(0, 100).tolist())
        scores = (next(earned) if given else math.nan for _, given in asked)
        about = {
            "scores": [None if math.isnan(each) else _short(number(each)) for each in scores],
            "notes": {at: note for at, (_, given) in enumerate(asked) if (note := _note(given))},
        }
        yield f"{folder}/{name}.json", msgspec.json.encode(about)
    room = min(SITE_BYTES // entries, ANSWER_BYTES * sum(map(len, answers.values())))
    # Under the name .gz, some servers would have the browser unpack it first.
    yield from ((f"{folder}/{name}.bin", each) for name, each in _fitted(answers, room).items())


def _reply(entry: Entry, kind: TaskType, asked: KeyedQuestion, given: Prediction | None) -> _Reply:
    if given is None:
        return _Reply(NOT_ANSWERED)
    if not entry.may_be_quoted:
        return _Reply(NOT_QUOTED)
    text = kind.form.shown_answer(given)
    is_long = len(given.text) > LEAST_SHOWN and not asked.needs_a_judge
    graded = kind.graded(asked, given) if is_long else text
    graded = graded if len(graded) + LEAST_SHOWN // 2 < len(text) else ""
    return _Reply(text, graded, given.line, kind.form.misjudged(asked, given))


def _note(prediction: Prediction | None) -> str:
    """A run notes a reply that is all reasoning, but another harness does not."""
    if prediction is None:
        return ""
    if prediction.note:
        return prediction.note[:NOTE_SHOWN]
    reply = prediction.written["prediction"]
    is_all_reasoning = isinstance(reply, str) and reply.strip() and not prediction.text.strip()
    return "reasoning-only" if is_all_reasoning else ""


def _fitted(answers: dict[str, list[_Reply]], room: int) -> dict[str, bytes]:
    sizes = np.array([len(r.text) + len(r.graded) for each in answers.values() for r in each])
    lengths = range(LEAST_SHOWN, MOST_SHOWN + 1)
    fitting = bisect(lengths, PACKING * room, key=lambda most: sizes.clip(max=most).sum())
    length = lengths[max(0, fitting - 1)]
    while True:
        packed = {name: _packed(each, length) for name, each in answers.items()}
        if (size := sum(map(len, packed.values()))) <= room or length == LEAST_SHOWN:
            return packed
        length = max(LEAST_SHOWN, int(0.8 * length * room / size))


def _packed(answers: list[_Reply], length: int) -> bytes:
    """The graded part gets the room first. A shortened answer comes with its line in the file."""

    def shortened(reply: _Reply) -> object:
        graded = reply.graded[:length]
        text = reply.text[: max(LEAST_SHOWN, length - len(graded))]
        line = reply.line if text != reply.text else 0
        if reply.misjudged:
            return [text, line, graded, reply.misjudged]
        return [text, line, graded] if graded else [text, line] if line else text

    content = msgspec.json.encode(list(map(shortened, answers)))
    return gzip.compress(content, compresslevel=6, mtime=0)


def _short(rounded: str) -> float:
    return int(value) if (value := float(rounded)).is_integer() else value
