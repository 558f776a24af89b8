"""Printing in a way that keeps a terminal or an Actions log from obeying other people's text."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from ..core.inert import inert

if TYPE_CHECKING:
    from ..runner.running.workers import Progress

IS_RESTART = "longturn.restart"
"""The key in Click's `Context.meta` that says whether the command has `--restart`."""


def same_command() -> str:
    """Words for the command that resumes this one, to open a sentence."""
    is_restart = click.get_current_context().meta.get(IS_RESTART)
    return "Without --restart, the same command" if is_restart else "The same command"


def say(text: object = "") -> None:
    """Print a line of results to standard output."""
    click.echo(inert(text))


def tell(text: object) -> None:
    """Print a line of progress or advice to standard error."""
    click.echo(inert(text), err=True)


def say_json(value: object, indent: int | None = 2) -> None:
    say_encoded(json.dumps(value, indent=indent, allow_nan=False))


def say_encoded(document: str) -> None:
    """Print a JSON document, with everything but printable ASCII escaped."""
    plain = re.sub("[^\n -~]+", lambda run: json.dumps(run[0])[1:-1], document)
    click.echo(plain.replace("##[", "#\\u0023["))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Show a bar with the time left. A log instead gets a line for each tenth of the work."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeRemainingColumn
    from rich.progress import Progress as Bar

    console, left = Console(stderr=True), TimeRemainingColumn()
    columns = (
        TextColumn(inert(label), markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        left,
        "left",
    )
    bar = Bar(*columns, console=console, speed_estimate_period=3600, transient=True)
    tenths: set[int] = set()

    def update(done: int, total: int) -> None:
        task = bar.task_ids[0] if bar.tasks else bar.add_task("", total=total, completed=done)
        bar.update(task, completed=done)
        tenth = 10 * done // max(total, 1)
        if not console.is_terminal and tenth not in tenths and (bar.tasks[0].elapsed or 0) > 5:
            tenths.add(tenth)
            tell(f"{label}: {done:,}/{total:,}, {left.render(bar.tasks[0])} left")

    if console.is_terminal:
        bar.start()
    try:
        yield update
    finally:
        if console.is_terminal:
            bar.stop()
