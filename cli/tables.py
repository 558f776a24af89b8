"""Boards and comparisons as tables: for a terminal, Markdown and LaTeX."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from .terminal import inert, say

if TYPE_CHECKING:
    from ..scoring import Board, Comparison, Entry, Estimate, Rank, TaskScore

Rows = Sequence[Sequence[str]]
BELOW_CONTROL = "‡ Not surely above the control, which has no model and next to no memory."
LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # After \\, they would be arguments.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--"}
    | {"†": r"\dag{}", "‡": r"\ddag{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def with_interval(estimate: Estimate | None, *, signed: bool = False) -> str:
    if estimate is None:
        return "–"
    form = "+z.1f" if signed else "z.1f"
    if estimate.low is None:
        return f"{estimate.value:{form}}"
    return f"{estimate.value:{form}} [{estimate.low:{form}}, {estimate.high:{form}}]"


def task_cell(task: TaskScore) -> str:
    return (
        with_interval(task.score) + " partial" * task.partial + " ‡" * (task.above_control is False)
    )


def place(entry: Entry, rank: Rank | None) -> str:
    return "control" if entry.control else str(rank or "–")


def marked(entry: Entry) -> str:
    imported = entry.imported or {}
    return entry.name + " *" * bool(imported) + "†" * imported.get("by_competitor", False)


def board_rows(board: Board) -> Rows:
    tasks = board.tasks
    rows = [["rank", "name", "overall", *(f"{name} {t.headline}" for name, t in tasks.items())]]
    for entry in board.entries:
        cells = [task_cell(task) if task else "–" for task in map(entry.tasks.get, tasks)]
        rows.append([place(entry, entry.rank), marked(entry), with_interval(entry.overall), *cells])
    return rows


def board_notes(board: Board) -> list[str]:
    notes = ["Scores run from 0 to 100, with 95% intervals from resampling episodes."]
    if few := [f"{name} ({t.episodes})" for name, t in board.tasks.items() if t.few_episodes]:
        notes.append(f"Under 30 episodes, so the intervals are wide: {', '.join(few)}.")
    if any(t.above_control is False for entry in board.entries for t in entry.tasks.values()):
        notes.append(BELOW_CONTROL)
    if board.imports_note:
        notes.append(f"* {board.imports_note}")
    if rivals := {e.imported["run_by"] for e in board.entries if "†" in marked(e) and e.imported}:
        notes.append(f"† Run by a competitor, {', '.join(sorted(rivals))}, not by its makers.")
    return [*notes, f"Signature: {board.signature}"]


def detail_rows(board: Board) -> Rows:
    """The first entry, a task a row."""
    entry = board.entries[0]
    rows = [["task", "metric", "score", "in window", "out of window", "retention gap", "reach"]]
    for name, task in entry.tasks.items():
        sides = [task.slices.get(side) for side in ("in_window", "out_of_window")]
        for metric, estimate in ({task.headline: task.score} | task.metrics).items():
            halves = [side and side.metrics[metric] for side in sides]
            is_first = metric == task.headline
            rows.append(
                [
                    (name + " (partial)" * task.partial) * is_first,
                    metric,
                    with_interval(estimate),
                    *(f"{half.value:.1f}" if half else "–" for half in halves),
                    with_interval(task.retention_gap, signed=True) * is_first,
                    (f"{task.reach.value:,.0f}" if task.reach else "–") * is_first,
                ]
            )
    return [*rows, ["overall", "", with_interval(entry.overall), "", "", "", ""]]


def comparison_rows(comparison: Comparison) -> Rows:
    rows = [["task", "difference", "p", "episodes that differ"]]
    for name, task in comparison.tasks.items():
        p = "–" if task.p_value is None else f"{task.p_value:.3f}".replace("0.000", "<0.001")
        differ = f"{task.differing_episodes} of {task.episodes}"
        rows.append([name, with_interval(task.difference, signed=True), p, differ])
    return [*rows, ["overall", with_interval(comparison.overall, signed=True), "", ""]]


def print_board(board: Board) -> None:
    if len(board.entries) == 1:
        say(f"{marked(board.entries[0])} on {board.suite.name}")
        print_table(detail_rows(board), left=2)
    else:
        say(board.suite.name)
        head, *body = board_rows(board)
        titles = [*head[:2], *(re.sub("[ _]", "\n", title) for title in head[2:])]
        print_table([titles, *([*row[:2], *map(_stacked, row[2:])] for row in body)], left=2)
    for note in board_notes(board):
        say(note)


def _stacked(cell: str) -> str:
    """The interval under its score, so that five tasks fit a terminal."""
    return re.sub(r" \[(.*), (.*)\]( ‡)?", r"\3\n\1–\2", cell).replace(" partial", "\npartial")


def print_table(rows: Rows, *, left: int = 1) -> None:
    """The first `left` columns are text. A wide table is never cut to fit, nor a number folded."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    head, *body = (
        [
            Text("\n".join(map(inert, [cell] if at < left else cell.split("\n"))))
            for at, cell in enumerate(row)
        ]
        for row in rows
    )
    for number, cell in enumerate(head):
        table.add_column(cell, justify="left" if number < left else "right")
    for row in body:
        table.add_row(*row)
    Console(width=10_000).print(table)


def markdown_text(text: object) -> str:
    """Text that Markdown, and GitHub's additions to it, show as typed."""
    escaped = re.sub(r"[\\`*_{}\[\]<>()#!|~&$@]|:(?=\S)|(?<=www)\.", r"\\\g<0>", inert(text))
    return re.sub(r"^[=+-]", r"\\\g<0>", escaped)


def markdown_table(rows: Rows, *, left: int = 1) -> list[str]:
    """Only the first `left` columns, and the head, can hold other people's text."""
    head, *body = rows
    rule = ["---" if number < left else "---:" for number in range(len(head))]
    cells = [[*map(markdown_text, row[:left]), *row[left:]] for row in body]
    return [f"| {' | '.join(row)} |" for row in [list(map(markdown_text, head)), rule, *cells]]


def print_markdown(board: Board) -> None:
    lines = [
        f"### {markdown_text(board.suite.name)}",
        "",
        *markdown_table(board_rows(board), left=2),
    ]
    click.echo("\n".join([*lines, "", *map(markdown_text, board_notes(board)), ""]))


def print_latex(board: Board) -> None:
    head, *body = (
        " & ".join(inert(cell).translate(LATEX) for cell in row) + r" \\"
        for row in board_rows(board)
    )
    columns = "ll" + "r" * (len(board.tasks) + 1)
    lines = [f"% {note}" for note in board_notes(board)]
    lines += [rf"\begin{{tabular}}{{{columns}}}", r"\hline", head, r"\hline", *body, r"\hline"]
    click.echo("\n".join([*lines, r"\end{tabular}"]))
