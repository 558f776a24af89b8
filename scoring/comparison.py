"""Paired differences between two submissions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.errors import BenchError
from ..suites.answered import AnsweredTask
from ..suites.suite import Suite
from ..validator.layout import is_submission
from ..validator.validation import InvalidSubmission, validate
from .differences import MeanDifference, TaskDifference, leaves_out_zero, p_value_of
from .intervals import Estimate
from .resampling import Sums
from .tasks import score_task, signature_of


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
    ours, theirs = {}, {}
    for name in (name for name in a.tasks if name in b.tasks):
        if len({signature_of(each.tasks[name].task, each.tasks[name].key) for each in (a, b)}) > 1:
            raise BenchError(f"{first} and {second} answer different data in task {name}.")
        shared = a.tasks[name].predictions.keys() & b.tasks[name].predictions.keys()
        if (
            shared
            and (own := _sums(a.tasks[name], shared))
            and (other := _sums(b.tasks[name], shared))
        ):
            ours[name], theirs[name] = own, other
    if not ours:
        raise BenchError(f"{first} and {second} share no question that both have a score in.")
    lacking = tuple(name for name in b.tasks if name not in ours)
    return replace(compare_sums(ours, theirs, a.suite), lacking=lacking)


def compare_sums(first: Mapping[str, Sums], second: Mapping[str, Sums], suite: Suite) -> Comparison:
    shared = [name for name in suite.tasks if name in first and name in second]
    differences = {name: TaskDifference.of(first[name], second[name]) for name in shared}
    tasks = {
        name: Difference(
            each.interval(), p_value_of(each.interval), len(first[name].parts), each.differing
        )
        for name, each in differences.items()
    }
    if len(shared) < len(suite.tasks):
        return Comparison(None, tasks)
    overall = _mean_of(list(differences.values()))
    return Comparison(overall.interval(), tasks, p_value_of(overall.interval))


def surely_above(
    first: Mapping[str, Sums], second: Mapping[str, Sums], suite: Suite
) -> dict[str | None, bool]:
    """Whether the first is surely above the second in each task that both have.

    If both have every task, the key None says the same of the overall score.
    """
    shared = [name for name in first if name in second]
    differences = {name: TaskDifference.of(first[name], second[name]) for name in shared}
    overall = {None: _mean_of([*differences.values()])} if len(shared) == len(suite.tasks) else {}
    return {
        name: each.value > 0 and leaves_out_zero(each.interval())
        for name, each in (differences | overall).items()
    }


def _mean_of(tasks: list[TaskDifference]) -> MeanDifference | TaskDifference:
    return MeanDifference.of(tasks) if len(tasks) > 1 else tasks[0]


def _sums(task: AnsweredTask, ids: set[str]) -> Sums | None:
    drawn = score_task(replace(task, predictions={id: task.predictions[id] for id in ids}))
    return drawn.score.sums if drawn else None
