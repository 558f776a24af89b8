"""Boards and comparisons in a terminal."""

from __future__ import annotations

import re

from ..scoring.board import Board
from ..scoring.comparison import Comparison
from ..scoring.figures import NONE, count, number, p_value, with_interval
from ..scoring.results import Entry, TaskScore
from ..scoring.slices import WINDOW_SIDES
from ..scoring.tables import Table, board_notes, board_rows, category_tables, marked, part_title
from .tables import print_table
from .terminal import say


def print_board(board: Board) -> None:
    if len(board.entries) == 1:
        say(f"{marked(board.entries[0])} on {board.suite.name}")
        print_table(_details(board.entries[0]), left=2)
    else:
        say(board.suite.name)
        for part in board.parts:
            _print_part(part)
    for title, (head, *body) in category_tables(board).items():
        say()
        say(title)
        titles = [cell.replace(": ", "\n") for cell in head]
        print_table([titles, *([name, *map(_stacked, cells)] for name, *cells in body)])
    for note in board_notes(board):
        say(note)


def _print_part(part: Board) -> None:
    if title := part_title(part):
        say()
        say(title)
    head, *body = board_rows(part, part.columns, part.ranked_by)
    titles = [*head[:2], *(re.sub("[ _]", "\n", title) for title in head[2:])]
    print_table([titles, *([*row[:2], *map(_stacked, row[2:])] for row in body)], left=2)


def print_comparison(comparison: Comparison) -> None:
    rows = [["task", "difference", "p", "episodes that differ"]]
    for name, task in comparison.tasks.items():
        differ = f"{task.differing_episodes} of {task.episodes}"
        rows.append(
            [name, with_interval(task.difference, signed=True), p_value(task.p_value), differ]
        )
    overall = with_interval(comparison.overall, signed=True), p_value(comparison.p_value)
    print_table([*rows, ["overall", *overall, ""]])


def _details(entry: Entry) -> Table:
    """A row for each metric of each task. The headline's comes first, and has the gap and reach."""
    rows = [["task", "metric", "score", "in window", "out of window", "retention gap", "reach"]]
    for name, task in entry.tasks.items():
        label = f"{name} (partial)" if task.partial else name
        gap = with_interval(task.retention_gap, signed=True)
        rows.append([label, *_metric_cells(task, task.headline), gap, _reach(task)])
        others = (metric for metric in task.metrics if metric != task.headline)
        rows += [["", *_metric_cells(task, metric), "", ""] for metric in others]
    return [*rows, ["overall", "", with_interval(entry.overall), "", "", "", ""]]


def _metric_cells(task: TaskScore, metric: str) -> list[str]:
    sides = [task.slices[s].metrics[metric] if s in task.slices else None for s in WINDOW_SIDES]
    values = (number(side.value if side else None) for side in sides)
    return [metric, with_interval(task.metrics[metric]), *values]


def _reach(task: TaskScore) -> str:
    if task.reach is None:
        return NONE
    tokens = count(task.reach.value)
    return f"at least {tokens}" if task.reach_is_lower_bound else tokens


def _stacked(cell: str) -> str:
    """Put the interval under its score, so that five tasks fit a terminal."""
    return re.sub(r" \[(.*), (.*)\]( ‡)?", r"\3\n\1–\2", cell).replace(" partial", "\npartial")
