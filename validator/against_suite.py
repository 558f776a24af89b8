"""Checking that predictions have the suite's ids, all of them, and were made on its data."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from itertools import chain, filterfalse, starmap

from ..core.episodes import AnswerKey
from ..core.prediction import Prediction
from ..suites.answered import AnsweredTask
from ..suites.cache import CHANGED_REFERENCE, answer_key
from ..suites.suite import Suite
from .predictions import PredictionFile
from .problems import SHOWN, Findings, quoted

ID_FORM = "An id is <suite>/<task>/<row>/<n>; `bench data export` lists them."


def named_suite(predictions: Iterable[str]) -> str | None:
    """The suite that most ids name."""
    names = Counter(id.partition("/")[0] for id in predictions if id.count("/") == 3)
    return min(names, key=lambda name: (-names[name], name), default=None)


def check_against(
    suite: Suite,
    file: PredictionFile,
    declared: Mapping[str, str],
    findings: Findings,
    partial: bool,
) -> dict[str, AnsweredTask]:
    """Return the tasks that the file answers. A task `declared` with other data is not checked."""
    by_task = _by_task(suite, file.predictions.values(), findings)
    tasks: dict[str, AnsweredTask] = {}
    missing: dict[str, list[str]] = {}
    for name in (name for name in suite.tasks if name in by_task):
        key, predictions = answer_key(suite.tasks[name]), by_task[name]
        for id in key.dropped:
            predictions.pop(id, None)
        tasks[name] = AnsweredTask.of(suite.tasks[name], key, predictions)
        if key.accepts(declared.get(name)) and _fresh(tasks[name], findings):
            missing[name] = _check_task(tasks[name], findings)
    if sum(map(len, missing.values())) > file.unplaced:
        for name, ids in missing.items():
            _report_missing(tasks[name].key, ids, findings, partial)
    return {name: task for name, task in tasks.items() if task.predictions}


def stale(key: AnswerKey, fingerprint: str) -> str:
    return (
        f"Task {key.task} was answered on other data: the submission has fingerprint "
        f"{quoted(fingerprint)} and the suite has {quoted(key.fingerprint)}. Run it again"
        f"{', after `bench data prepare --refresh`' if key.revision else ''}. "
        f"{CHANGED_REFERENCE}"
    )


def _by_task(
    suite: Suite, predictions: Iterable[Prediction], findings: Findings
) -> dict[str, dict[str, Prediction]]:
    by_task: dict[str, dict[str, Prediction]] = defaultdict(dict)
    for prediction in predictions:
        id, line = prediction.id, prediction.line
        match id.split("/"):
            case [suite.name, task, _, _] if task in suite.tasks:
                by_task[task][id] = prediction
            case [suite.name, _, _, _]:
                message = f"The id names no task of {suite.name} ({', '.join(suite.tasks)}):"
                findings.error("unknown-id", message, line, quoted(id))
            case [other, _, _, _]:
                message = (
                    f"The id is of suite {quoted(other)}, not {quoted(suite.name)}. "
                    "A file answers one suite."
                )
                findings.error("wrong-suite", message, line)
            case _:
                findings.error("unknown-id", f"{ID_FORM} Found:", line, quoted(id))
    return by_task


def _fresh(task: AnsweredTask, findings: Findings) -> bool:
    others = [each for each in task.predictions.values() if not task.key.accepts(each.fingerprint)]
    for prediction in others:
        findings.error("stale-data", stale(task.key, str(prediction.fingerprint)), prediction.line)
    return not others


def _check_task(task: AnsweredTask, findings: Findings) -> list[str]:
    """Check each line, and return the ids that are missing."""
    questions = {question.id: question for question in task.key.questions}
    missing = [id for id in questions if id not in task.predictions]
    known = [(questions[id], each) for id, each in task.predictions.items() if id in questions]
    findings.add(chain.from_iterable(starmap(task.form.findings, known)))
    for seen, id in enumerate(filterfalse(questions.__contains__, task.predictions)):
        near = get_close_matches(id[:200], missing or questions, 1, 0) if seen < SHOWN else [""]
        line, detail = task.predictions[id].line, f"{quoted(id)} (nearest: {near[0]})"
        findings.error("unknown-id", "The suite has no such question:", line, detail)
    return missing


def _report_missing(key: AnswerKey, ids: list[str], findings: Findings, partial: bool) -> None:
    if not ids:
        return
    first = ", ".join(ids[:SHOWN]) + (", …" if len(ids) > SHOWN else "")
    lack = f"Task {key.task} lacks {len(ids):,} of its {len(key.questions):,} ids: {first}."
    if partial:
        findings.warn("missing-id", f"{lack} Its score is partial, and the board will not take it.")
    else:
        advice = "Answer them, or leave the whole task out; --partial scores what is there."
        findings.error("missing-id", f"{lack} {advice}")
