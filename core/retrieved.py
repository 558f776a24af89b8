"""`preds.jsonl.retrieved.jsonl`: what a system retrieved for each answer. It is never submitted.

A line has the question's `id`, the list `retrieved`, and as `answer` a hash of the prediction that
was made from it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .storage import digest

SUFFIX = ".retrieved.jsonl"


def retrieved_path(predictions: Path) -> Path:
    return predictions.with_name(predictions.name + SUFFIX)


def without_retrieved(paths: Iterable[Path | str]) -> list[Path]:
    """A pattern such as `part-*.jsonl` also matches these files, which hold no predictions."""
    given = list(map(Path, paths))
    beside = {retrieved_path(path) for path in given if path.name}
    return [path for path in given if path not in beside]


def answer_hash(line: Mapping[str, Any]) -> str:
    return digest(line["prediction"])


def retrieved_line(line: Mapping[str, Any], texts: Sequence[str]) -> dict[str, Any]:
    """The line that goes with a line of the prediction file."""
    is_list = isinstance(texts, list | tuple) and all(isinstance(each, str) for each in texts)
    if not is_list:
        raise TypeError("an answer's retrieved must be a list of strings")
    storable = [text.encode(errors="replace").decode() for text in texts]
    return {"id": line["id"], "answer": answer_hash(line), "retrieved": storable}
