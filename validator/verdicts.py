"""Reading `verdicts.jsonl`: a judge's four checks of each reply."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import msgspec

from ..suites import Query
from ..suites.internal import Answered, Prediction, Verdict, digest
from .jsonl import Lines
from .problems import Findings, quoted
from .schema import VERDICT


def judged_digest(query: Query, prediction: Prediction) -> str:
    """The hash that ties a verdict to what the judge was shown."""
    return digest(prediction.text, query.text, query.answers)


def read_verdicts(path: Path, findings: Findings) -> dict[str, Verdict]:
    """The verdicts by id. A later line replaces an earlier one."""
    verdicts: dict[str, Verdict] = {}
    for number, row in Lines(path, findings) if path.stat().st_size else ():
        violations = VERDICT.violations(row)
        for violation in violations:
            findings.error(violation.code, violation.message, number, violation.detail)
        if not violations:
            verdicts[row["id"]] = msgspec.convert(row, Verdict, strict=False)
    return verdicts


def with_verdicts(task: Answered, verdicts: Mapping[str, Verdict], findings: Findings) -> Answered:
    """The task with its verdicts, if one judge and prompt has judged it whole and as it stands."""
    if not task.task.kind.judge:
        return task
    fresh = {
        query.id: verdict
        for query, prediction in task.pairs
        if (verdict := verdicts.get(query.id))
        and verdict.prediction == judged_digest(query, prediction)
    }
    judges = sorted({(verdict.judge, verdict.prompt) for verdict in fresh.values()})
    if lacking := len(task.predictions) - len(fresh):
        reason = f"{lacking:,} replies have no verdict, or changed after they were judged"
    elif len(judges) > 1:
        reason = f"the verdicts come from several judges or prompts: {quoted(judges)}"
    else:
        return replace(task, verdicts=fresh)
    message = f"Task {task.key.task} has no `following` score: {reason}. Run `bench judge` again."
    findings.warn("stale-verdict", message)
    return task
