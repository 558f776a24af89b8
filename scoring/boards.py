"""Putting entries on boards: one board for each suite, in order, with rank intervals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..core.errors import BenchError
from ..suites.suite import Suite
from ..validator.layout import expand
from ..validator.validation import InvalidSubmission
from .board import Board
from .comparison import surely_above
from .cores import on_two_threads
from .entries import assess
from .likeness import near_copies
from .ranks import ranks_of
from .resampling import DRAWS, Sums
from .results import Entry, Rank, TaskScore


def score(
    paths: Path | str | Iterable[Path | str],
    suite: Suite | Path | str | None = None,
    *,
    partial: bool = False,
) -> list[Board]:
    """Score prediction files, submission folders or folders of them, each alone, and rank them.

    Raises `InvalidSubmission` if any has an error.
    """
    found = expand([paths] if isinstance(paths, Path | str) else paths)
    entries = assess(found, suite, partial=partial)
    if errors := [error for entry in entries for error in entry.errors]:
        raise InvalidSubmission(errors)
    return boards_of(entries)


def boards_of(entries: Sequence[Entry]) -> list[Board]:
    suites = {entry.suite.name: entry.suite for entry in entries if entry.suite}
    return [
        board_of(suite, [entry for entry in entries if entry.suite and entry.suite.name == name])
        for name, suite in sorted(suites.items())
    ]


def board_of(suite: Suite, entries: Sequence[Entry]) -> Board:
    times = Counter(entry.name for entry in entries)
    named = [replace(e, name=str(e.path)) if times[e.name] > 1 else e for e in entries]
    named.sort(
        key=lambda e: (not e.overall, -e.overall.value if e.overall else -len(e.tasks), e.name)
    )
    signature = _signature(suite, named)
    overall, by_task = _rankings(named, list(suite.tasks))
    controls = [entry for entry in named if entry.control]
    above = {entry.name: _above_controls(entry, controls, suite) for entry in named}
    ranked = [
        replace(
            entry,
            rank=overall.get(entry.name),
            above_control=above[entry.name].get(None),
            tasks={
                n: _on_the_board(t, by_task[n].get(entry.name), above[entry.name].get(n), entry)
                for n, t in entry.tasks.items()
            },
            problems=entry.problems + copies,
        )
        for entry, copies in zip(named, near_copies(named), strict=True)
    ]
    return Board(suite, signature, ranked)


def _on_the_board(
    score: TaskScore, rank: Rank | None, above_control: bool | None, entry: Entry
) -> TaskScore:
    """Add what depends on the board. A control has no reach, nor has a score not above one."""
    if entry.control or above_control is False:
        score = replace(score, reach=None, reach_is_lower_bound=False)
    return replace(score, rank=rank, above_control=above_control)


def _whole(entries: Sequence[Entry], tasks: list[str]) -> list[Entry]:
    return [e for e in entries if all(n in e.tasks and not e.tasks[n].partial for n in tasks)]


def _above_controls(entry: Entry, controls: list[Entry], suite: Suite) -> dict[str | None, bool]:
    """Whether the entry is surely above every control, in each task and overall, by the interval
    of `bench compare`."""

    def sums(each: Entry) -> dict[str, Sums]:
        return {name: task.sums for name, task in each.tasks.items() if not task.partial}

    above: dict[str | None, bool] = {}
    for control in [] if entry.control else controls:
        for name, is_above in surely_above(sums(entry), sums(control), suite).items():
            above[name] = above.get(name, True) and is_above
    return above


def _rankings(
    entries: Sequence[Entry], tasks: list[str]
) -> tuple[dict[str, Rank], dict[str, dict[str, Rank]]]:
    """The overall ranks, and those in each task. With only one task, they are the same."""
    groups = [tasks, *([name] for name in tasks if tasks[1:])]
    overall, *each = on_two_threads(lambda group: _ranks(entries, group), groups)
    return overall, dict(zip(tasks, each or [overall], strict=True))


def _ranks(entries: Sequence[Entry], tasks: list[str]) -> dict[str, Rank]:
    """Rank the entries that have all of these tasks whole. A control is not ranked."""
    field = [entry for entry in _whole(entries, tasks) if not entry.control]
    ranks = (
        ranks_of([[entry.tasks[name].sums for name in tasks] for entry in field]) if field else []
    )
    return {entry.name: rank for entry, rank in zip(field, ranks, strict=True)}


def _signature(suite: Suite, entries: Sequence[Entry]) -> str:
    parts = [f"suite={suite.name}"]
    for name in suite.tasks:
        signatures = {entry.tasks[name].signature for entry in entries if name in entry.tasks}
        if len(signatures) > 1:
            raise BenchError(f"These come from two suites named {suite.name}. Score them apart.")
        parts += signatures
    return "|".join([*parts, f"draws={DRAWS}"])
