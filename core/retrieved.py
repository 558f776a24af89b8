"""`preds.jsonl.retrieved.jsonl`: what a system retrieved for each answer. It is never submitted.

A line has the question's `id`, the list `retrieved`, and as `answer` a hash of the prediction that
was made from it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from .errors import BenchError
from .jsonl import read_objects
from .prediction import Prediction
from .storage import digest

SUFFIX = ".retrieved.jsonl"


def retrieved_path(predictions: Path) -> Path:
    return predictions.with_name(predictions.name + SUFFIX)


def without_retrieved(paths: Iterable[Path | str]) -> list[Path]:
    """A pattern such as `part-*.jsonl` also matches these files, which hold no predictions."""
    given = list(map(Path, paths))
    beside = {retrieved_path(path) for path in given if path.name}
    return [path for path in given if path not in beside]


def retrieved_line(line: Mapping[str, Any], texts: Sequence[str]) -> dict[str, Any]:
    """The line that goes with a line of the prediction file."""
    is_list = isinstance(texts, list | tuple) and all(isinstance(each, str) for each in texts)
    if not is_list:
        raise TypeError("an answer's retrieved must be a list of strings")
    storable = [text.encode(errors="replace").decode() for text in texts]
    return {"id": line["id"], "answer": digest(line["prediction"]), "retrieved": storable}


class _Line(msgspec.Struct):
    id: str
    retrieved: list[str]
    answer: str | None = None


def read_retrieved(predictions: Path, answers: Mapping[str, Prediction]) -> dict[str, list[str]]:
    """The texts that were retrieved for these answers of a prediction file, by their ids."""
    path, advice = retrieved_path(predictions), 'Write {"id": "…", "retrieved": ["…"]}.'
    found = read_objects(path, _Line, advice, may_be_cut=True)
    lines = {line.id: line for _, line in found if line.id in answers}
    for id, line in lines.items():
        if line.answer not in (None, digest(answers[id].written["prediction"])):
            raise BenchError(
                f"{path} was made with another answer to {id} than {predictions} has. Keep the "
                "two files of one run together, and edit neither."
            )
    return {id: line.retrieved for id, line in lines.items()}
