"""`bench data`."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import Any

import click

from ..baselines.chat import Chat
from ..core.errors import BenchError
from ..runner.batches import requests_of, write_batches
from ..runner.endpoint.client import Endpoint
from ..runner.export import answered_in, exported, keyed_answers
from ..runner.lines import is_incomplete
from ..runner.loading import build
from ..runner.make_dialong import make_suite
from ..suites.board_file import board_suites
from ..suites.cache import answer_key, is_prepared, prepare
from ..suites.drawing import drawn_suite_file
from ..suites.suite import load_suite
from ..suites.task import Task
from . import options
from .output import print_table, progress_bar, report, say, say_json, tell


@click.group(
    epilog=options.example("bench data list", "bench data export --suite demo --task niah")
)
def data_command() -> None:
    """List, prepare, export and draw suites, and make new dialogues."""


@data_command.command("list", epilog=options.example("bench data list --suite demo"))
@options.once("--suite", help="A suite's name or file. Default: the board's suites.")
@options.tasks
def list_tasks(suite: str | None, tasks: list[str]) -> None:
    """List the tasks of a suite, and say which are prepared. Nothing is downloaded."""
    found = [load_suite(name) for name in ([suite] if suite else board_suites())]
    if tasks and not suite:
        raise click.UsageError("--task goes with --suite.")
    _print_tasks([task for each in found for task in each.select(tasks)])


@data_command.command(epilog=options.example("bench data show --suite dialong"))
@options.suite
@options.tasks
def show(suite: str, tasks: list[str]) -> None:
    """Print a suite's file, whole, to start your own from."""
    found = load_suite(suite)
    found.select(tasks)
    for line in found.path.read_text(encoding="utf-8-sig").expandtabs().splitlines():
        say(line)


@data_command.command("prepare", epilog=options.example("bench data prepare --suite demo"))
@options.suite
@options.tasks
@options.sources
@click.option("--refresh", is_flag=True, help="Load the data again, even if it is cached.")
def prepare_tasks(suite: str, tasks: list[str], sources: Path | None, refresh: bool) -> None:
    """Put a suite's tasks in the cache now. Other commands do so on first use."""
    chosen = load_suite(suite).select(tasks)
    faults: list[str] = []
    for task in chosen:
        tell(f"Preparing {task.id}")
        try:
            prepare(task, sources, refresh=refresh)
        except BenchError as error:  # The other tasks stay usable.
            faults.append(str(error))
    if faults:
        raise BenchError("\n".join(dict.fromkeys(faults)))
    _print_tasks(chosen)


@data_command.command(epilog=options.example("bench data export --suite demo > episodes.jsonl"))
@options.suite
@options.tasks
@click.option("--with-answers", is_flag=True, help="Include the references.")
@click.option(
    "--answers",
    type=options.PATH,
    help="Print this run's answers under the data's own ids. In a batch, ask only for the rest.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["episodes", "batch"]),
    default="episodes",
    help="batch: the requests that chat would send, with its options in --set.",
)
@options.settings
@click.option(
    "-o", "--output", type=options.FOLDER, help="Split a batch into files in this folder."
)
@click.option(
    "--batch-tokens",
    type=click.IntRange(1),
    help="The most tokens of prompts in one file, for an account that may queue only so many.",
)
def export(
    suite: str,
    tasks: list[str],
    with_answers: bool,
    answers: Path | None,
    form: str,
    settings: dict[str, Any],
    output: Path | None,
    batch_tokens: int | None,
) -> None:
    """Print the episodes and their prompts as JSON Lines."""
    if form != "batch" and (settings or output):
        raise click.UsageError("--set and -o go with --format batch.")
    if batch_tokens and not output:
        raise click.UsageError("--batch-tokens goes with -o.")
    chosen = (found := load_suite(suite)).select(tasks)
    for task in chosen:  # Prepare them all first, so that a failure prints no partial output.
        prepare(task)
    if form == "batch":
        address = os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1")
        chat = build(Chat, {"base_url": address} | settings, "chat")
        answered = answered_in(answers, found, chosen) if answers else []
        done = {each.id for _, each in answered if not is_incomplete(each.written)}
        if again := len(answered) - len(done):
            tell(f"Replies that were cut or given up, and are asked for again: {again:,}.")
            tell("For a cut reply to get further, raise --set max_tokens.")
        lines = (request for task in chosen for request in requests_of(task, chat, done))
    elif answers:
        lines = keyed_answers(answers, found, chosen)
        if len(lines) < (asked := sum(len(answer_key(task).questions) for task in chosen)):
            tell(f"{answers} answers only {len(lines):,} of {asked:,} questions.")
    else:
        lines = (
            episode for task in chosen for episode in exported(task, with_answers=with_answers)
        )
    for each in write_batches(lines, output, batch_tokens) if output else lines:
        say(each) if output else say_json(each, indent=None)


@data_command.command(
    epilog=options.example("bench data draw errands --seed SECRET --name round-2 > suite.toml")
)
@click.argument("suite")
@click.option("--seed", required=True, help="Any text. Whoever knows it can make the references.")
@click.option("--name", required=True, help="The new suite's name.")
@options.sources
def draw(suite: str, seed: str, name: str, sources: Path | None) -> None:
    """Print the file of a suite like SUITE, from a new seed."""

    for line in drawn_suite_file(load_suite(suite), seed, name, sources).splitlines():
        say(line)
    tell(f"Give this file to --suite. To open a board, save it as submissions/{name}/suite.toml.")


@data_command.command(
    epilog=options.example(
        "bench data make-dialong msc/ --out fresh \\",
        "    --set base_url=http://127.0.0.1:8000/v1 --set model=MODEL",
    )
)
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option("--out", type=options.FOLDER, required=True, help="The new suite's folder.")
@options.settings
@options.workers
@click.option("--public", is_flag=True, help="Let a site show the facts and their labels.")
def make_dialong(source: Path, out: Path, settings: dict[str, Any], **choices: Any) -> None:
    """Have a model make a suite like DiaLong from your chats.

    They may be Multi-Session Chat files, or in the form that docs/formats.md gives for dialong.
    """

    endpoint = build(Endpoint, settings, "make-dialong")
    with progress_bar("sessions") as progress:
        tally = make_suite(source, out, endpoint, progress=progress, **choices)
    report(tally, "session", out)
    if tally.failures:
        raise SystemExit(1)
    tell(f"The facts are model-labelled: check them in {out / 'review.csv'}.")
    suite = shlex.quote(str(out / "suite.toml"))
    tell(f"Next: bench run --suite {suite} --system bm25 -o fresh.jsonl")


def _print_tasks(tasks: list[Task]) -> None:
    rows = [["task", "type", "episodes", "questions", "window", "fingerprint"]]
    for task in tasks:
        key = answer_key(task) if is_prepared(task) else None
        sizes = [f"{len(key.episodes):,}", f"{len(key.questions):,}"] if key else ["–", "–"]
        fingerprint = key.fingerprint if key else "not prepared"
        rows.append([task.id, task.type, *sizes, f"{task.window_tokens:,}", fingerprint])
    print_table(rows, left=2)
