"""From another harness's file to the lines of a prediction file."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ....core.episodes import KeyedQuestion
from ....core.prediction import ANSWER_FIELDS, Answer, prediction_line
from ....suites.cache import answer_key
from ....suites.suite import Suite
from ....suites.task import Task
from ....validator.predictions import prediction_of
from ....validator.problems import Findings, quoted
from ....validator.references import References
from ....validator.schema import PREDICTION
from .matching import Matching, matched
from .records import read_records
from .rows import Keys, Row


@dataclass(frozen=True)
class Imported:
    lines: list[dict[str, Any]]
    keys: Keys
    matching: Matching


def import_outputs(
    file: Path,
    suite: Suite,
    keys: Keys,
    *,
    task: str | None = None,
    records: str | None = None,
    trust_order: bool = False,
) -> Imported:
    """Raises `BenchError`, with the first rows in doubt, unless every match is certain."""
    found = read_records(file, records)
    keys, known = keys.found_in(found), References(suite.select([task] if task else []))
    rows = [Row.of(number, record, keys) for number, record in enumerate(found, 1)]
    matching = matched(rows, known, trust_order=trust_order)
    matching.require_certain()

    # Ids and order are only positions, so alone they prove nothing about the data.
    is_proven = matching.by == "question" or matching.agreeing == len(rows)
    fingerprints = {
        each.name: answer_key(each).fingerprint for each in known.covering(matching.pairs)
    }
    lines = []
    for id in (id for id in known.questions if id in matching.pairs):
        row, own = matching.pairs[id], known.tasks[id]
        line = _line(row, own, known.questions[id])
        fingerprint = row.get("fingerprint") or is_proven * fingerprints[own.name]
        if fingerprint not in ("", fingerprints[own.name]):
            matching.doubts.append(f"row {row.number} answers other data: {quoted(fingerprint)}")
        if fault := _fault(line, own, known.questions[id]):
            matching.doubts.append(f"row {row.number}: {fault}")
        lines.append(line | ({"fingerprint": fingerprint} if fingerprint else {}))
    matching.advice = "Fix those rows, or name another key with --prediction."
    matching.require_certain()
    return Imported(lines, keys, matching)


def _line(row: Row, task: Task, question: KeyedQuestion) -> dict[str, Any]:
    """A file in Longturn's own terms keeps the other fields of its answers, where they fit."""
    given = row.prediction
    if type(given) in (int, float) and given == given:
        given = str(given).removesuffix(".0")
    answer = Answer(given)
    if isinstance(given, str):
        reading = task.kind.form.read(given, question.asked, cut=False)
        answer = reading or replace(task.kind.form.nothing, note="unreadable")
    own = {name: row.get(name) for name in ANSWER_FIELDS}
    kept = {name: value for name, value in own.items() if _is_meant_as(name, value)}
    return {"id": question.id} | kept | prediction_line(question.id, answer, None)


def _is_meant_as(field: str, value: object) -> bool:
    """A CSV's column named `usage` holds text, and so is not the field of that name."""
    is_text_field = isinstance(value, str) and PREDICTION.allows(field, value)
    return (is_text_field or isinstance(value, list | dict)) and bool(value)


def _fault(line: dict[str, Any], task: Task, question: KeyedQuestion) -> str | None:
    if not isinstance(line["prediction"], str | list):
        return f'its prediction is {quoted(line["prediction"])}. Write "" for no answer'
    findings = Findings("")
    if prediction := prediction_of(line, 0, findings):
        findings.add(task.kind.form.findings(question, prediction))
    return findings.problems[0].message if findings.failed else None
