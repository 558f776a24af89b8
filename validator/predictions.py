"""Reading `predictions.jsonl`: all that can be checked without the suite."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.prediction import Prediction
from ..core.reasoning import begins_in_reasoning, without_reasoning
from .jsonl import Lines
from .problems import Findings, quoted
from .schema import PREDICTION


@dataclass(frozen=True)
class PredictionFile:
    predictions: dict[str, Prediction]
    unplaced: float
    """How many questions the unreadable parts of the file might answer."""


def read_predictions(path: Path, findings: Findings) -> PredictionFile:
    lines = Lines(path, findings)
    predictions: dict[str, Prediction] = {}
    for number, written in lines:
        if (prediction := prediction_of(written, number, findings)) is None:
            lines.unreadable += 1
        elif (first := predictions.setdefault(prediction.id, prediction)) is not prediction:
            where = f"{quoted(first.id)} is on lines {first.line} and {number}"
            findings.error("duplicate-id", "An id stands twice. Keep one line:", number, where)
    _empty_the_replies_cut_while_reasoning(predictions.values())
    return PredictionFile(predictions, lines.unreadable if lines.whole else float("inf"))


def prediction_of(written: dict[str, Any], line: int, findings: Findings) -> Prediction | None:
    """The line's prediction, or None where it names no question."""
    if found := PREDICTION.findings(written):
        findings.add(found, line=line)
        id = written.get("id")
        return Prediction(id, line, None) if isinstance(id, str) else None
    given = written["prediction"]
    answer = without_reasoning(given) if isinstance(given, str) else tuple(map(int, given))
    return Prediction(written["id"], line, answer, written)


def _empty_the_replies_cut_while_reasoning(predictions: Collection[Prediction]) -> None:
    """Some chat templates open the block of reasoning themselves, as other replies of the file then
    show. A reply that was cut before it closed that block has no mark, and no answer."""
    cut = [p for p in predictions if p.note == "cut" and p.answer == p.written["prediction"]]
    replies = (p.written["prediction"] for p in predictions if isinstance(p.answer, str))
    if cut and any(map(begins_in_reasoning, replies)):
        for prediction in cut:
            prediction.answer = ""
