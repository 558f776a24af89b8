"""Runs side by side: their paired difference, whether one is worse, and one score for repeats."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from statistics import stdev

import numpy as np

from ..core.errors import BenchError
from ..suites.suite import Suite
from ..suites.task import AnsweredTask
from ..validator.layout import is_submission
from ..validator.validation import InvalidSubmission, Report, validate
from .entries import overall_of
from .results import TaskScore
from .stats.differences import MeanDifference, TaskDifference, p_value_of
from .stats.intervals import NOISE, Estimate
from .stats.resampling import Sums
from .tasks import score_measured, score_task, signature_of


@dataclass(frozen=True)
class Difference:
    difference: Estimate
    p_value: float | None
    episodes: int
    differing_episodes: int


@dataclass(frozen=True)
class Comparison:
    """The first minus the second. `overall` and its `p_value` exist where both have every task."""

    overall: Estimate | None
    tasks: dict[str, Difference]
    p_value: float | None = None
    lacking: tuple[str, ...] = ()
    """The tasks that the second answers and that could not be compared."""
    lost: dict[str, list[str]] = field(default_factory=dict)
    """In each task, the ids of the questions on which the first earns less."""


def compare(
    first: Path | str,
    second: Path | str,
    suite: Suite | Path | str | None = None,
    *,
    partial: bool = False,
) -> Comparison:
    """Compare two prediction files or submissions. `partial` uses the questions they share."""
    for path in map(Path, (first, second)):
        if path.is_dir() and not is_submission(path):
            raise BenchError(
                f"{path} is not one submission. Name a file, or a submission's folder."
            )
    a, b = (validate(path, suite, partial=partial) for path in (first, second))
    if a.errors or b.errors:
        raise InvalidSubmission(a.errors + b.errors)
    assert a.suite
    assert b.suite
    if a.suite.name != b.suite.name:
        raise BenchError(f"{first} answers {a.suite.name}, and {second} answers {b.suite.name}.")
    ours, theirs, lost = {}, {}, {}
    for name in (name for name in a.tasks if name in b.tasks):
        if len({signature_of(each.tasks[name].task, each.tasks[name].key) for each in (a, b)}) > 1:
            raise BenchError(f"{first} and {second} answer different data in task {name}.")
        shared = [q.id for q, _ in a.tasks[name].pairs if q.id in b.tasks[name].predictions]
        own, other = (_score_on(each.tasks[name], shared) for each in (a, b))
        if own and other:
            ours[name], theirs[name] = own.sums, other.sums
            new, old = (np.frombuffer(each.question_scores, "<f4") for each in (own, other))
            lost[name] = list(compress(shared, new < old))
    if not ours:
        raise BenchError(f"{first} and {second} share no question that both have a score in.")
    lacking = tuple(name for name in b.tasks if name not in ours)
    return replace(compare_sums(ours, theirs, a.suite.tasks), lacking=lacking, lost=lost)


def compare_sums(
    first: Mapping[str, Sums], second: Mapping[str, Sums], tasks: Collection[str]
) -> Comparison:
    """`tasks` are those whose mean is the overall score."""
    shared = [name for name in tasks if name in first and name in second]
    differences = {name: TaskDifference.of(first[name], second[name]) for name in shared}
    by_task = {
        name: Difference(
            each.interval(), p_value_of(each.interval), len(first[name].parts), each.differing
        )
        for name, each in differences.items()
    }
    if len(shared) < len(tasks):
        return Comparison(None, by_task)
    overall = _mean_of(list(differences.values()))
    return Comparison(overall.interval(), by_task, p_value_of(overall.interval))


def differences_of(
    first: Mapping[str, Sums], second: Mapping[str, Sums], suite: Suite
) -> dict[str | None, Estimate]:
    """The first minus the second in each task that both have, without the cost of a p-value.

    If both have every task, the key None has the overall difference.
    """
    shared = [name for name in first if name in second]
    differences = {name: TaskDifference.of(first[name], second[name]) for name in shared}
    overall = {None: _mean_of([*differences.values()])} if len(shared) == len(suite.tasks) else {}
    return {name: each.interval() for name, each in (overall | differences).items()}


def _mean_of(tasks: list[TaskDifference]) -> MeanDifference | TaskDifference:
    return MeanDifference.of(tasks) if len(tasks) > 1 else tasks[0]


def _score_on(task: AnsweredTask, ids: list[str]) -> TaskScore | None:
    answers = {id: task.predictions[id] for id in ids}
    return score_task(replace(task, predictions=answers)) if ids else None


@dataclass(frozen=True)
class Drop:
    task: str | None
    """It is None for the overall score."""
    difference: Estimate


@dataclass(frozen=True)
class Regression:
    points: float
    worse: list[Drop]
    """Where the new run's estimate is down by more than `points`."""
    not_ruled_out: list[Drop]
    """Where else the interval allows such a drop, because the runs are too small to see it."""


