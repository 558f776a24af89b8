"""`bench score`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import asdict, astuple
from itertools import combinations
from pathlib import Path
from typing import Any

import click
import msgspec

from ..core.errors import BenchError
from ..core.escaping import csv_text
from ..runner.reruns import departures
from ..runner.runs.changes import system_changes
from ..runner.runs.record_file import read_record
from ..scoring.board import Board, boards_of
from ..scoring.entries import assess
from ..scoring.pooling import Pooled, PooledScore, pool
from ..scoring.report import export
from ..scoring.report.latex import NEEDS_AN_ENGINE, as_latex
from ..scoring.report.numbers import NONE, count, number, with_interval
from ..scoring.report.tables import (
    Table,
    as_markdown,
    board_notes,
    board_rows,
    category_tables,
    markdown_table,
    marked,
    part_title,
    table_names,
)
from ..scoring.results import Entry, TaskScore
from ..scoring.tasks import WINDOW_SIDES
from ..validator.layout import METADATA, expand
from ..validator.metadata import read_metadata
from ..validator.problems import Findings
from . import options
from .output import print_problems, print_table, say, say_encoded, say_json, tell
from .stated import with_record

POOLING_NOTE = (
    "Each question earns its mean over the runs, and the 95% interval is from resampling episodes. "
    "The spread is the standard deviation of the runs' own scores."
)
DOCUMENTS = {"markdown": as_markdown, "latex": as_latex}
SAYS_WHAT_RAN = ("model", "method", "settings")


@click.command(
    epilog=options.example(
        "bench score preds.jsonl",
        "bench score submissions --format markdown",
        "bench score --pool run-1.jsonl run-2.jsonl run-3.jsonl",
    )
)
@click.argument("paths", nargs=-1, required=True, type=options.PATH)
@options.own_suite
@options.partial
@click.option(
    "--pool", "pooled", is_flag=True, help="Give one score for repeated runs of a system."
)
@options.output_format("json", "csv", "markdown", "latex")
@click.option(
    "--table",
    metavar="NAME",
    help="In Markdown or LaTeX, only this table: scores, costs, or a task for its categories.",
)
def score_command(
    paths: list[Path], suite: str | None, partial: bool, pooled: bool, form: str, table: str | None
) -> None:
    """Score and rank prediction files or submissions."""
    if table and (pooled or form not in DOCUMENTS):
        raise click.UsageError("--table goes with --format markdown or latex, and not with --pool.")
    if pooled:
        print_pooled(expand(paths), suite, partial, form)
        return

    entries = assess(expand(paths), suite, partial=partial)
    invalid = [entry for entry in entries if entry.errors]
    boards = boards_of([entry for entry in entries if not entry.errors])
    for entry in [*(entry for board in boards for entry in board.entries), *invalid]:
        print_problems(entry.problems, tell)
    if form == "json":
        say_encoded(msgspec.json.format(export.as_json(boards), indent=0).decode())
    elif form == "csv":
        click.echo(export.as_csv(boards), nl=False)
    else:
        for board in boards:
            if form == "text":
                print_board(board)
            elif table and table not in (names := table_names(board)):
                raise BenchError(
                    f"{board.suite.name} has no table {table!r}. It has: {', '.join(names)}."
                )
            else:
                click.echo(document := DOCUMENTS[form](board, table))
                if NEEDS_AN_ENGINE in document:
                    tell(f"{NEEDS_AN_ENGINE}.")
    if invalid:
        raise SystemExit(1)


def print_board(board: Board) -> None:
    if len(board.entries) == 1:
        [entry] = board.entries
        is_named_for_its_suite = entry.name == board.suite.name
        say(f"{entry.path if is_named_for_its_suite else marked(entry)} on {board.suite.name}")
        print_table(_details(entry), left=2)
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
    head, *body = board_rows(part)
    titles = [*head[:2], *(re.sub("[ _]", "\n", title) for title in head[2:])]
    print_table([titles, *([*row[:2], *map(_stacked, row[2:])] for row in body)], left=2)


def _details(entry: Entry) -> Table:
    """A row for each metric of each task. The headline's comes first, and has the gap and reach."""
    rows = [["task", "metric", "score", "in window", "out of window", "retention gap", "reach"]]
    for name, task in entry.tasks.items():
        label = f"{name} (partial)" if task.partial else name
        gap = with_interval(task.retention_gap, signed=True)
        rows.append([label, *_metric_cells(task, task.headline), gap, _reach(task)])
        _, *others = with_record(entry).metrics_in(name)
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


def print_pooled(paths: Sequence[Path], suite: str | None, partial: bool, form: str) -> None:
    if form == "latex":
        raise click.UsageError("--pool gives text, json, csv or markdown.")
    pooled = pool(paths, suite, partial=partial)
    for first, second in combinations(paths, 2):
        if differences := _differences(first, second):
            raise BenchError(
                f"{first} and {second} are not runs of one system: {'; '.join(differences)}. "
                "`bench compare` gives the difference between two systems."
            )
    if form == "json":
        say_json(asdict(pooled))
    elif form == "csv":
        head = ["task", "metric", "score", "low", "high", "spread", *pooled.paths]
        rows = [[*names, *astuple(s.score), s.spread, *s.runs] for names, s in _scores(pooled)]
        click.echo(csv_text([head, *rows]), nl=False)
    elif form == "markdown":
        click.echo("\n".join([*markdown_table(_table(pooled), left=2), "", POOLING_NOTE]))
    else:
        say(f"{len(paths)} runs on {pooled.suite}")
        print_table(_table(pooled), left=2)
        say(POOLING_NOTE)


def _differences(first: Path, second: Path) -> list[str]:
    """What two runs say that they differ in. Another harness's file says nothing of itself."""
    if first.is_dir() and second.is_dir():
        ours, theirs = map(_claim_of, (first, second))
        return [f"they differ in {k}" for k in SAYS_WHAT_RAN if ours.get(k) != theirs.get(k)]
    if first.is_dir() or second.is_dir():
        file, folder = sorted((first, second), key=Path.is_dir)
        record = read_record(file)
        return departures(_claim_of(folder), record, "the file") if record else []
    earlier, later = read_record(first), read_record(second)
    return system_changes(earlier, later) if earlier and later else []


def _claim_of(folder: Path) -> dict[str, Any]:
    return read_metadata(folder / METADATA, Findings(folder)).fields


def _scores(pooled: Pooled) -> list[tuple[tuple[str, str], PooledScore]]:
    scores = [
        ((task, metric), score)
        for task, metrics in pooled.tasks.items()
        for metric, score in metrics.items()
    ]
    return [*scores, (("overall", ""), pooled.overall)] if pooled.overall else scores


def _table(pooled: Pooled) -> Table:
    return [["task", "metric", "score", "spread", "each run"]] + [
        [*names, with_interval(each.score), number(each.spread), ", ".join(map(number, each.runs))]
        for names, each in _scores(pooled)
    ]
