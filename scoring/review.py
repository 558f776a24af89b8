"""Reviewing a pull request: what is wrong with it, or where its submissions would rank."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from contextlib import chdir
from dataclasses import dataclass, replace
from pathlib import Path

from ..suites.board_file import read_board_file
from ..suites.cache import answer_key
from ..suites.suite import SUBMISSIONS, find_suite
from ..tasks.fair_play import copy_looks_right
from ..validator.layout import submissions_in
from ..validator.problems import Problem
from ..validator.pull_request import git
from ..validator.pull_request.changes import Proposal, proposal
from .board import Board, board_of
from .compare import Comparison, compare_sums
from .entries import assess
from .results import Entry


@dataclass(frozen=True)
class Standing:
    """A proposed entry on the board that it would join."""

    entry: Entry
    board: Board
    against: dict[str, Comparison]
    """The entry minus the leader and minus the reference baseline, by a label for each."""


@dataclass(frozen=True)
class Review:
    problems: list[Problem]
    standings: list[Standing]

    @property
    def passed(self) -> bool:
        return all(problem.severity != "error" for problem in self.problems)


def review(base: str, head: str = "HEAD", baselines: Path | None = None) -> Review:
    """Judge the commits of `head` by the suites and submissions of `base`.

    `baselines` is a folder of further entries to rank among, as `bench baselines` makes it.
    """
    base, head = git.commit(base), git.commit(head)
    before = git.tree(base)
    proposed = proposal(before, git.tree(git.merge_base(base, head)), git.tree(head))
    if not proposed.accepted:
        return Review(proposed.problems, [])
    baselines = baselines and baselines.resolve()
    replaced = tuple(f"{folder}/" for folder in [*proposed.accepted, *proposed.removed])
    kept = {path: blob for path, blob in before.items() if not path.startswith(replaced)}
    added = {path: blob for files in proposed.accepted.values() for path, blob in files.items()}
    with tempfile.TemporaryDirectory() as scratch:
        git.write_files(kept, Path(scratch))  # A suite's data may lie anywhere in the tree.
        with chdir(scratch):  # So that a suite's name finds the base's file, and paths are short.
            # The base's entries load the data, so a pull request cannot choose its revision.
            by_suite = {
                suite: _other_entries(suite, proposed, baselines) for suite in _suites(proposed)
            }
        git.write_files(added, Path(scratch))
        with chdir(scratch):
            found = [_on_board(suite, proposed, others) for suite, others in by_suite.items()]
    return Review(
        proposed.problems + [problem for each in found for problem in each.problems],
        [standing for each in found for standing in each.standings],
    )


def _suites(proposed: Proposal) -> list[str]:
    return sorted({Path(folder).parent.name for folder in proposed.accepted})


def _other_entries(name: str, proposed: Proposal, baselines: Path | None) -> list[Entry]:
    """The board's other entries. As on the site, a committed one replaces one that was made."""
    roots = [root / name for root in (baselines, SUBMISSIONS) if root and (root / name).is_dir()]
    folders = {folder.name: folder for root in roots for folder in submissions_in(root)}
    others = [
        path
        for own, path in folders.items()
        if f"{SUBMISSIONS}/{name}/{own}" not in proposed.accepted
    ]
    return assess(others, suite) if (suite := find_suite(name)) else []


def _on_board(name: str, proposed: Proposal, others: list[Entry]) -> Review:
    folders = [Path(folder) for folder in proposed.accepted if Path(folder).parent.name == name]
    suite = find_suite(name)
    if suite is None:
        message = f"The base has no suite {name}. A new suite needs a pull request of its own."
        return Review(
            [Problem("error", "unknown-suite", str(f), None, message) for f in folders], []
        )
    if name not in (read_board_file().suites or [name]):
        message = f"This site does not show the suite {name}: see submissions/board.toml."
        return Review(
            [Problem("error", "unknown-suite", str(f), None, message) for f in folders], []
        )
    new = assess(folders, suite)
    new = [
        replace(e, problems=[*map(_strict, e.problems), *_claims_a_row_of_the_board(e)])
        for e in new
    ]
    problems = [problem for entry in new if entry.errors for problem in entry.problems]
    if all(entry.errors for entry in new):
        return Review(problems, [])

    names = [other.path.name for other in others]
    problems += [problem for folder in folders for problem in _name_clash(folder, names)]
    board = board_of(suite, [entry for entry in new + others if not entry.errors])
    standings = [_standing(entry, board) for entry in board.entries if entry.path in folders]
    for standing in standings:
        problems += standing.entry.problems
        problems += needs_a_rerun(standing.entry)
    return Review(problems, standings)


def _strict(problem: Problem) -> Problem:
    """A stored submission opens with its secret withheld, but a new one is refused."""
    return replace(problem, severity="error") if problem.code == "secret" else problem


def _standing(entry: Entry, board: Board) -> Standing:
    rest = replace(board, entries=[other for other in board.entries if other is not entry])
    best = next(iter(rest.ranked), None)
    rivals = {"the leader" if best is rest.leader else "the best baseline": best}
    rivals["the reference"] = rest.reference
    own = {name: task.sums for name, task in entry.tasks.items()}
    against = {
        f"{role}, {rival.name}": compare_sums(
            own, {n: t.sums for n, t in rival.tasks.items()}, board.suite.tasks
        )
        for role, rival in rivals.items()
        if rival
    }
    return Standing(entry, board, against)


def _name_clash(folder: Path, names: Iterable[str]) -> list[Problem]:
    """Refuse a name that differs only by case from that of an entry which no commit holds."""
    return [
        Problem("error", "name-taken", str(folder), None, f"It differs from {name} only by case.")
        for name in names
        if name != folder.name and name.lower() == folder.name.lower()
    ]


def needs_a_rerun(entry: Entry) -> list[Problem]:
    """No rule can tell a copied answer key from a perfect run, in some tasks."""
    assert entry.suite
    unchecked = [
        task.name
        for task in map(entry.suite.tasks.__getitem__, entry.tasks)
        if any(rank and rank.best == 1 for rank in (entry.rank, entry.tasks[task.name].rank))
        and copy_looks_right(task.kind.fair_play, answer_key(task))
    ]
    if entry.rerun or not unchecked:
        return []
    message = (
        "This row may take first place, so a maintainer should run it again, as with any such row. "
        f"No check can tell a right answer from a copied one in: {', '.join(unchecked)}. "
        f"`bench verify {SUBMISSIONS}/{entry.suite.name}/{entry.name}` prints the commands."
    )
    return [Problem("warning", "needs-rerun", str(entry.path), None, message)]


def _claims_a_row_of_the_board(entry: Entry) -> list[Problem]:
    if entry.suite and entry.suite.keeps(entry.name):
        message = f"The board keeps the name {entry.name} for a row of its own. Choose another."
        return [Problem("error", "name-taken", str(entry.path), None, message)]
    message = 'Only `bench baselines` marks a row as imported. Take "imported" out.'
    return [Problem("error", "bad-value", str(entry.path), None, message)] if entry.imported else []
