"""Setting a submission beside a rerun of its system, on the same suite or on a fresh draw."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np

from ..core.errors import BenchError
from ..suites.drawing import check_is_draw
from ..suites.suite import Suite, load_suite
from ..suites.task import AnsweredTask
from ..validator.layout import RERUN_PREDICTIONS, RERUN_RECORD, RERUN_SUITE
from ..validator.problems import Problem
from ..validator.reruns import claim_digest, stale_rerun
from ..validator.validation import Report, validate
from .results import Outcome, Rerun, RerunScores
from .stats.differences import MeanDifference, TaskDifference
from .stats.intervals import FEW_DIFFERING, NOISE, Estimate, Z, independent_questions, unseen_margin
from .stats.resampling import Sums, mean_estimate
from .tasks import score_task

SLACK = 2
"""A rerun that is significantly lower by no more than this many points is not called lower."""
TOLERANCE = 10
"""A score holds if its rerun is significantly less than this many points below it."""
EPISODE_COUNTS = (5, 10, 20, 30, 50, 75, 100, 150, 200, 300, 500, 1000)


class NothingToCompare(BenchError):
    """The rerun has no score that the submission has too."""


def rerun_of(submission: Report, rerun: Report) -> Rerun:
    """Compare two valid reports. Only the episodes that the rerun answers whole are counted."""
    assert submission.suite
    assert rerun.suite
    is_paired = rerun.suite.name == submission.suite.name
    sides: dict[str, tuple[Sums, Sums]] = {}
    differences: dict[str, RerunDifference] = {}
    equal: list[bool] = []
    for name in (name for name in submission.tasks if name in rerun.tasks):
        again, claimed = _whole_episodes(rerun.tasks[name]), submission.tasks[name]
        if is_paired:
            claimed = replace(
                claimed, predictions={id: claimed.predictions[id] for id in again.predictions}
            )
        if not (again.predictions and (new := score_task(again)) and (old := score_task(claimed))):
            continue
        sides[name], sums = (old.sums, new.sums), (new.sums, old.sums)
        if is_paired:
            whole = not new.partial
            differences[name] = RerunDifference.on_the_same_questions(*sums, whole=whole)
            gist = claimed.form.gist
            equal += [gist(p) == gist(again.predictions[q.id]) for q, p in claimed.pairs]
        else:
            differences[name] = RerunDifference.on_a_draw(*sums)
    if not sides:
        raise NothingToCompare(
            f"{rerun.path} has no whole episode with a score, in a task that {submission.path} has."
        )

    def scores_in(*tasks: str) -> RerunScores:
        submitted, repeated = zip(*map(sides.__getitem__, tasks), strict=True)
        difference = mean_difference([differences[name] for name in tasks])
        episodes = sum(differences[name].episodes for name in tasks)
        return RerunScores(mean_estimate(submitted), mean_estimate(repeated), difference, episodes)

    mean = scores_in(*sides)
    outcome = outcome_of(mean.difference)
    needed = episodes_to_settle(list(differences.values()), mean.difference.value)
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
    if not record.answers:
        if not (record.lower or rerun.outcome == "lower"):
            return stale("the answers have changed since")
        rerun = replace(rerun, outcome="lower", episodes_to_settle=None, answers_changed=True)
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


@dataclass(frozen=True)
class RerunDifference:
    """A rerun's score minus the submission's, in one task."""

    difference: TaskDifference
    episodes: int
    """How many episodes were run again."""
    lasting_variance: float = 0
    """The part of the difference's variance that no larger rerun takes away."""

    @classmethod
    def on_the_same_questions(cls, rerun: Sums, submitted: Sums, *, whole: bool) -> RerunDifference:
        kind = _WholeDifference if whole else TaskDifference
        return cls(kind.of(rerun, submitted), len(rerun.parts))

    @classmethod
    def on_a_draw(cls, rerun: Sums, submitted: Sums) -> RerunDifference:
        """Each side is resampled alone, since their fingerprints seed different resamples.

        The bootstrap is too sure where nearly all episodes score alike, as it is where few pairs
        differ. So the episodes that are off the commonest score count as the differing ones.
        """
        earned, possible = np.array(rerun.parts + submitted.parts).T
        _, times = np.unique((earned / possible.clip(NOISE)).round(6), return_counts=True)
        difference = TaskDifference(
            value=rerun.value - submitted.value,
            resamples=rerun.resamples - (claimed := submitted.resamples),
            episodes=min(rerun.episodes, submitted.episodes),
            questions=min(rerun.questions, submitted.questions),
            differing=min(len(earned) - int(times.max()), len(rerun.parts)),
        )
        return cls(difference, len(rerun.parts), float(claimed.var()))

    def half_width_with(self, episodes: int) -> float:
        """About how far the interval would reach on each side, with so many episodes rerun."""
        growth, difference = max(1, episodes / self.episodes), self.difference
        shrinking = max(0.0, float(difference.resamples.var()) - self.lasting_variance)
        width = Z * math.sqrt(self.lasting_variance + shrinking / growth)
        keeps_margin = difference.differing * growth < FEW_DIFFERING or width < NOISE
        size = independent_questions(difference.questions, difference.episodes) * growth
        return max(width, unseen_margin(size) if keeps_margin else 0)


class _WholeDifference(TaskDifference):
    """Where every episode of the task was run again, none is left unseen to need a margin."""

    def margin(self, level: float) -> float:
        return 0.0


def mean_difference(tasks: Sequence[RerunDifference]) -> Estimate:
    each = [task.difference for task in tasks]
    return (MeanDifference.of(each) if each[1:] else each[0]).interval()


def outcome_of(difference: Estimate) -> Outcome:
    if difference.low is None or difference.high is None:
        return "unsure"
    if difference.high < 0 and difference.value < -SLACK:
        return "lower"
    return "holds" if difference.low > -TOLERANCE else "unsure"


def episodes_to_settle(tasks: Sequence[RerunDifference], difference: float) -> int | None:
    """About how many episodes of each task would give an outcome, if the difference stayed.

    It is None where the submission's own score is too unsure for any rerun to do so.
    """
    room = max(-difference, difference + TOLERANCE)
    larger = (count for count in EPISODE_COUNTS if count > max(task.episodes for task in tasks))
    for count in larger:
        if math.hypot(*(task.half_width_with(count) for task in tasks)) / len(tasks) < room:
            return count
    return None
