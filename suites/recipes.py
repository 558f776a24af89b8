"""Where a task's episodes come from: `load_dataset`, or a recipe of this table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from .demo import chats, meetings, needles, papers, sessions
from .episodes import Episode
from .errors import BenchError, cause_of
from .formats import episodes_of
from .formats.fields import Row
from .loading import loaded_rows
from .locomo import questions
from .rebuilt import locomo, niah, prefeval, qasper, qmsum
from .retention import facts, preferences
from .sources import Sources
from .suite import Task

Recipe = Callable[[Task, Sources], Iterable[Episode]]


def _of_rows(rows: Callable[[Sources], Iterable[Row]]) -> Recipe:
    """A recipe that makes rows of the official shapes, and so goes through their readers."""
    return lambda task, sources: episodes_of(task, rows(sources))


RECIPES: dict[str, Recipe] = {
    "demo/niah": _of_rows(lambda _: needles.rows()),
    "demo/qasper": _of_rows(lambda _: papers.rows()),
    "demo/qmsum": _of_rows(lambda _: meetings.rows()),
    "demo/prefeval": _of_rows(lambda _: chats.rows()),
    "demo/dialong": _of_rows(lambda _: sessions.rows()),
    "rebuilt/niah": _of_rows(niah.rows),
    "rebuilt/qasper": _of_rows(qasper.rows),
    "rebuilt/qmsum": _of_rows(qmsum.rows),
    "rebuilt/prefeval": _of_rows(prefeval.rows),
    "rebuilt/locomo": _of_rows(locomo.rows),
    "locomo/qa": questions.episodes,
    "retention/facts": facts.episodes,
    "retention/preferences": preferences.episodes,
}


def made_episodes(
    task: Task, sources: Path | None, scratch: Path
) -> tuple[Iterable[Episode], str | None]:
    """The task's episodes, and their Hub revision where they have one."""
    if task.recipe is None:
        rows, revision = loaded_rows(task, scratch)
        return episodes_of(task, rows), revision
    if task.recipe not in RECIPES:
        raise BenchError(f"{task.id}: no recipe {task.recipe!r}. There are: {', '.join(RECIPES)}.")
    return _cooked(task, RECIPES[task.recipe], Sources(sources)), None


def _cooked(task: Task, recipe: Recipe, sources: Sources) -> Iterator[Episode]:
    try:
        yield from recipe(task, sources)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        if sources.folder is None:
            raise
        raise BenchError(
            f"{task.id}: a file in {sources.folder} is not as its authors publish it "
            f"({type(error).__name__}: {cause_of(error)}). Download it again."
        ) from None
