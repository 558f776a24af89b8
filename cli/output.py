"""What the commands print: lines, tables, problems and progress.

Other people's text is escaped, so that neither a terminal nor an Actions log obeys it.
"""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..core.escaping import printable
from ..core.secrets import without_secrets
from ..validator.predictions import NOTES
from ..validator.problems import Problem

if TYPE_CHECKING:
    from ..runner.runs.workers import Progress, Tally

IS_RESTART = "longturn.restart"
"""The key in Click's `Context.meta` that says whether the command has `--restart`."""


ANNOTATIONS = 10
"""GitHub shows this many errors, and as many warnings, for one step."""
OTHER_NOTES = {
    "empty": "Answers that are empty",
    "unreadable verdict": "Unreadable or cut verdicts (--force asks again), which count as no pass",
    "uncited": "Facts that were dropped because they cite no line that exists",
}
CAUSES_SHOWN = 10
IDS_SHOWN = 5


def same_command() -> str:
    """Words for the command that resumes this one, to open a sentence."""
    is_restart = click.get_current_context().meta.get(IS_RESTART)
    return "Without --restart, the same command" if is_restart else "The same command"


def say(text: object = "") -> None:
    """Print a line of results to standard output."""
    click.echo(printable(text))


def tell(text: object) -> None:
    """Print a line of progress or advice to standard error."""
    click.echo(printable(text), err=True)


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
        TextColumn(printable(label), markup=False),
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


def print_table(rows: Sequence[Sequence[str]], *, left: int = 1) -> None:
    """The first `left` columns are aligned left. A wide table is neither cut nor wrapped."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    head, *body = (
        [
            Text("\n".join(map(printable, [cell] if at < left else cell.split("\n"))))
            for at, cell in enumerate(row)
        ]
        for row in rows
    )
    for number, cell in enumerate(head):
        table.add_column(cell, justify="left" if number < left else "right")
    for row in body:
        table.add_row(*row)
    Console(width=10_000).print(table)


def as_line(problem: Problem) -> str:
    place = f"{problem.file}:{problem.line}" if problem.line else problem.file
    return f"{place}: {problem.severity} [{problem.code}] {problem.message}"


def print_problems(problems: Iterable[Problem], write: Callable[[str], None] = say) -> None:
    for problem in problems:
        write(as_line(problem))


def annotate(problems: Iterable[Problem]) -> None:
    """Write as many annotations as GitHub shows. The other problems go to the log as text."""
    shown: Counter[str] = Counter()
    for problem in problems:
        shown[problem.severity] += 1
        if shown[problem.severity] > ANNOTATIONS:
            say(as_line(problem))
            continue
        line = f",line={problem.line}" if problem.line else ""
        properties = f"file={_property(problem.file)}{line},title={problem.code}"
        click.echo(f"::{problem.severity} {properties}::{_data(problem.message)}")


def _data(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def report(tally: Tally, noun: str, path: Path, way_out: str = "", again: str = "") -> None:
    """Say what was stored and what failed."""
    earlier = f" ({tally.resumed:,} from before)" if tally.resumed else ""
    say(f"{path}: {tally.resumed + tally.done:,} of {counted(tally.total, noun)}{earlier}.")
    for note, count in tally.notes.items():
        label = f"Replies that {NOTES[note]}" if note in NOTES else OTHER_NOTES.get(note, note)
        tell(f"{label}: {count:,}.")
    if not tally.failures:
        return
    _print_causes(tally.failures)
    early = f" Stopped early, with {tally.untried:,} not tried." if tally.untried else ""
    tell(f"{len(tally.failures):,} failed, and none of them was stored.{early}")
    tell(again or f"{same_command()} tries them again.{way_out}")


def _print_causes(failures: dict[str, str]) -> None:
    """Print the commonest causes, each followed by the first ids that it failed."""
    by_cause: dict[str, list[str]] = defaultdict(list)
    for id, cause in failures.items():
        by_cause[cause].append(id)
    commonest = sorted(by_cause.items(), key=lambda pair: -len(pair[1]))
    for cause, ids in commonest[:CAUSES_SHOWN]:
        more = f" and {len(ids) - IDS_SHOWN:,} more" if len(ids) > IDS_SHOWN else ""
        tell(f"failed: {without_secrets(cause)}")
        tell(f"  {', '.join(ids[:IDS_SHOWN])}{more}")
    if rest := commonest[CAUSES_SHOWN:]:
        tell(f"Not shown: {counted(len(rest), 'other cause')}.")
