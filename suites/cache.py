"""Preparing a task on first use, and reading it back."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

from ..core.code import code_digest
from ..core.episodes import AnswerKey, BareEpisode, Episode
from ..core.errors import BenchError
from ..core.evidence import Evidence
from ..core.storage import Version, cache_folder, digest, file_digest, recall, version_of
from ..tasks.forms.form import Form
from .corrections import corrected
from .loading import local_files
from .prepared import EPISODES, EVIDENCE, KEY, OUTLINE, Outline, read_bare, write_task
from .scorable import warn_if_unscorable
from .task import Task

T = TypeVar("T")

PREPARED_BY = ("core", "recipes", "suites")
"""When the code of these packages changes, every task is prepared again."""
CHANGED_REFERENCE = (
    "If only a reference changed, put the data back and list the change in the task's "
    "`corrections` file (docs/formats.md): stored answers are then scored again, with no new run."
)


def answer_key(task: Task) -> AnswerKey:
    """Return the task's questions and corrected references. No prepared text is opened."""
    folder = _folder(task)
    key = _ready(task, folder, _key_in)
    _check_pin(task, key)
    if file := task.corrections:
        if not file.is_file():
            raise BenchError(f"{task.id}: no corrections at {file}. Paths start at the suite file.")
        key = _corrected(folder, version_of(folder / KEY), file, version_of(file), task.kind.form)
    return replace(key, window_tokens=task.window_tokens, bands=task.bands)


def outline(task: Task) -> Outline:
    """The task's fingerprint and ids. Like `bare_episodes`, it opens no reference."""
    found = _ready(task, _folder(task), _outline_in)
    _check_pin(task, found)
    return found


def bare_episodes(task: Task) -> Iterator[BareEpisode]:
    """The task's episodes as a system sees them, one in memory at a time."""
    outline(task)
    yield from read_bare(_folder(task))


def read_episodes(task: Task) -> Iterator[Episode]:
    """The task's episodes with the references of `answer_key`, one in memory at a time."""
    questions = {question.id: question for question in answer_key(task).questions}
    for shown in bare_episodes(task):
        events = [e if isinstance(e, str) else questions.get(e.id) for e in shown.events]
        episode = Episode(shown.id, shown.row, tuple(e for e in events if e is not None))
        if episode.questions:
            yield episode


def evidence_of(task: Task) -> dict[str, Evidence]:
    """Each question's evidence, by its id."""
    return _ready(task, _folder(task), lambda each: recall(each / EVIDENCE, dict[str, Evidence]))


def prepare(task: Task, sources: Path | None = None, *, refresh: bool = False) -> AnswerKey:
    """Prepare a task now. With `sources` or `refresh`, what is cached is built anew."""
    if sources or refresh:
        _build(task, _folder(task), sources, is_there=lambda _: False)
    elif is_prepared(task):
        warn_if_unscorable(task, answer_key(task))
    outline(task)
    return answer_key(task)


def is_prepared(task: Task) -> bool:
    return _key_in(_folder(task)) is not None


def _folder(task: Task) -> Path:
    """The folder's name holds a hash of all that decides the episodes: keys, files and code."""
    keys = task.type, task.load, task.recipe, task.options, task.fields, task.probe
    contents = [file_digest(path) for path in local_files(task)]
    code = task.kind.shapes, task.kind.quotes_context, code_digest(*PREPARED_BY)
    made_from = digest(keys, contents, code)
    return cache_folder() / "tasks" / task.suite / f"{task.name}-{made_from}"


@lru_cache(maxsize=64)
def _recalled(path: Path, version: Version) -> AnswerKey | None:
    return recall(path, AnswerKey)


@lru_cache(maxsize=64)
def _corrected(folder: Path, _: Version, file: Path, __: Version, form: Form) -> AnswerKey:
    key = _key_in(folder)
    assert key
    return corrected(key, file, form)


def _key_in(folder: Path) -> AnswerKey | None:
    file = folder / KEY
    return _recalled(file, version_of(file)) if file.is_file() else None


def _outline_in(folder: Path) -> Outline | None:
    found, file = recall(folder / OUTLINE, Outline), folder / EPISODES
    is_whole = found and file.is_file() and file_digest(file) == found.checksum
    return found if is_whole else None


def _ready(task: Task, folder: Path, cached: Callable[[Path], T | None]) -> T:
    if (found := cached(folder)) is None:
        _build(task, folder, None, is_there=cached)
        found = cached(folder)
    assert found
    return found


def _build(
    task: Task, folder: Path, sources: Path | None, is_there: Callable[[Path], object]
) -> None:
    from filelock import FileLock

    from .making import made_episodes

    lock = cache_folder() / "locks" / digest(task.suite, folder.name)
    scratch = lock.with_suffix(".work")
    with FileLock(lock):
        if is_there(folder):  # Another command has made it meanwhile.
            return
        _remove_drafts(folder, scratch)  # A command that was killed may have left some.
        try:
            made = made_episodes(task, sources, scratch)
            key = write_task(task, folder, made, partial(_check_pin, task))
        finally:
            _remove_drafts(folder, scratch)
    warn_if_unscorable(task, key)


def _remove_drafts(folder: Path, scratch: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    for draft in folder.glob(".*"):
        draft.unlink()


def _check_pin(task: Task, data: AnswerKey | Outline) -> None:
    if task.fingerprint not in (None, data.fingerprint, data.former_fingerprint):
        raise BenchError(
            f"{task.id}: the data has fingerprint {data.fingerprint}, but {task.suite_file} pins "
            f"{task.fingerprint}. Get the pinned data (`bench data prepare --refresh`), or change "
            f"the pin. {CHANGED_REFERENCE}"
        )
