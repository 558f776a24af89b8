"""`bench run`."""

from __future__ import annotations

import re
import signal
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..validator.notes import NOTES
from . import options
from .submit import fields, write_submission
from .sweep import Member
from .tables import print_table
from .terminal import counted, progress_bar, say, tell

if TYPE_CHECKING:
    from ..runner.running.forecast import Forecast
    from ..runner.running.loop import Run
    from ..runner.running.tally import Tally

OTHER_NOTES = {
    "unreadable verdict": "Unreadable or cut verdicts, which --force asks again, and are no pass",
    "uncited": "Facts that were dropped because they cite no line that exists",
}
GIVE_UP = " If they always fail, add --give-up: they are then stored empty, and noted as failed."


def _shard(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not match or int(match[1]) >= int(match[2]):
        raise click.BadParameter("write I/N, with I from 0 to N-1, such as 0/4.")
    return int(match[1]), int(match[2])


@click.command(
    epilog=options.example(
        "bench run --suite demo --system bm25 --set window=1000 -o preds.jsonl",
        "bench run --suite demo --system chat -o chat.jsonl --workers 8 \\",
        "    --set base_url=http://127.0.0.1:8000/v1 --set model=MODEL",
    )
)
@options.suite
@click.option(
    "--system",
    required=True,
    help="shortcut, floor, bm25, text-ivf, kv-ivf, kvpress, chat, scm, mem0, or module:Class.",
)
@click.option("-o", "--output", type=options.FILE, required=True, help="The prediction file.")
@options.tasks
@click.option("--limit", type=click.IntRange(1), help="Only each task's first N episodes.")
@click.option("--shard", metavar="I/N", callback=_shard, help="Only rows whose number mod N is I.")
@options.workers
@options.settings
@click.option("--sweep", metavar="KEY=A,B,C", help="A run, with its own file, for each value.")
@click.option("--dry-run", is_flag=True, help="Print what it would send, and send nothing.")
@click.option("--give-up", is_flag=True, help="Store a question that fails as an empty answer.")
@click.option(
    "--submit",
    "name",
    metavar="NAME",
    help="When it is done, submit it under this name. The flags below go with this one.",
)
@click.option("--author", "authors", multiple=True, help="Repeatable.")
@options.into
@fields
def run(
    suite: str,
    system: str,
    output: Path,
    workers: int,
    sweep: str | None,
    dry_run: bool,
    give_up: bool,
    into: Path,
    force: bool,
    **given: Any,
) -> None:
    """Run a system on a suite. The same command resumes an unfinished run."""
    from ..baselines import find_system
    from ..runner.running.loop import opened_run
    from ..runner.submitting.submission import check_submittable, is_submitted

    settings = given.pop("settings")
    choices = {key: given.pop(key) for key in ("tasks", "limit", "shard")}
    is_part, given["authors"] = choices["limit"] or choices["shard"], list(given["authors"])
    if given["name"] and (is_part or not given["authors"]):
        raise click.UsageError(
            "--submit needs --author, and goes with neither --limit nor --shard."
        )
    if given["model"] and not given["name"]:
        raise click.UsageError("--model goes with --submit. To choose a model: --set model=NAME.")
    members, maker = Member(output, settings, given).family(sweep), find_system(system)

    @contextmanager
    def checked(member: Member) -> Iterator[tuple[Run, bool]]:
        """The member's run, and whether its submission may replace one."""
        with opened_run(
            suite, maker, member.output, name=system, settings=member.settings, **choices
        ) as opened:
            name = member.fields["name"]
            replaces = name and (
                force or is_submitted(member.output, into / opened.suite.name / name)
            )
            if name:
                check_submittable(member.fields, opened.record, opened.suite, into, replaces)
            yield opened, replaces

    for member in members[1:]:  # So that no value is found to be wrong hours from now.
        with checked(member):
            pass
    failed = False
    for member in members:
        with _ending_on_sigterm(), checked(member) as (opened, replaces):
            if dry_run:
                say(member.output)
                _print_forecast(opened.forecast())
                continue
            with progress_bar(system) as progress:
                tally = opened.play(workers, progress, give_up=give_up)
        report(tally, "answer", member.output, GIVE_UP)
        failed |= bool(tally.failures)
        if given["name"] and not tally.failures:
            write_submission([member.output], member.fields, into, suite, replaces)
    if failed:
        raise SystemExit(1)
    if not given["name"] and not dry_run:
        flags = ["--partial"] if is_part else []
        tell(options.score_next((member.output for member in members), suite, *flags))


def _print_forecast(tasks: dict[str, Forecast]) -> None:
    rows = {name: astuple(each) for name, each in tasks.items()}
    totals = (sum, sum, sum, max, sum)
    rows["(all)"] = tuple(
        f(c) for f, c in zip(totals, zip(*rows.values(), strict=True), strict=True)
    )
    head = [
        "task",
        "questions",
        "tokens\nread",
        "tokens\nsent",
        "longest\nprompt",
        "most tokens\nback",
    ]
    print_table([head, *([name, *(f"{n:,}" for n in row)] for name, row in rows.items())])
    say("A token is taken as four characters. Stored answers are left out, and so are any")
    say("calls that a system makes while it reads. Nothing was sent.")


@contextmanager
def _ending_on_sigterm() -> Iterator[None]:
    """A scheduler ends a job with this signal, and the system must still be closed."""
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def report(tally: Tally, noun: str, path: Path, way_out: str = "") -> None:
    """Say what was stored and what failed."""
    earlier = f" ({tally.resumed:,} from before)" if tally.resumed else ""
    say(f"{path}: {tally.resumed + tally.done:,} of {counted(tally.total, noun)}{earlier}.")
    for note, count in tally.notes.items():
        label = f"Replies that {NOTES[note]}" if note in NOTES else OTHER_NOTES.get(note, note)
        tell(f"{label}: {count:,}.")
    if not tally.failures:
        return
    by_cause: dict[str, list[str]] = defaultdict(list)
    for id, cause in sorted(tally.failures.items()):
        by_cause[cause].append(id)
    for cause, ids in by_cause.items():
        tell(f"failed: {', '.join(ids)}")
        tell(f"  {cause}")
    early = f" Stopped early, with {tally.untried:,} not tried." if tally.untried else ""
    tell(f"{len(tally.failures):,} failed, and none of them was stored.{early}")
    tell(f"The same command tries them again.{way_out}")
