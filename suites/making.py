"""Making a task's episodes, from its `load` table or from its recipe."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import cast

from ..core.episodes import Script
from ..core.errors import BenchError, cause_of
from ..core.rows import Row
from ..recipes.sources import Sources
from ..recipes.table import find_recipe
from .fingerprints import Fingerprint
from .loading import LoadedRows, loaded_rows
from .prepared import MadeEpisodes
from .shapes import scripts_of, shapes_of
from .task import Task


def made_episodes(task: Task, sources: Path | None, scratch: Path) -> MadeEpisodes:
    if task.recipe is not None:
        scripts = _from_recipe(task, task.recipe, Sources(sources))
        return MadeEpisodes(script.episode(task.id) for script in scripts)
    loaded = loaded_rows(task, scratch)
    episodes = (script.episode(task.id) for script in scripts_of(task, loaded.rows))
    return MadeEpisodes(episodes, loaded.revision, _former_fingerprint(task, loaded))


def _former_fingerprint(task: Task, loaded: LoadedRows) -> str | None:
    """Read the rows as earlier releases did, so that answers which were stored then stay valid.

    Those releases altered some values of a JSON file, and missed some speakers of a dialogue.
    """
    if loaded.former_rows is None and not any(shape.former_scripts for shape in shapes_of(task)):
        return None
    fingerprint = Fingerprint()
    try:
        for script in scripts_of(task, loaded.former_rows or loaded.rows, as_formerly=True):
            fingerprint.add(script.episode(task.id))
    except BenchError:  # Those releases could not read the rows at all.
        return None
    return str(fingerprint)


def _from_recipe(task: Task, name: str, sources: Sources) -> Iterator[Script]:
    recipe = find_recipe(name, task.options, task.id)
    try:
        for are_scripts, made in groupby(recipe(sources), lambda each: isinstance(each, Script)):
            if are_scripts:
                yield from cast("Iterable[Script]", made)
            else:
                yield from scripts_of(task, cast("Iterable[Row]", made))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        if sources.folder is None:
            raise
        raise BenchError(
            f"{task.id}: a file in {sources.folder} is not as its authors publish it "
            f"({type(error).__name__}: {cause_of(error)}). Download it again."
        ) from None
