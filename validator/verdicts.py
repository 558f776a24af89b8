"""Reading `verdicts.jsonl`: a judge's checks of each reply."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from ..core.errors import Finding
from ..core.escaping import quoted
from ..suites.task import AnsweredTask
from ..tasks.sheet import Verdict, judged_digest
from .problems import Findings, Lines
from .schema import VERDICT


def read_verdicts(
    path: Path, tasks: Iterable[AnsweredTask], findings: Findings
) -> dict[str, Verdict]:
    """The verdicts by id. A later line replaces an earlier one."""
    judges = {id: task.task.kind.judge for task in tasks for id in task.predictions}
    verdicts: dict[str, Verdict] = {}
    for number, line in Lines(path, findings) if path.stat().st_size else ():
        found = VERDICT.findings(line)
        judge = None if found else judges.get(line["id"])
        names = list(judge.checks) if judge else []
        findings.add(found := [*found, *_faulty_checks(line, names)], line=number)
        if not found:
            stamps = (line[key] for key in ("id", "judge", "prompt", "prediction"))
            verdicts[line["id"]] = Verdict(*stamps, checks={name: line[name] for name in names})
    return verdicts


def _faulty_checks(line: Mapping[str, object], names: list[str]) -> Iterator[Finding]:
    advice = "Write true, false, or null if unreadable."
    for name in names:
        if name not in line:
            yield Finding("error", "missing-field", f'"{name}" is missing. {advice}')
        elif not isinstance(line[name], bool | None):
            message = f'"{name}" is not valid. {advice} Found:'
            yield Finding("error", "bad-value", message, detail=quoted(line[name]))


def with_verdicts(
    task: AnsweredTask, verdicts: Mapping[str, Verdict], findings: Findings
) -> AnsweredTask:
    """Add the verdicts to a task, if one judge and prompt has judged every reply as it is now."""
    judge = task.task.kind.judge
    if not judge or verdicts.keys().isdisjoint(task.predictions):
        return task
    fresh = {
        question.id: verdict
        for question, prediction in task.pairs
        if (verdict := verdicts.get(question.id))
        and verdict.prediction == judged_digest(question, prediction)
    }
    judges = sorted({(verdict.judge, verdict.prompt) for verdict in fresh.values()})
    if lacking := len(task.predictions) - len(fresh):
        reason = f"{lacking:,} replies have no verdict, or changed after they were judged"
    elif len(judges) > 1:
        reason = f"the verdicts come from several judges or prompts: {quoted(judges)}"
    else:
        return replace(task, verdicts=fresh)
    metric = judge.outcomes[0]
    message = f"Task {task.key.task} has no `{metric}` score: {reason}. Run `bench judge` again."
    findings.warn("stale-verdict", message)
    return task
