"""Making a task's episodes, from its `load` table or from its recipe."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import cast

from ..core.episodes import Episode, Script
from ..core.errors import BenchError, cause_of
from ..core.rows import Row
from ..recipes.sources import Sources
from ..recipes.table import find_recipe
from .loading import loaded_rows
from .shapes import scripts_of
from .task import Task


def made_episodes(
    task: Task, sources: Path | None, scratch: Path
) -> tuple[Iterable[Episode], str | None]:
    """The task's episodes, and their Hub revision where they have one."""
    if task.recipe is None:
        rows, revision = loaded_rows(task, scratch)
        scripts = scripts_of(task, rows)
    else:
        scripts, revision = _from_recipe(task, task.recipe, Sources(sources)), None
    return (script.episode(task.id) for script in scripts), revision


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
