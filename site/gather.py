"""From folders of submissions to the boards that a site shows."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path

from ..core.errors import BenchError
from ..core.secrets import without_secrets
from ..scoring.board import Board, board_of
from ..scoring.entries import assess
from ..scoring.results import Entry, TaskScore
from ..scoring.tasks import WINDOW_SIDES
from ..suites.board_file import BoardFile, read_board_file
from ..suites.suite import SUBMISSIONS, Suite, load_suite, suite_names
from ..validator.layout import is_made, submissions_in
from ..validator.problems import Problem
from ..validator.validation import InvalidSubmission

PRIVATE = "The details are not shown, because this suite is private."
FEWEST_SHOWN = 5
FAMILIES = dict.fromkeys(WINDOW_SIDES, "window") | {"immediate": "delayed"}


@dataclass(frozen=True)
class LeftOut:
    """An invalid submission, or, if it has no `name`, a suite that cannot be loaded."""

    suite: str
    name: str | None
    reason: str

    def __str__(self) -> str:
        return f"{self.suite}/{self.name}" if self.name else f"the suite {self.suite}"


@dataclass(frozen=True)
class Site:
    boards: list[Board]
    left_out: list[LeftOut]
    file: BoardFile
    unlisted: list[str]
    """The suites that have entries, and that the board's file does not name."""


def gather(
    roots: Sequence[Path],
    suites: Sequence[Suite | Path | str] = (),
    *,
    keep_going: bool = False,
    previews: Sequence[Entry] = (),
) -> Site:
    """Make a board for each suite. If two roots hold a submission of one name, the first counts.

    `previews` are scored runs that have not been submitted. They join their suites' boards.
    """
    folders = _by_suite(roots)
    homes = [*roots, *(each[0].parent.parent for each in folders.values()), SUBMISSIONS]
    boards: list[Board] = []
    left_out: list[LeftOut] = []
    errors: list[Problem] = []
    file, known = read_board_file(roots), suite_names(homes)
    for wanted in _wanted(suites or file.suites or (), folders, homes):
        suite, entries = None, []
        try:
            suite = load_suite(wanted, homes)
            entries = _without_collisions(assess(folders.get(suite.name, []), suite))
        except BenchError as error:
            if suite is None and (misplaced := folders.get(str(wanted))):
                error = BenchError(
                    f"{misplaced[0]} must lie in a folder named for its suite. {error}"
                )
            if not keep_going:
                raise error from None
            left_out.append(LeftOut(suite.name if suite else str(wanted), None, str(error)))
        if suite is None:
            continue
        for entry in (entry for entry in entries if not entry.listable):
            errors += entry.errors
            left_out.append(LeftOut(suite.name, entry.path.name, entry.errors[0].message))
        listed = [entry for entry in entries if entry.listable]
        boards.append(board_of(suite, _with_previews(listed, previews, suite)))
    if errors and not keep_going:
        raise InvalidSubmission(errors)
    unlisted = [name for name in folders if name in known and name not in (file.suites or known)]
    return Site(boards, left_out, file, [] if suites else unlisted)


def _wanted(
    suites: Sequence[Suite | Path | str], folders: dict[str, list[Path]], homes: list[Path]
) -> list[Suite | Path | str]:
    """The suites to show. A folder named for no suite is among them, so that it is reported,
    unless it is only what `bench baselines` made for a suite that has since been removed."""
    known = suite_names(homes)
    chosen = [suite if suite in known else load_suite(suite, homes) for suite in suites]
    named = [*known, *(suite.name for suite in chosen if isinstance(suite, Suite))]
    strays = [n for n, each in folders.items() if n not in named and not all(map(is_made, each))]
    return [*(chosen or [name for name in known if name in folders] or ["demo"]), *strays]


def _by_suite(roots: Sequence[Path]) -> dict[str, list[Path]]:
    found: dict[str, dict[str, Path]] = {}
    for root in filter(Path.is_dir, roots):
        for folder in submissions_in(root):
            found.setdefault(folder.absolute().parent.name, {}).setdefault(folder.name, folder)
    return {suite: list(folders.values()) for suite, folders in found.items()}


def _with_previews(entries: list[Entry], previews: Sequence[Entry], suite: Suite) -> list[Entry]:
    """Each gets a name that can be a page's, and that no other row has."""
    for entry in previews:
        is_listed = any(entry.path.samefile(other.path) for other in entries)
        if is_listed or not entry.suite or entry.suite.name != suite.name:
            continue
        stem = re.sub(r"[^A-Za-z0-9._+-]+", "-", entry.name)[:60].strip("._+-") or "run"
        taken = {other.name.lower() for other in entries}
        names = chain([stem], (f"{stem}-{number}" for number in count(2)))
        name = next(each for each in names if not (each.lower() in taken or suite.keeps(each)))
        entries = [*entries, replace(entry, name=name, is_preview=True)]
    return entries


def _without_collisions(entries: list[Entry]) -> list[Entry]:
    """Refuse names that differ only by letter case, since their pages collide on some systems."""
    first: dict[str, Path] = {}
    checked = []
    for entry in entries:
        if entry.listable and first.setdefault(entry.name.lower(), entry.path) != entry.path:
            message = f"Its name is that of {first[entry.name.lower()].name}, but for letter case."
            clash = Problem("error", "name-taken", str(entry.path), None, message)
            entry = replace(entry, problems=[*entry.problems, clash])
        checked.append(entry)
    return checked


def publishable(site: Site) -> Site:
    """The site without the messages and the slices that its readers must not get.

    A private suite's messages may quote a reference or an answer. `pages.py` leaves out its pages
    that show questions, `data.py` their files, and `files.py` its predictions. No page points to a
    secret.
    """
    private = {board.suite.name for board in site.boards if not board.suite.show_references}

    def shown(message: str, suite: str) -> str:
        return PRIVATE if suite in private else without_secrets(message)

    def quiet(entry: Entry, suite: str) -> Entry:
        kept = (problem for problem in entry.problems if problem.code != "secret")
        if suite in private:
            tasks = {name: _without_small_slices(task) for name, task in entry.tasks.items()}
            entry = replace(entry, tasks=tasks)
        return replace(entry, problems=[replace(p, message=shown(p.message, suite)) for p in kept])

    return replace(
        site,
        boards=[
            replace(b, entries=[quiet(e, b.suite.name) for e in b.entries]) for b in site.boards
        ],
        left_out=[replace(each, reason=shown(each.reason, each.suite)) for each in site.left_out],
    )


def _without_small_slices(score: TaskScore) -> TaskScore:
    """A slice of a few questions gives their scores away. So does the rest of its family, which
    can be taken from the whole, and therefore at least `FEWEST_SHOWN` questions stay hidden."""
    families: dict[str, list[str]] = {}
    for name in sorted(score.slices, key=lambda name: score.slices[name].questions):
        families.setdefault(FAMILIES.get(name, name.partition("_")[0]), []).append(name)
    shown = dict(score.slices)
    for names in families.values():
        hidden = max(0, score.answered - sum(shown[name].questions for name in names))
        for name in names:
            if shown[name].questions < FEWEST_SHOWN or 0 < hidden < FEWEST_SHOWN:
                hidden += shown.pop(name).questions
    gap = score.retention_gap if shown.keys() >= set(WINDOW_SIDES) else None
    return replace(score, slices=shown, retention_gap=gap)
