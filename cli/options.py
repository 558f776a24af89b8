"""Options that several commands take."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from ..suites.suite import find_suite

PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


def read_settings(
    _context: click.Context, _option: click.Parameter, pairs: list[str]
) -> dict[str, Any]:
    from ..runner.options import parse_settings

    return parse_settings(pairs)


def once(*flags: str, **choices: Any) -> Callable[..., Any]:
    """An option that people may expect to repeat. Click would keep only its last value."""

    def only_value(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> str | None:
        if len(set(values)) > 1:
            raise click.BadParameter("this command takes only one. Run it again for each.")
        return values[0] if values else None

    return click.option(*flags, multiple=True, callback=only_value, **choices)


suite = once("--suite", required=True, help="A suite's name, or the path of its file.")
own_suite = once("--suite", help="A suite's name or file. Default: inferred from the ids.")
tasks = click.option("--task", "tasks", multiple=True, help="Only this task. Repeatable.")
partial = click.option("--partial", is_flag=True, help="Treat missing ids as a warning.")
settings = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    callback=read_settings,
    help="Set an option. Numbers, true and false are parsed, as in TOML. Repeatable.",
)
sources = click.option(
    "--sources",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Read the upstream files from this folder, and download nothing.",
)
workers = click.option(
    "--workers", type=click.IntRange(1, 1024), default=1, help="How many jobs run side by side."
)
into = click.option(
    "--into",
    type=FOLDER,
    default="submissions",
    show_default=True,
    help="The folder of submissions.",
)


def _cap(context: click.Context, _option: click.Parameter, dollars: float | None) -> None:
    from ..runner.endpoint.prices import capped

    if dollars is not None and not dollars > 0:
        raise click.BadParameter("give a number of dollars above 0.")
    context.with_resource(capped(dollars))


max_usd = click.option(
    "--max-usd",
    type=float,
    callback=_cap,
    expose_value=False,
    help="Stop once this command has spent so many dollars. Nothing is lost.",
)


def output_format(*formats: str) -> Callable[..., Any]:
    choice = click.Choice(["text", *formats])
    return click.option("--format", "form", type=choice, default="text", help="Default: text.")


def example(*commands: str) -> str:
    """Lay example commands out as the last part of a command's help."""
    return "\b\nExample:\n" + "\n".join(f"  {command}" for command in commands)


def score_next(files: Iterable[Path], suite: str, *flags: str, command: str = "score") -> str:
    """Suggest the next command. A suite that was given by its path must be given again."""
    again = [] if find_suite(suite) else ["--suite", suite]
    return f"Next: bench {command} {shlex.join([*map(str, files), *again, *flags])}"
