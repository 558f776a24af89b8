"""Reading a run's answers together with the texts that were retrieved for them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from ..core.errors import BenchError
from ..core.prediction import Prediction
from ..core.retrieved import SUFFIX, answer_hash, retrieved_path, without_retrieved
from ..suites.answered import AnsweredTask
from ..suites.suite import Suite
from ..validator.validation import InvalidSubmission, validate


@dataclass(frozen=True)
class RetrievingRun:
    suite: Suite
    tasks: dict[str, AnsweredTask]
    retrieved: dict[str, list[str]]
    """The texts of every answer in `tasks`, by its id."""


class _Line(msgspec.Struct):
    id: str
    retrieved: list[str]
    answer: str | None = None


def read_run(
    files: Iterable[Path | str], suite: Suite | Path | str | None, *, partial: bool
) -> RetrievingRun:
    """Join a run's files. `partial` leaves out what has no answer, or no retrieved texts."""
    paths = list(dict.fromkeys(without_retrieved(files)))
    tasks: dict[str, AnsweredTask] = {}
    retrieved: dict[str, list[str]] = {}
    for path in paths:
        _require_a_run(path)
        report = validate(path, suite, partial=partial or len(paths) > 1)
        if report.errors:
            raise InvalidSubmission(report.errors)
        suite = report.suite
        answers = {id: p for task in report.tasks.values() for id, p in task.predictions.items()}
        if twice := answers.keys() & retrieved.keys():
            raise BenchError(f"{min(twice)} is in two of the files. Give the parts of one run.")
        retrieved |= _retrieved_for(path, answers, partial=partial)
        for name, task in report.tasks.items():
            joined = (tasks[name].predictions if name in tasks else {}) | task.predictions
            kept = {id: each for id, each in joined.items() if id in retrieved}
            tasks[name] = replace(task, predictions=kept, verdicts={})
    if not isinstance(suite, Suite):
        raise BenchError("Name at least one prediction file.")
    for name, task in tasks.items():
        if not partial and (lacking := len(task.key.questions) - len(task.pairs)):
            raise BenchError(
                f"The files lack {lacking:,} of the answers of task {name}. Give every part of "
                "the run, or add --partial."
            )
    in_order = {name: tasks[name] for name in suite.tasks if name in tasks and tasks[name].pairs}
    return RetrievingRun(suite, in_order, retrieved)


def _require_a_run(path: Path) -> None:
    if path.is_dir():
        raise BenchError(
            f"{path} is a folder, and a submission holds no retrieved texts. Name the file that "
            "`bench run` wrote."
        )
    if path.name.endswith(SUFFIX) and not retrieved_path(path).exists():
        raise BenchError(f"Name the prediction file, {str(path).removesuffix(SUFFIX)}.")
    if path.exists() and not retrieved_path(path).exists():
        raise BenchError(
            f"{retrieved_path(path)} does not exist. Keep it beside {path.name} when you move a "
            "run. The systems memory, bm25, text-ivf and mem0 write it, and so does a class of "
            "your own that returns Answer(…, retrieved=[…])."
        )


def _retrieved_for(
    predictions: Path, answers: dict[str, Prediction], *, partial: bool
) -> dict[str, list[str]]:
    """A question that `--give-up` stored empty counts as having retrieved nothing."""
    path = retrieved_path(predictions)
    lines = {line.id: line for line in _lines(path) if line.id in answers}
    for id, line in lines.items():
        if line.answer not in (None, answer_hash(answers[id].written)):
            raise BenchError(
                f"{path} was made with another answer to {id} than {predictions} has. Keep the "
                "two files of one run together, and edit neither."
            )
    retrieved = {id: [] for id, answer in answers.items() if answer.note == "failed"}
    retrieved |= {id: line.retrieved for id, line in lines.items()}
    if not partial and (lacking := [id for id in answers if id not in retrieved]):
        raise BenchError(
            f"{path} lacks {len(lacking):,} of the answers, such as {lacking[0]}. An earlier "
            "release may have made them. Add --partial to leave them out, or run again with "
            "--restart."
        )
    return retrieved


def _lines(path: Path) -> Iterator[_Line]:
    """A last line that a kill cut short belongs to no answer, and is passed over."""
    with path.open(encoding="utf-8", errors="surrogateescape") as file:
        for number, line in enumerate(file, 1):
            if not (text := line.removeprefix("\ufeff").strip()):
                continue
            try:
                yield msgspec.json.decode(text, type=_Line)
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                if line.endswith("\n") or not text.startswith("{"):
                    raise BenchError(
                        f"{path}, line {number}: {error}. Each line is a JSON object in UTF-8, "
                        'as in {"id": "…", "retrieved": ["…"]}.'
                    ) from None
