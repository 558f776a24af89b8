"""One pass over a prediction file or a submission folder, reporting every problem."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..core.errors import BenchError
from ..core.escaping import quoted
from ..suites.suite import SUBMISSIONS, Suite, find_suite, load_suite, suite_names
from ..suites.task import AnsweredTask
from .layout import METADATA, PREDICTIONS, RERUN_RECORD, verdicts_of
from .metadata import Metadata, read_metadata
from .predictions import (
    ID_FORM,
    PredictionFile,
    check_against,
    named_suite,
    noted_answers,
    read_predictions,
    stale,
)
from .problems import Findings, Problem
from .references import other_references
from .reruns import RerunRecord, read_rerun
from .verdicts import read_verdicts, with_verdicts


@dataclass(frozen=True)
class Report:
    """What `validate` found. `tasks` can be scored when it is valid."""

    path: Path
    problems: list[Problem]
    suite: Suite | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    tasks: dict[str, AnsweredTask] = field(default_factory=dict)
    rerun: RerunRecord | None = None

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]

    @property
    def valid(self) -> bool:
        return not self.errors


class InvalidSubmission(Exception):
    """Raised where a result is needed and a submission has errors."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__("\n".join(f"{each.file}: {each.message}" for each in problems))
        self.problems = list(problems)


def validate(
    path: Path | str, suite: Suite | Path | str | None = None, *, partial: bool = False
) -> Report:
    """Check a prediction file or a submission folder against its suite.

    The suite is the one that the submission names, unless `suite` is given. With `partial`, missing
    ids are a warning. Raises `BenchError` only if the path or the suite's data is missing.
    """
    path = Path(path)
    if not path.exists():
        raise BenchError(f"{path} does not exist.")
    roots = suite_roots(path)
    chosen = None if suite is None else load_suite(suite, roots)
    is_folder = path.is_dir()
    predictions = path / PREDICTIONS if is_folder else path
    about, lines, judged = (
        Findings(path / METADATA),
        Findings(predictions),
        Findings(verdicts_of(path)),
    )

    metadata, file = Metadata({}, {}), PredictionFile({}, 0)
    if is_folder and _is_there(path / METADATA, about):
        metadata = read_metadata(path / METADATA, about)
    if not is_folder and not path.is_file():
        raise BenchError(f"{path} is not a regular file. Save the predictions to one.")
    if not is_folder or _is_there(predictions, lines):
        file = read_predictions(predictions, lines)

    chosen = chosen or _own_suite(metadata, file, roots, about, lines)
    tasks: dict[str, AnsweredTask] = {}
    if chosen:
        tasks = check_against(chosen, file, metadata.fields.get("fingerprints", {}), lines, partial)
        _check_metadata(metadata, path, chosen, tasks, about)

    verdicts = {}
    if verdicts_of(path).exists() and _is_there(verdicts_of(path), judged):
        verdicts = read_verdicts(verdicts_of(path), tasks.values(), judged)
    rerun, rerun_findings = None, Findings(record := path / RERUN_RECORD)
    if not (about.failed or lines.failed):
        if is_folder and record.exists() and _is_there(record, rerun_findings):
            rerun = read_rerun(record, file.predictions, metadata, rerun_findings)
        for name, task in tasks.items():
            for rule in (noted_answers, other_references, *task.task.kind.fair_play):
                lines.add(rule(task), f"Task {name}: ")
            tasks[name] = with_verdicts(task, verdicts, judged) if verdicts else task
    problems = about.problems + lines.problems + judged.problems + rerun_findings.problems
    return Report(path, problems, chosen, metadata.fields, tasks, rerun)


def suite_roots(path: Path) -> list[Path]:
    """List the folders in which a suite's name is looked up, the submission's own first."""
    return [path.resolve().parent.parent, SUBMISSIONS] if path.is_dir() else [SUBMISSIONS]


def _is_there(path: Path, findings: Findings) -> bool:
    if path.is_symlink():
        findings.error("link", "This is a link. Put the file itself here.")
    elif not path.is_file():
        findings.error("missing-file", f"The folder has no {path.name}. `bench submit` writes it.")
    return not findings.failed


def _own_suite(
    metadata: Metadata, file: PredictionFile, roots: list[Path], about: Findings, lines: Findings
) -> Suite | None:
    declared = metadata.fields.get("suite")
    name = declared or named_suite(file.predictions)
    if name is None:
        for prediction in file.predictions.values():
            lines.error("unknown-id", f"{ID_FORM} Found:", prediction.line, quoted(prediction.id))
        return None
    if suite := find_suite(name, roots):
        return suite
    known = ", ".join(suite_names(roots))
    message = (
        f"There is no suite {quoted(name)}. Use one of {known}, or give its file with --suite."
    )
    if declared:
        return about.error("unknown-suite", message, metadata.lines["suite"])
    return lines.error("unknown-suite", message)


def _check_metadata(
    metadata: Metadata,
    folder: Path,
    suite: Suite,
    tasks: dict[str, AnsweredTask],
    findings: Findings,
) -> None:
    fields, lines = metadata.fields, metadata.lines
    if fields.get("suite", suite.name) != suite.name:
        message = f"The submission is for suite {fields['suite']}, not {suite.name}."
        findings.error("wrong-suite", message, lines["suite"])
    place = folder.resolve()
    if place.parent.name == suite.name and fields.get("name", place.name) != place.name:
        message = f"The name is {fields['name']} and its folder {quoted(place.name)}. Use one."
        findings.error("name-mismatch", message, lines["name"])
    if "fingerprints" not in fields:
        return
    declared, line = fields["fingerprints"], lines["fingerprints"]
    for name, task in tasks.items():
        if name not in declared:
            message = f'Add `{name}: {task.key.fingerprint}` under "fingerprints".'
            findings.error("missing-fingerprint", message, line)
        elif not task.key.accepts(declared[name]):
            findings.error("stale-data", stale(task.key, declared[name]), line)
    for name in (name for name in declared if tasks and name not in tasks):
        message = "A task has a fingerprint but no predictions:"
        findings.warn("absent-task", message, line, quoted(name))
