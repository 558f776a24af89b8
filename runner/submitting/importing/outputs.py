"""From another harness's file to the lines of a prediction file."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ....suites import Query, Suite, Task, answer_key
from ....validator.internal import Findings, References, prediction_of, quoted
from .matching import Matching, matched
from .records import read_records
from .rows import Keys, Row

KEPT = {"unsure": list, "note": str, "usage": dict}
"""What a file in Longturn's own terms may have besides."""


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
    for id in (id for id in known.queries if id in matching.pairs):
        row, own = matching.pairs[id], known.tasks[id]
        line = _line(row, own, known.queries[id])
        fingerprint = row.get("fingerprint") or is_proven * fingerprints[own.name]
        if fingerprint not in ("", fingerprints[own.name]):
            matching.doubts.append(f"row {row.number} answers other data: {quoted(fingerprint)}")
        if fault := _fault(line, own, known.queries[id]):
            matching.doubts.append(f"row {row.number}: {fault}")
        lines.append(line | ({"fingerprint": fingerprint} if fingerprint else {}))
    matching.advice = "Fix those rows, or name another key with --prediction."
    matching.require_certain()
    return Imported(lines, keys, matching)


def _line(row: Row, task: Task, query: Query) -> dict[str, Any]:
    kept = {key: row.get(key) for key, kind in KEPT.items() if type(row.get(key)) is kind}
    line = {"id": query.id, "prediction": row.prediction} | {k: v for k, v in kept.items() if v}
    if type(row.prediction) in (int, float) and row.prediction == row.prediction:
        line["prediction"] = str(row.prediction).removesuffix(".0")
    if isinstance(reply := line["prediction"], str):
        reading = task.kind.form.read(reply, query.asked, cut=False)
        prediction, unsure = reading or task.kind.form.nothing
        line["prediction"] = prediction if isinstance(prediction, str) else list(prediction)
        line |= {"unsure": list(unsure)} if unsure else {}
        line |= {} if reading else {"note": "unreadable"}
    return line


def _fault(line: dict[str, Any], task: Task, query: Query) -> str | None:
    if not isinstance(line["prediction"], str | list):
        return f'its prediction is {quoted(line["prediction"])}. Write "" for no answer'
    findings = Findings("")
    if prediction := prediction_of(line, 0, findings):
        findings.add(task.kind.form.faults(query, prediction))
    return findings.problems[0].message if findings.failed else None
