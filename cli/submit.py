"""`bench submit`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from ..runner.submit import submit
from ..suites.board_file import read_board_file
from ..suites.suite import SUBMISSIONS, find_suite
from . import options
from .output import print_problems, say, tell


def _revisions(_: click.Context, __: click.Parameter, pairs: list[str]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write NAME=VERSION.")
    return {name: version for name, _, version in (pair.partition("=") for pair in pairs)}


FIELDS = (
    click.option("--model", help="The model's name on the board. Default: what the run recorded."),
    click.option(
        "--method", help="The method's name on the board. Default: what the run recorded."
    ),
    click.option("--force", is_flag=True, help="Replace a submission of the same name."),
    click.option("--date", help="YYYY-MM-DD. Default: today."),
    click.option("--family", help="The name that a method's runs at all budgets share."),
    click.option("--organization", help="The authors' organization."),
    click.option("--url", help="A paper or a repository."),
    click.option("--description", help="A paragraph for the row's page."),
    click.option("--reader", help="The model that writes the answers, or none."),
    click.option("--prompt", help="A name for the reader's prompt, which no other prompt has."),
    click.option("--judge", help="The judge of any verdicts that the lines hold."),
    click.option("--context-tokens", type=int, help="The most context that the reader is given."),
    click.option("--context-window", type=int, help="The model's context window, in tokens."),
    click.option("--budget", type=float, help="The share of the context attended or retrieved."),
    click.option(
        "--query-aware/--no-query-aware",
        default=None,
        help="Whether the question decides what is kept of the context.",
    ),
    click.option(
        "--revision",
        "revisions",
        multiple=True,
        metavar="NAME=VERSION",
        callback=_revisions,
        help="The version of a model, a library or a data file. Repeatable.",
    ),
    click.option("--command", help="How the predictions were made. Default: the run's command."),
)


def fields(command: Callable[..., Any]) -> Callable[..., Any]:
    """The flags for `submission.yaml`, which `bench run --submit` takes too."""
    for option in reversed(FIELDS):
        command = option(command)
    return command


@click.command(
    epilog=options.example(
        'bench submit preds.jsonl --name my-bm25 --model none --method bm25 --author "Your Name"'
    )
)
@click.argument("files", nargs=-1, required=True, type=options.FILE)
@click.option("--name", required=True, help="The name on the board, and of the folder.")
@click.option("--author", "authors", multiple=True, required=True, help="Repeatable.")
@options.own_suite
@options.into
@click.option(
    "--allow-changes", is_flag=True, help="Join parts that were made differently, and say so."
)
@fields
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    callback=options.read_settings,
    help="Publish this option, which may be one that the run withheld. Repeatable.",
)
def submit_command(files: list[Path], **given: Any) -> None:
    """Make a submission's folder from prediction files."""
    choices = {key: given.pop(key) for key in ("into", "suite", "force", "allow_changes")}
    write_submission(files, given | {"authors": list(given["authors"])}, **choices)


def write_submission(
    files: Sequence[Path],
    fields: dict[str, Any],
    into: Path,
    suite: str | None,
    force: bool,
    allow_changes: bool = False,
) -> None:

    report = submit(files, fields, into=into, suite=suite, force=force, allow_changes=allow_changes)
    print_problems(report.problems, tell)
    say(report.path)
    shown = read_board_file([into]).suites
    if report.suite and not find_suite(report.suite.name, [into, SUBMISSIONS]):
        tell(f"The board first needs suite.toml and its data files in {report.path.parent}.")
        tell("Add them in a pull request of their own.")
    elif report.suite and report.suite.name not in (shown or [report.suite.name]):
        tell(f"This board takes rows only for {', '.join(shown or ())}, so its check refuses this.")
        return
    tell("Next: commit that folder alone, and open a pull request.")
