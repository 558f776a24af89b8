"""What `bench score --pool` prints."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, astuple
from itertools import combinations
from pathlib import Path

import click

from ..core.errors import BenchError
from ..core.spreadsheet import csv_text
from ..runner.running.record import read_record
from ..scoring.figures import number, with_interval
from ..scoring.pooling import Pooled, PooledScore, pool
from ..scoring.tables import Table, markdown_table
from ..validator.layout import METADATA
from ..validator.metadata import read_metadata
from ..validator.problems import Findings
from .tables import print_table
from .terminal import say, say_json

NOTE = (
    "Each question earns its mean over the runs, and the 95% interval is from resampling episodes. "
    "The spread is the standard deviation of the runs' own scores."
)
SAYS_WHAT_RAN = ("model", "method", "settings")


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
        click.echo("\n".join([*markdown_table(_table(pooled), left=2), "", NOTE]))
    else:
        say(f"{len(paths)} runs on {pooled.suite}")
        print_table(_table(pooled), left=2)
        say(NOTE)


def _differences(first: Path, second: Path) -> list[str]:
    """What two runs say that they differ in. Another harness's file says nothing of itself."""
    if first.is_dir() and second.is_dir():
        files = (first / METADATA, second / METADATA)
        ours, theirs = (read_metadata(file, Findings(file)).fields for file in files)
        return [
            f"they differ in {key}" for key in SAYS_WHAT_RAN if ours.get(key) != theirs.get(key)
        ]
    earlier, later = read_record(first), read_record(second)
    return earlier.system_differences(later) if earlier and later else []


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
