"""Checking a pull request that changes a suite: its file, its data or its corrections."""

from __future__ import annotations

import posixpath
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import chdir
from pathlib import Path

from ..core.errors import BenchError
from ..suites.suite import SHIPPED_SUITES, Suite, find_suite
from ..suites.task import SHIPPED, Task
from . import git, limits
from .git import Tree
from .layout import METADATA, NOT_ON_WINDOWS, PREDICTIONS
from .problems import Problem
from .suite_data import SHIPPED_FOLDER, check_data, named_files

OF_A_SUITE = re.compile(rf"submissions/([^/]+)/.+|{SHIPPED_FOLDER}/([^/]+)\.toml")
FOR_READERS = re.compile(r"(?i).*/((readme|licen[cs]e|notice|copying)[^/]*|[^/]*\.md|review\.csv)")
"""Files that may lie beside a suite without being named by it. `make-dialong` writes the last."""
MISNAMED_METADATA = re.compile(r"(?i).*/submission\.ya?ml")
MOST_LISTED = 30


def suite_changes(paths: Iterable[str], base: Tree, merged: Tree) -> Iterator[Problem]:
    """`paths` are the changed paths that belong to no submission."""
    changed: dict[str, list[str]] = {}
    for path in paths:
        for name in _suites_of(path):
            changed.setdefault(name, []).append(path)
    for name, own in changed.items():
        try:
            yield from _problems(name, own, base, merged)
        except BenchError as error:
            yield Problem("error", "invalid-suite", _file_in(merged, name), None, str(error))


def _suites_of(path: str) -> list[str]:
    """Name the suites that a path belongs to. A shipped file may hold a suite's corrections."""
    if found := OF_A_SUITE.fullmatch(path):
        return [found[1] or found[2]]
    if posixpath.dirname(path) != SHIPPED_FOLDER:
        return []
    file = SHIPPED / posixpath.basename(path)
    suites = filter(None, (find_suite(name, []) for name in SHIPPED_SUITES))
    return [each.name for each in suites if file in (t.corrections for t in each.tasks.values())]


def _problems(name: str, paths: list[str], base: Tree, merged: Tree) -> Iterator[Problem]:
    suite, board = _suite_in(merged, name), f"submissions/{name}/"
    names = [p.split("/")[2] for p in merged if p.startswith(board) and p.endswith(METADATA)]
    if suite is None and names:
        message = f"Without it, these submissions have no suite: {_listed(names)}."
        yield Problem("error", "invalid-suite", paths[0], None, message)
        return
    try:
        before = _suite_in(base, name)
        sentences = [_change(name, before, suite)]
    except BenchError:
        before, sentences = None, [f"This fixes the suite {name}."]
    sentences.append(f"It may affect {_listed(names)}." if names else "It has no submissions.")
    if suite:
        yield from _strays(suite, [path for path in paths if path.startswith(board)], merged)
        if unloaded := _check_tasks(suite, before, base, merged):
            sentences.append(f"The data of {_listed(unloaded)} was not loaded.")
    yield Problem("warning", "changed-suite", paths[0], None, " ".join(sentences))


def _check_tasks(suite: Suite, before: Suite | None, base: Tree, merged: Tree) -> list[str]:
    """Check each task whose data or corrections change. Return those that were not loaded."""
    unloaded, folder = [], _folder_in(merged, suite.name)
    for name, task in suite.tasks.items():
        earlier = before.tasks.get(name) if before else None
        is_unchanged = earlier and _data_of(earlier, base) == _data_of(task, merged)
        if not (
            is_unchanged or check_data(task, earlier, folder, named_files(task, folder, merged))
        ):
            unloaded.append(name)
    return unloaded


def _data_of(task: Task, tree: Tree) -> tuple[object, ...]:
    """Gather everything that decides a task's questions and references."""
    keys = task.type, task.load, task.recipe, task.options, task.fields, task.probe
    files = named_files(task, _folder_in(tree, task.suite), tree)
    return *keys, task.fingerprint, task.corrections, files


def _strays(suite: Suite, paths: list[str], merged: Tree) -> Iterator[Problem]:
    """A file that the suite does not name is most likely a submission under the wrong names."""
    folder, used = _folder_in(merged, suite.name), {_file_in(merged, suite.name)}
    for task in suite.tasks.values():
        used.update(named_files(task, folder, merged))
    for path in paths:
        belongs = path in used or FOR_READERS.fullmatch(path)
        if path in merged and (not belongs or MISNAMED_METADATA.fullmatch(path)):
            message = (
                f"The suite {suite.name} does not use this file. A submission is {METADATA} and "
                f"{PREDICTIONS}, in submissions/{suite.name}/<name>/."
            )
            yield Problem("error", "stray-file", path, None, message)


def _file_in(tree: Tree, name: str) -> str:
    own = f"submissions/{name}/suite.toml"
    return own if own in tree else f"{SHIPPED_FOLDER}/{name}.toml"


def _folder_in(tree: Tree, name: str) -> str:
    return posixpath.dirname(_file_in(tree, name))


def _suite_in(tree: Tree, name: str) -> Suite | None:
    if (blob := tree.get(_file_in(tree, name))) is None:
        return find_suite(name, [])
    if not blob.is_file or blob.size > limits.SUITE_BYTES:
        raise BenchError("A suite file is a plain file of up to 1 MiB.")
    with tempfile.TemporaryDirectory() as scratch:
        git.write_files({f"submissions/{name}/suite.toml": blob}, Path(scratch))
        with chdir(scratch):
            suite = find_suite(name)
    if suite is None or NOT_ON_WINDOWS.fullmatch(name):
        raise BenchError(
            "Name a suite with lower-case letters, digits, '-' and '_', and as Windows allows."
        )
    for task in suite.tasks.values():
        named_files(task, _folder_in(tree, name), tree)
    return suite


def _change(name: str, before: Suite | None, suite: Suite | None) -> str:
    if before is None or suite is None:
        return f"This {'adds' if suite else 'removes'} the suite {name}."
    sentences = [f"This changes the suite {name}."]
    if added := sorted(suite.tasks.keys() - before.tasks):
        sentences.append(
            f"Every submission loses its overall score, since it adds {_listed(added)}."
        )
    if removed := sorted(before.tasks.keys() - suite.tasks):
        sentences.append(f"Answers become invalid, since it removes {_listed(removed)}.")
    return " ".join(sentences)


def _listed(names: list[str]) -> str:
    shown, more = ", ".join(names[:MOST_LISTED]), len(names) - MOST_LISTED
    return f"{shown} and {more:,} more" if more > 0 else shown