def regression_in(comparison: Comparison, points: float) -> Regression:
    """`comparison` is the new run minus the old one."""
    drops = [Drop(name, task.difference) for name, task in comparison.tasks.items()]
    if comparison.overall and len(drops) > 1:
        drops.append(Drop(None, comparison.overall))
    worse, not_ruled_out, limit = [], [], -points - NOISE
    for drop in drops:
        difference = drop.difference
        if difference.value < limit:
            worse.append(drop)
        elif difference.low is None or difference.low < limit:
            not_ruled_out.append(drop)
    return Regression(points, worse, not_ruled_out)


@dataclass(frozen=True)
class PooledScore:
    score: Estimate
    runs: list[float]
    """Each run's own score, in the order of their paths."""
    spread: float
    """The standard deviation of those scores."""


@dataclass(frozen=True)
class Pooled:
    suite: str
    paths: list[str]
    tasks: dict[str, dict[str, PooledScore]]
    """For each task, the metrics that every run has. The headline comes first."""
    overall: PooledScore | None


def pool(
    paths: Sequence[Path | str], suite: Suite | Path | str | None = None, *, partial: bool = False
) -> Pooled:
    """One score for repeated runs of a system on the same questions, with their spread.

    Each question earns its mean over the runs, and episodes are then resampled as for a single run.
    The runs share their episodes, so counting each run's anew would make the interval too narrow.
    """
    reports = [validate(path, suite, partial=partial) for path in paths]
    _require_repeats(reports)
    own_suite = reports[0].suite
    assert own_suite
    scored = {
        name: together_and_alone
        for name in reports[0].tasks
        if (together_and_alone := _scored([report.tasks[name] for report in reports]))
    }
    if not scored:
        raise BenchError("There is no task in which each of these runs has a score.")
    overall = [overall_of(list(each), own_suite) for each in zip(*scored.values(), strict=True)]
    tasks = {name: _metrics(each) for name, each in scored.items()}
    return Pooled(own_suite.name, list(map(str, paths)), tasks, _pooled_score(overall))


def _require_repeats(reports: Sequence[Report]) -> None:
    if errors := [error for report in reports for error in report.errors]:
        raise InvalidSubmission(errors)
    if len({report.path.resolve() for report in reports}) < max(2, len(reports)):
        raise BenchError("Pooling takes two or more runs. Name each of them once.")
    first, *others = reports
    for other in others:
        if _answered(other) != _answered(first):
            raise BenchError(
                f"{first.path} and {other.path} do not answer the same questions, so they cannot "
                "be pooled. Finish both runs, or join shards with `bench submit`."
            )


def _answered(report: Report) -> dict[str, set[str]]:
    return {signature_of(t.task, t.key): set(t.predictions) for t in report.tasks.values()}


def _scored(runs: Sequence[AnsweredTask]) -> list[TaskScore]:
    """The score of the runs together, then each run's own. It is empty if one has no headline."""
    measured = [run.measured() for run in runs]
    judges = {(verdict.judge, verdict.prompt) for run in runs for verdict in run.verdicts.values()}
    if len(judges) > 1:
        raise BenchError(
            f"In task {runs[0].task.name} these runs have different judges, whose verdicts cannot "
            "be pooled. Run `bench judge --force` on each with one model."
        )
    means = {
        metric: tuple(np.mean([each[metric] for each in measured], axis=0).tolist())
        for metric in measured[0]
        if all(metric in each for each in measured)
    }
    scores = [score for each in (means, *measured) if (score := score_measured(runs[0], each))]
    return scores if len(scores) > len(runs) else []


def _metrics(scores: Sequence[TaskScore]) -> dict[str, PooledScore]:
    together = scores[0]
    return {
        metric: pooled
        for metric in dict.fromkeys([together.headline, *together.metrics])
        if (pooled := _pooled_score([each.metrics[metric] for each in scores]))
    }


def _pooled_score(estimates: Sequence[Estimate | None]) -> PooledScore | None:
    """The first estimate is that of the runs together, and the others are each run's own."""
    together, *alone = estimates
    runs = [each.value for each in alone if each]
    return PooledScore(together, runs, stdev(runs)) if together and all(alone) else None
