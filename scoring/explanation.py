"""Why a run's answers were missed, for each task and category."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from statistics import fmean

from ..suites.answered import AnsweredTask
from ..suites.suite import Suite
from .categories import PREFIX
from .found import found_sums, mean_found
from .intervals import Estimate
from .outcomes import MISREAD, NOT_RETRIEVED, OUTCOMES, Case, cases_of
from .retrieved import read_run
from .slices import WINDOW_SIDES, slices_of


@dataclass(frozen=True)
class Breakdown:
    """Some answerable questions, by their outcomes."""

    questions: int
    outcomes: dict[str, int]
    found: Estimate | None
    """This leaves out `cannot_tell`, and is None if that leaves nothing."""
    tokens_retrieved: float
    """The mean over the questions."""
    nothing_retrieved: int


@dataclass(frozen=True)
class TaskBreakdown(Breakdown):
    unanswerable: int
    categories: dict[str, Breakdown]
    slices: dict[str, Breakdown]
    """The questions whose evidence lies in the task's window, and those beyond it."""


@dataclass(frozen=True)
class Explanation:
    suite: str
    tasks: dict[str, TaskBreakdown]
    found: Estimate | None
    """The mean over the tasks that have one."""
    misses: list[Case] = field(repr=False)


def explain(
    *files: Path | str, suite: Suite | Path | str | None = None, partial: bool = False
) -> Explanation:
    """Explain the prediction file of a run, or its shards. Each needs its retrieved texts."""
    run = read_run(files, suite, partial=partial)
    cases = {name: list(cases_of(task, run.retrieved)) for name, task in run.tasks.items()}
    cases = {name: each for name, each in cases.items() if each}
    tasks = {name: _task_breakdown(run.tasks[name], each) for name, each in cases.items()}
    sums = [found_sums(run.tasks[name].key.fingerprint, each) for name, each in cases.items()]
    misses = [c for each in cases.values() for c in each if c.outcome in (MISREAD, NOT_RETRIEVED)]
    return Explanation(run.suite.name, tasks, mean_found(sums), misses)


def _task_breakdown(task: AnsweredTask, cases: Sequence[Case]) -> TaskBreakdown:
    key = task.key
    masks = slices_of([case.question for case in cases], key.window_tokens, key.band_edges)

    def part(name: str) -> Breakdown:
        return _breakdown(key.fingerprint, list(compress(cases, masks[name])))

    return TaskBreakdown(
        **vars(_breakdown(key.fingerprint, cases)),
        unanswerable=len(task.pairs) - len(cases),
        categories={n.removeprefix(PREFIX): part(n) for n in masks if n.startswith(PREFIX)},
        slices={name: part(name) for name in WINDOW_SIDES if name in masks},
    )


def _breakdown(fingerprint: str, cases: Sequence[Case]) -> Breakdown:
    counts = Counter(case.outcome for case in cases)
    return Breakdown(
        questions=len(cases),
        outcomes={outcome: counts[outcome] for outcome in OUTCOMES},
        found=mean_found([found_sums(fingerprint, cases)]),
        tokens_retrieved=fmean(case.tokens for case in cases),
        nothing_retrieved=sum(not case.retrieved for case in cases),
    )
