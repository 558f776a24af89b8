"""The metric `found`: the share of the questions whose needs were retrieved. It takes no model."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from statistics import fmean

import numpy as np

from ..core.errors import BenchError
from ..suites.suite import Suite
from .comparison import Comparison, compare_sums
from .intervals import Estimate, pooled_episodes, score_estimate
from .outcomes import Case, cases_of
from .resampling import Sums
from .retrieved import RetrievingRun, read_run


def found_sums(fingerprint: str, cases: Iterable[Case]) -> Sums | None:
    """How many questions of each episode were found, and how many could have been."""
    told = [case for case in cases if case.is_found is not None]
    episodes = groupby(told, lambda case: case.question.id.rpartition("/")[0])
    found = [[bool(case.is_found) for case in episode] for _, episode in episodes]
    parts = np.array([(sum(each), len(each)) for each in found], dtype=float)
    return Sums.of(fingerprint, parts) if told else None


def mean_found(tasks: Iterable[Sums | None]) -> Estimate | None:
    """The mean over the tasks that have the metric."""
    if not (sums := list(filter(None, tasks))):
        return None
    draws = np.array([each.draws for each in sums])
    episodes = pooled_episodes(draws.var(1).tolist(), [each.episodes for each in sums])
    return score_estimate(fmean(each.value for each in sums), draws.mean(0), episodes)


def compare_found(
    first: Path | str,
    second: Path | str,
    suite: Suite | Path | str | None = None,
    *,
    partial: bool = False,
) -> Comparison:
    """Compare two runs by `found`, as `compare` does by their scores."""
    a, b = (read_run([path], suite, partial=partial) for path in (first, second))
    if a.suite.name != b.suite.name:
        raise BenchError(f"{first} answers {a.suite.name}, and {second} answers {b.suite.name}.")
    for name in a.tasks.keys() & b.tasks.keys():
        if a.tasks[name].key != b.tasks[name].key:
            raise BenchError(f"{first} and {second} answer different data in task {name}.")
    shared = a.retrieved.keys() & b.retrieved.keys()
    ours, theirs = (_sums_by_task(run, shared) for run in (a, b))
    if not ours:
        raise BenchError(
            f"{first} and {second} share no question whose evidence holds its reference, so "
            "there is no found to compare."
        )
    # A task in which nothing can be found, such as one of summaries, is no part of the mean.
    without_found = (a.tasks.keys() & b.tasks.keys()) - ours.keys()
    tasks = {name: task for name, task in a.suite.tasks.items() if name not in without_found}
    lacking = tuple(name for name in b.tasks if name not in a.tasks)
    return replace(compare_sums(ours, theirs, replace(a.suite, tasks=tasks)), lacking=lacking)


def _sums_by_task(run: RetrievingRun, ids: set[str]) -> dict[str, Sums]:
    sums = {}
    for name, task in run.tasks.items():
        if kept := {id: each for id, each in task.predictions.items() if id in ids}:
            cases = cases_of(replace(task, predictions=kept), run.retrieved)
            sums[name] = found_sums(task.key.fingerprint, cases)
    return {name: each for name, each in sums.items() if each}
