"""`bench run`."""

from __future__ import annotations

import re
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from ..baselines import find_system
from ..core.errors import BenchError
from ..core.systems import SYSTEMS
from ..runner.endpoint.prices import Cap
from ..runner.runs.loop import Run, answer_all, opened_run
from ..runner.runs.plan import Forecast
from ..runner.submit import check_submittable, is_submitted
from ..scoring.report.numbers import dollars
from . import options
from .output import IS_RESTART, print_table, progress_bar, report, say, tell
from .submit import fields, write_submission
from .sweeps import Member, reading_alike, shared_sweep

GIVE_UP = " If they always fail, add --give-up: they are then stored empty, and noted as failed."


def _shard(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not match or int(match[1]) >= int(match[2]):
        raise click.BadParameter("write I/N, with I from 0 to N-1, such as 0/4.")
    return int(match[1]), int(match[2])


class _RunCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """The options from `--submit` on stand under a heading of their own."""
        first = [option.name for option in self.params].index("name")
        submitting = self.params[first:]
        running = [option for option in self.get_params(ctx) if option not in submitting]
        for title, section in (("Options", running), ("To submit the finished run", submitting)):
            with formatter.section(title):
                formatter.write_dl([row for each in section if (row := each.get_help_record(ctx))])


@click.command(
    cls=_RunCommand,
    epilog=options.example(
        "bench run --suite demo --system bm25 --set window=1000 -o preds.jsonl",
        "bench run --suite demo --system chat -o chat.jsonl --workers 8 \\",
        "    --set base_url=http://127.0.0.1:8000/v1 --set model=MODEL",
    ),
)
@options.suite
@options.once("--system", required=True, help=f"{', '.join(SYSTEMS)}, or module:Class.")
@click.option("-o", "--output", type=options.FILE, required=True, help="The prediction file.")
@options.tasks
@click.option("--limit", type=click.IntRange(1), help="Only each task's first N episodes.")
@click.option("--shard", metavar="I/N", callback=_shard, help="Run shard I of N, counted from 0.")
@options.workers
@options.settings
@click.option(
    "--sweep",
    "sweeps",
    multiple=True,
    metavar="KEY=A,B,C",
    help="Make a run, with its own file, for each value. Repeat it for each combination.",
)
@click.option("--dry-run", is_flag=True, help="Estimate what the run would send, and stop.")
@options.max_usd
@click.option(
    "--give-up",
    is_flag=True,
    help="Store a failed question as an empty answer, except in an outage.",
)
@click.option("--restart", is_flag=True, help="Begin again, and keep the old file aside.")
@click.option(
    "--allow-changes",
    is_flag=True,
    help="Resume although the system or its options changed. The submission says so.",
)
@click.option(
    "--submit",
    "name",
    metavar="NAME",
    help="Submit it under this name.",
)
@click.option("--author", "authors", multiple=True, help="Needed with --submit. Repeatable.")
@options.into
@fields
def run_command(
    suite: str,
    system: str,
    output: Path,
    workers: int,
    sweeps: list[str],
    dry_run: bool,
    give_up: bool,
    into: Path,
    force: bool,
    **given: Any,
) -> None:
    """Run a system on a suite. The same command resumes an unfinished run."""

    settings = given.pop("settings")
    choices = {
        key: given.pop(key) for key in ("tasks", "limit", "shard", "restart", "allow_changes")
    }
    click.get_current_context().meta[IS_RESTART] = choices["restart"]
    is_part, given["authors"] = choices["limit"] or choices["shard"], list(given["authors"])
    if given["name"] and is_part:
        raise click.UsageError("--submit takes a whole run, so leave out --limit and --shard.")
    if given["name"] and not given["authors"]:
        raise click.UsageError("--submit needs --author.")
    if given["model"] and not given["name"]:
        raise click.UsageError("--model goes with --submit. To choose a model: --set model=NAME.")
    factory = find_system(system)
    members = Member(output, settings, given).family(sweeps, factory)

    @contextmanager
    def checked(member: Member, group: list[Member]) -> Iterator[tuple[Run, bool]]:
        """Open the member's run, and say whether its submission may replace an existing one."""
        run = {"name": system, "settings": member.settings, "sweep": shared_sweep(group)}
        with opened_run(suite, factory, member.output, **run, **choices) as opened:
            if Cap.current and not Cap.current.models:
                raise BenchError(
                    f"--max-usd counts only calls through Longturn's Endpoint, and {system} has "
                    "none. So nothing would hold it to the cap."
                )
            name = member.fields["name"]
            replaces = force
            if name:
                folder = into / opened.suite.name / name
                replaces |= not opened.aside and is_submitted(member.output, folder)
                check_submittable(member.fields, opened.record, opened.suite, into, replaces)
            yield opened, replaces

    groups = reading_alike(members, factory)
    for group in groups[1:]:  # A wrong value must be found now, not hours into the sweep.
        for member in group:
            with checked(member, group):
                pass
    failed = False
    for group in groups:
        with _ending_on_sigterm(), ExitStack() as stack:
            runs, replaces = zip(
                *(stack.enter_context(checked(m, group)) for m in group), strict=True
            )
            for member, opened in zip(group, runs, strict=True):
                if dry_run:
                    say(member.output)
                    print_forecast(opened.forecast())
                elif opened.aside:
                    tell(f"Beginning again. The earlier answers are kept in {opened.aside}.")
            if dry_run:
                continue
            with progress_bar(system) as progress:
                tallies = answer_all(runs, workers, progress, give_up=give_up)
        for member, tally, may_replace in zip(group, tallies, replaces, strict=True):
            can_give_up = not give_up and tally.failures.keys() - tally.outages
            report(tally, "answer", member.output, GIVE_UP if can_give_up else "")
            failed |= bool(tally.failures)
            if given["name"] and not tally.failures:
                write_submission([member.output], member.fields, into, suite, may_replace)
    if failed:
        raise SystemExit(1)
    if not given["name"] and not dry_run:
        flags = ["--partial"] if is_part else []
        outputs, command = [each.output for each in members], "compare" if members[1:] else "score"
        tell(options.score_next(outputs, suite, *flags, command=command))


@contextmanager
def _ending_on_sigterm() -> Iterator[None]:
    """A scheduler ends a job with SIGTERM, and the system must still be closed."""
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def print_forecast(tasks: dict[str, Forecast]) -> None:
    rows: dict[str, tuple[int, ...]] = {
        name: (each.questions, each.read, each.sent, each.cached, each.longest, each.written)
        for name, each in tasks.items()
    }
    questions, read, sent, cached, longest, written = zip(*rows.values(), strict=True)
    rows["(all)"] = *map(sum, (questions, read, sent, cached)), max(longest), sum(written)
    head = ["task", "questions", "context\ntokens", "input\ntokens", "of those,\ncacheable"]
    head += ["window\nneeded", "most output\ntokens"]
    print_table([head, *([name, *(f"{n:,}" for n in row)] for name, row in rows.items())])
    if priced := [each.dollars for each in tasks.values() if each.dollars]:
        plain, cached, output = (dollars(sum(each[k] for each in priced)) for k in priced[0])
        say(f"At list prices, the input costs {plain}, or {cached} if the server caches it.")
        say(f"The output costs at most {output}.")
    say("A token is taken as four characters. The window holds the longest prompt and its reply")
    say("even for a tokenizer that counts more. Stored answers are left out, and so are any calls")
    say("that a class or a service of your own makes while it reads. Nothing was sent.")
