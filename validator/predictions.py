"""Reading `predictions.jsonl`: all that can be checked without the suite."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import msgspec

from ..suites.internal import Prediction, begins_in_reasoning, without_reasoning
from .jsonl import Lines, parse
from .plain import PlainLine, plain_line
from .problems import Findings, quoted
from .references import REFERENCE_KEYS
from .schema import PREDICTION


@dataclass(frozen=True)
class PredictionFile:
    predictions: dict[str, Prediction]
    unplaced: float
    """How many questions the unreadable parts of the file might answer."""


def read_predictions(path: Path, findings: Findings) -> PredictionFile:
    lines = Lines(path, findings)
    predictions: dict[str, Prediction] = {}
    unmarked, template_opens_reasoning = [], False
    for number, row in lines.read(lambda line: plain_line(line) or parse(line)):
        if isinstance(row, PlainLine):
            reply, usage = row.prediction, cast("dict[str, Any]", row.usage or {})
            answer = without_reasoning(reply) if isinstance(reply, str) else tuple(reply)
            prediction = Prediction(row.id, number, answer, (), usage, row.fingerprint, row.note)
        else:
            reply, prediction = row.get("prediction", ""), prediction_of(row, number, findings)
        if prediction is None:
            lines.unreadable += 1
            continue
        if (first := predictions.setdefault(prediction.id, prediction)) is not prediction:
            where = f"{quoted(first.id)} is on lines {first.line} and {number}"
            findings.error("duplicate-id", "An id stands twice. Keep one line:", number, where)
        if not isinstance(reply, str) or prediction.answer is None:
            continue
        if prediction.answer != reply:
            template_opens_reasoning |= begins_in_reasoning(reply)
        elif prediction.note == "cut":
            unmarked.append(prediction)
    # Where replies begin in their reasoning, one that was cut before it closed has no answer.
    for prediction in unmarked if template_opens_reasoning else ():
        predictions[prediction.id] = msgspec.structs.replace(prediction, answer="")
    return PredictionFile(predictions, lines.unreadable if lines.whole else float("inf"))


def prediction_of(row: dict[str, Any], line: int, findings: Findings) -> Prediction | None:
    """The line's prediction, or None where it names no question."""
    if violations := PREDICTION.violations(row):
        for violation in violations:
            findings.error(violation.code, violation.message, line, violation.detail)
        return Prediction(row["id"], line, None) if isinstance(row.get("id"), str) else None
    answer, note, unsure = row["prediction"], row.get("note"), row.get("unsure")
    reference_key = next(filter(row.__contains__, REFERENCE_KEYS), None)
    return Prediction(
        row["id"],
        line,
        without_reasoning(answer) if isinstance(answer, str) else tuple(map(int, answer)),
        tuple(map(int, unsure)) if unsure else (),
        row.get("usage") or {},
        row.get("fingerprint"),
        note if isinstance(note, str) else None,
        row[reference_key] if reference_key else None,
    )
