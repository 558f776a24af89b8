"""The numbers behind the length page: score by context length, and by kind of question."""

from __future__ import annotations

from typing import Any

from ..scoring.board import Board
from ..scoring.categories import Category, categories_of
from ..scoring.results import Entry
from .wording import interval, number, spaced, tokens

AT_FIRST = 6


def lengths_of(board: Board) -> dict[str, int]:
    """The tasks that have a `length` and a score, with that length, from short to long."""
    lengths = {name: size for name in board.tasks if (size := board.suite.tasks[name].length)}
    return dict(sorted(lengths.items(), key=lambda pair: pair[1]))


def with_lengths(board: Board) -> list[Entry]:
    """The entries that have such a task, in the board's order."""
    tasks = lengths_of(board).keys()
    return [entry for entry in board.entries if tasks & entry.tasks.keys()]


def first_drawn(board: Board) -> list[Entry]:
    """The few that a chart opens with. The reference baseline and the control are among them."""
    entries = with_lengths(board)
    always = sorted(entries, key=lambda entry: not (entry.control or entry is board.reference))
    names = {entry.name for entry in always[:AT_FIRST]}
    return [entry for entry in entries if entry.name in names]


def kinds_by_length(board: Board) -> dict[str, dict[str, Category]]:
    """For each kind of question, by its label, its category in each task that has a length."""
    kinds: dict[str, dict[str, Category]] = {}
    for task in lengths_of(board):
        for category in categories_of(board, task):
            kinds.setdefault(category.label, {})[task] = category
    return kinds


def length_view(board: Board) -> dict[str, Any]:
    """The chart, laid out as the retention page's are, so that one script draws both."""
    lengths, entries = lengths_of(board), with_lengths(board)
    series = {
        entry.name: [
            {
                "x": size,
                "score": score,
                "text": f"{task}: {number(score.value)} ({interval(score)})",
            }
            for task, size in lengths.items()
            if (score := entry.score_in(task))
        ]
        for entry in entries
    }
    chart = {
        "id": "length",
        "title": "Score by context length",
        "x_title": "context length, in tokens",
        "y_title": " or ".join(dict.fromkeys(spaced(board.tasks[t].headline) for t in lengths)),
        "series": series,
        "ticks": [(size, tokens(size)) for size in lengths.values()],
        "log_x": True,
        "window": None,
        "levels": [],
        "about": "",
    }
    return {
        "charts": [chart],
        "order": list(series),
        "at_first": [entry.name for entry in first_drawn(board)],
        "lack": "a task that has a length",
        "which": ": the best, the control and any reference baseline",
    }
