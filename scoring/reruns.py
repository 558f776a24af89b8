"""Setting a submission beside a rerun of its system, on the same suite or on a fresh draw."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from statistics import fmean

from ..core.errors import BenchError
from ..suites.answered import AnsweredTask
from ..suites.drawing import check_is_draw
from ..suites.suite import Suite, load_suite
from ..validator.layout import RERUN_PREDICTIONS, RERUN_RECORD, RERUN_SUITE
from ..validator.problems import Problem
from ..validator.reruns import claim_digest, stale_rerun
from ..validator.validation import Report, validate
from .results import Rerun, RerunScores
from .shortfall import TaskShortfall, episodes_to_settle, mean_difference, outcome_of
from .tasks import DrawnScore, mean_score, score_task


class NothingToCompare(BenchError):
    """The rerun has no score that the submission has too."""


def rerun_of(submission: Report, rerun: Report) -> Rerun:
    """Compare two valid reports. Only the episodes that the rerun answers whole are counted."""
    assert submission.suite
    assert rerun.suite
    is_paired = rerun.suite.name == submission.suite.name
    sides: dict[str, tuple[DrawnScore, DrawnScore]] = {}
    shortfalls: dict[str, TaskShortfall] = {}
    equal: list[bool] = []
    for name in (name for name in submission.tasks if name in rerun.tasks):
        again, claimed = _whole_episodes(rerun.tasks[name]), submission.tasks[name]
        if is_paired:
            claimed = replace(
                claimed, predictions={id: claimed.predictions[id] for id in again.predictions}
            )
        if not (again.predictions and (new := score_task(again)) and (old := score_task(claimed))):
            continue
        sides[name], sums = (old, new), (new.score.sums, old.score.sums)
        if is_paired:
            whole = not new.score.partial
            shortfalls[name] = TaskShortfall.on_the_same_questions(*sums, whole=whole)
            gist = claimed.form.gist
            equal += [gist(p) == gist(again.predictions[q.id]) for q, p in claimed.pairs]
        else:
            shortfalls[name] = TaskShortfall.on_a_draw(*sums)
    if not sides:
        raise NothingToCompare(
            f"{rerun.path} has no whole episode with a score, in a task that {submission.path} has."
        )

    def scores_in(*tasks: str) -> RerunScores:
        submitted, repeated = zip(*map(sides.__getitem__, tasks), strict=True)
        difference = mean_difference([shortfalls[name] for name in tasks])
        episodes = sum(shortfalls[name].episodes for name in tasks)
        return RerunScores(mean_score(submitted), mean_score(repeated), difference, episodes)

    mean = scores_in(*sides)
    outcome = outcome_of(mean.difference)
    needed = episodes_to_settle(list(shortfalls.values()), mean.difference.value)
    return Rerun(
        outcome=outcome,
        suite=rerun.suite.name,
        mean=mean,
        tasks={name: scores_in(name) for name in sides},
        equal_answers=fmean(equal) if equal else None,
        episodes_to_settle=needed if outcome == "unsure" else None,
    )


def recorded_rerun(submission: Report) -> tuple[Rerun | None, list[Problem]]:
    """Score again the rerun in a valid submission's folder, or warn that it no longer counts."""
    if not (record := submission.rerun):
        return None, []
    assert submission.suite
    folder = submission.path

    def stale(reason: str) -> tuple[None, list[Problem]]:
        message = stale_rerun(record, reason.rstrip("."))
        return None, [Problem("warning", "stale-rerun", str(folder / RERUN_RECORD), None, message)]

    try:
        suite = _stored_suite(folder, submission.suite)
    except BenchError as error:
        return stale(str(error).replace(str(folder / RERUN_SUITE), RERUN_SUITE))
    try:
        answers = validate(folder / RERUN_PREDICTIONS, suite, partial=True)
    except BenchError as error:  # A row must not lose its mark because a download failed.
        raise BenchError(f"The draw in {folder / RERUN_SUITE} cannot be made. {error}") from None
    if answers.errors:
        return stale(f"{RERUN_PREDICTIONS} has the problem {answers.errors[0].code}")
    try:
        rerun = rerun_of(submission, answers)
    except NothingToCompare:
        return stale("it shares no scored task with the submission")
    if rerun.outcome != "lower" and record.claim != claim_digest(submission.metadata):
        return stale("the submission now names another system")
    return replace(rerun, by=record.by, date=str(record.date), departures=record.departures), []


def _stored_suite(folder: Path, suite: Suite) -> Suite:
    if not (folder / RERUN_PREDICTIONS).is_file():
        raise BenchError(f"{RERUN_PREDICTIONS} is missing.")
    if not (folder / RERUN_SUITE).exists():
        return suite
    check_is_draw(draw := load_suite(folder / RERUN_SUITE), suite)
    return draw


def _whole_episodes(task: AnsweredTask) -> AnsweredTask:
    """A run that stopped within an episode has only its nearer or easier questions."""
    given = task.predictions
    whole = (each for each in task.key.episodes if all(question.id in given for question in each))
    return replace(task, predictions={q.id: given[q.id] for episode in whole for q in episode})
