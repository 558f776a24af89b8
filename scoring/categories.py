"""A task's scores by the category of its questions."""

from __future__ import annotations

from typing import NamedTuple

from .board import Board
from .intervals import Estimate
from .results import Entry

PREFIX = "category_"


class Category(NamedTuple):
    task: str
    name: str
    metric: str
    """The task's headline, or else the metric that stands in where the headline is undefined."""
    is_headline: bool

    @property
    def slice(self) -> str:
        return PREFIX + self.name

    @property
    def label(self) -> str:
        return self.name if self.is_headline else f"{self.name}: {self.metric.replace('_', ' ')}"

    def score_of(self, entry: Entry) -> Estimate | None:
        part = entry.tasks[self.task].slices.get(self.slice) if self.task in entry.tasks else None
        return part.metrics.get(self.metric) if part else None


def categories_of(board: Board, task: str) -> list[Category]:
    """Unanswerable questions have no `correct`, for example, so their category shows `made_up`.

    Such a category comes last, since its numbers do not read as the others' do.
    """
    fullest = board.tasks[task]
    parts = [entry.tasks[task].slices for entry in board.entries if task in entry.tasks]
    categories = []
    for name in (name for name in fullest.slices if name.startswith(PREFIX)):
        defined = (
            metric
            for metric in [fullest.headline, *fullest.metrics]
            if any(name in each and each[name].metrics.get(metric) for each in parts)
        )
        metric = next(defined, fullest.headline)
        categories.append(
            Category(task, name.removeprefix(PREFIX), metric, metric == fullest.headline)
        )
    return sorted(categories, key=lambda category: not category.is_headline)


def category_notes(board: Board) -> list[str]:
    """Where a category shows another metric, the type's caveat says how that enters the score."""
    caveats = (
        board.suite.tasks[task].kind.caveats.get(category.metric)
        for task in board.tasks
        for category in categories_of(board, task)
        if not category.is_headline
    )
    return list(dict.fromkeys(filter(None, caveats)))
