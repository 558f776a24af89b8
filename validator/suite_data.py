"""Checking the data and the corrections that a pull request gives a task.

A pull request's own addresses are never fetched. Its task is loaded only if the data is committed,
comes from one of our recipes, or comes from where the base already gets it.
"""

from __future__ import annotations

import posixpath
import re
import tempfile
from contextlib import chdir
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from ..core.errors import BenchError
from ..suites.cache import answer_key
from ..suites.corrections import read_corrections
from ..suites.loading import FILE_FORMATS, is_of_local_files, local_files, local_names
from ..suites.task import SHIPPED, Task
from . import git, limits
from .git import Tree
from .problems import quoted

SHIPPED_FOLDER = "suites/shipped"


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
