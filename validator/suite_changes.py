"""A pull request that changes a suite. Its file is read as data, and nothing it names is opened."""

from __future__ import annotations

import posixpath
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import chdir
from fnmatch import fnmatchcase
from pathlib import Path

from ..core.errors import BenchError
from ..suites.loading import local_names
from ..suites.suite import Suite, find_suite
from . import git, limits
from .git import Tree
from .layout import METADATA, NOT_ON_WINDOWS
from .problems import Problem, quoted

OF_A_SUITE = re.compile(r"submissions/([^/]+)/.+|suites/shipped/([^/]+)\.toml")
MOST_LISTED = 30


def suite_changes(paths: Iterable[str], base: Tree, merged: Tree) -> Iterator[Problem]:
    """`paths` are the changed ones that are no submission's."""
    changed: dict[str, str] = {}
    for found in filter(None, map(OF_A_SUITE.fullmatch, paths)):
        changed.setdefault(found[1] or found[2], found[0])
    for name, path in changed.items():
        try:
            suite = _suite_in(merged, name)
        except BenchError as error:
            yield Problem("error", "invalid-suite", _file_in(merged, name), None, str(error))
            continue
        folder = f"submissions/{name}/"
        names = [p.split("/")[2] for p in merged if p.startswith(folder) and p.endswith(METADATA)]
        if suite is None and names:
            message = f"Without it, these submissions have no suite: {_listed(names)}."
            yield Problem("error", "invalid-suite", path, None, message)
            continue
        affected = f"It may affect {_listed(names)}." if names else "It has no submissions."
        message = f"{_change(name, base, suite)} {affected} Its data was not loaded."
        yield Problem("warning", "changed-suite", path, None, message)


def _file_in(tree: Tree, name: str) -> str:
    own = f"submissions/{name}/suite.toml"
    return own if own in tree else f"suites/shipped/{name}.toml"


def _suite_in(tree: Tree, name: str) -> Suite | None:
    path, place = _file_in(tree, name), f"submissions/{name}/suite.toml"
    if (blob := tree.get(path)) is None:
        return find_suite(name, [])
    if not blob.is_file or blob.size > limits.SUITE_BYTES:
        raise BenchError("A suite file is a plain file of up to 1 MiB.")
    with tempfile.TemporaryDirectory() as scratch:
        git.write_files({place: blob}, Path(scratch))
        with chdir(scratch):
            suite = find_suite(name)
    if suite is None or NOT_ON_WINDOWS.fullmatch(name):
        raise BenchError(
            "Name a suite with lower-case letters, digits, '-' and '_', and as Windows allows."
        )
    for task in suite.tasks.values():
        for named in local_names(task):
            wanted = posixpath.normpath(posixpath.join(posixpath.dirname(path), named))
            if not any(fnmatchcase(each, wanted.replace("**/", "*")) for each in tree):
                raise BenchError(f"Task {task.name} names {quoted(named)}, which is not committed.")
    return suite


def _change(name: str, base: Tree, suite: Suite | None) -> str:
    try:
        before = _suite_in(base, name)
    except BenchError:
        return f"This fixes the suite {name}."
    if before is None or suite is None:
        return f"This {'adds' if suite else 'removes'} the suite {name}."
    tasks = {
        "Every submission loses its overall score, since it adds": suite.tasks.keys()
        - before.tasks,
        "Answers become invalid, since it removes": before.tasks.keys() - suite.tasks,
    }
    effects = (f"{effect} {_listed(sorted(names))}." for effect, names in tasks.items() if names)
    return " ".join([f"This changes the suite {name}.", *effects])


def _listed(names: list[str]) -> str:
    more = len(names) - MOST_LISTED
    return ", ".join(names[:MOST_LISTED]) + f" and {more:,} more" * (more > 0)
