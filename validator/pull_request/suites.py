"""Checking a pull request that changes a suite: its file, its data or its corrections.

A pull request's own addresses are never fetched. Its task is loaded only if the data is committed,
comes from one of our recipes, or comes from where the base already gets it.
"""

from __future__ import annotations

import posixpath
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import chdir
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from ...core import limits
from ...core.errors import BenchError
from ...core.escaping import quoted
from ...suites.board_file import BOARD_FILE, read_board_file
from ...suites.cache import answer_key
from ...suites.corrections import read_corrections
from ...suites.loading import FILE_FORMATS, is_of_local_files, local_files, local_names
from ...suites.suite import SHIPPED_SUITES, Suite, find_suite
from ...suites.task import SHIPPED, Task
from ..layout import METADATA, NOT_ON_WINDOWS, PREDICTIONS
from ..problems import Problem
from . import git
from .git import Tree

SHIPPED_FOLDER = "suites/shipped"
OF_A_SUITE = re.compile(rf"submissions/([^/]+)/.+|{SHIPPED_FOLDER}/([^/]+)\.toml")
FOR_READERS = re.compile(r"(?i).*/((readme|licen[cs]e|notice|copying)[^/]*|[^/]*\.md|review\.csv)")
"""Files that may lie beside a suite without being named by it. `make-dialong` writes the last."""
MISNAMED_METADATA = re.compile(r"(?i).*/submission\.ya?ml")
MOST_LISTED = 30
BOARD_PATH = f"submissions/{BOARD_FILE}"
MOST_TASKS, MOST_TOKENS = 50, 100_000_000
LARGEST_OPTIONS = {"episodes": 1000, "questions": 100}
"""A recipe makes any amount of data from a few bytes, and Publish must get through all of it."""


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


def board_file_problems(merged: Tree) -> Iterator[Problem]:
    """The board's file must be readable, and must name only suites that are there."""
    is_needed = re.compile(rf"{BOARD_PATH}|submissions/[^/]+/suite\.toml").fullmatch
    files = {path: blob for path, blob in merged.items() if is_needed(path)}
    files = {
        p: blob for p, blob in files.items() if blob.is_file and blob.size <= limits.SUITE_BYTES
    }
    try:
        if BOARD_PATH in merged.keys() - files.keys():
            raise BenchError("A board's file is a plain file of up to 1 MiB.")
        with tempfile.TemporaryDirectory() as scratch:
            git.write_files(files, Path(scratch))
            with chdir(scratch):
                read_board_file()
    except BenchError as error:
        yield Problem("error", "invalid-suite", BOARD_PATH, None, str(error))


def _check_size(suite: Suite) -> None:
    if len(suite.tasks) > MOST_TASKS:
        raise BenchError(f"It has {len(suite.tasks):,} tasks, and the limit is {MOST_TASKS}.")
    tokens = 0
    for task in suite.tasks.values():
        for name, most in LARGEST_OPTIONS.items():
            if task.options.get(name, 0) > most:
                raise BenchError(f"Task {task.name} has more {name} than the limit of {most:,}.")
        if task.recipe:  # Where no option gives a size, the largest default stands in.
            tokens += task.options.get("tokens", 100_000) * task.options.get("episodes", 30)
    if tokens > MOST_TOKENS:
        raise BenchError(f"Its recipes may make {tokens:,} tokens. The limit is {MOST_TOKENS:,}.")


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
        _check_size(suite)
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
    keys = task.type, task.load, task.recipe, task.options, task.fields, task.probe, task.official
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


def _matching_files(tree: Tree, folder: str, pattern: str) -> Tree:
    """Find the committed files that a pattern in a suite file of `folder` may name."""
    wanted = posixpath.normpath(posixpath.join(folder, pattern)).replace("**/", "*")
    return {path: blob for path, blob in tree.items() if fnmatchcase(path, wanted)}


def named_files(task: Task, folder: str, tree: Tree) -> Tree:
    """Find the committed files of a task. Raises `BenchError` if one of them is missing."""
    files: Tree = {}
    for pattern in local_names(task):
        if not (found := _matching_files(tree, folder, pattern)):
            raise BenchError(f"Task {task.name} names {quoted(pattern)}, which is not committed.")
        files |= found
    files |= _data_folder(task, folder, tree)
    if task.corrections and task.corrections.parent == SHIPPED:
        path = f"{SHIPPED_FOLDER}/{task.corrections.name}"
        if path in tree:
            files[path] = tree[path]
        elif not task.corrections.is_file():
            raise BenchError(f"Task {task.name} names {quoted(path)}, which is not committed.")
    return files


def _data_folder(task: Task, folder: str, tree: Tree) -> Tree:
    """The `path` of a `load` table may name a folder of data."""
    if not task.load or task.load["path"] in FILE_FORMATS:
        return {}
    return _matching_files(tree, folder, f"{task.load['path']}/*")


def check_data(task: Task, before: Task | None, folder: str, files: Tree) -> bool:
    """Raise `BenchError` for data or corrections that would take the board down.

    `before` is the task on the base, and `files` are the task's committed files. Returns whether
    the data was loaded.
    """
    # A folder of data is never loaded, because its README can name addresses.
    is_as_before = before and before.load == task.load and not _data_folder(task, folder, files)
    has_trusted_source = task.recipe is not None or is_as_before
    is_loaded = is_of_local_files(task) or bool(task.corrections and has_trusted_source)
    for path, blob in files.items():
        if not blob.is_file:
            raise BenchError(f"{path} is a link or a submodule. Commit plain files.")
    if any(blob.size > limits.FILE_BYTES for blob in files.values()):
        return False
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        git.write_files(files, scratch)
        (scratch / folder).mkdir(parents=True, exist_ok=True)
        task = _moved(task, folder, files)
        try:
            with chdir(scratch):
                if is_loaded and not all(f.is_relative_to(scratch) for f in local_files(task)):
                    raise BenchError(f"Task {task.name} names a file outside the repository.")
                if is_loaded:
                    answer_key(task)
                else:
                    _check_corrections_alone(task)
        except BenchError as error:
            raise BenchError(str(error).replace(f"{scratch}/", "")) from None
    return is_loaded


def _moved(task: Task, folder: str, files: Tree) -> Task:
    """Point a task at the pull request's files, as they lie below the working directory."""
    corrections = task.corrections
    if corrections and corrections.parent != SHIPPED:
        corrections = Path(folder, local_names(task)[-1])
    elif corrections and (shipped := f"{SHIPPED_FOLDER}/{corrections.name}") in files:
        corrections = Path(shipped)
    return replace(task, suite_file=Path(folder, task.suite_file.name), corrections=corrections)


def _check_corrections_alone(task: Task) -> None:
    if task.corrections is None:
        return
    if not task.corrections.is_file():
        raise BenchError(f"Task {task.name} names {task.corrections}, which is not committed.")
    for where, correction in read_corrections(task.corrections):
        if not re.fullmatch(rf"{task.id}/\d+/\d+", correction.id):
            raise BenchError(f"{where}: task {task.name} has no question {correction.id!r}.")
