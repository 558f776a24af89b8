"""`bench run`, and its sweeps."""

from __future__ import annotations

import re
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from itertools import product
from pathlib import Path
from typing import Any

import click

from ..baselines import find_system
from ..core.secrets import is_secret
from ..runner.options import flattened, hidden_values, merged, parse_settings
from ..runner.runs.loop import Run, opened_run
from ..runner.runs.plan import Forecast
from ..runner.submit import check_submittable, is_submitted
from . import options
from .output import IS_RESTART, print_table, progress_bar, report, say, tell
from .submit import fields, write_submission

GIVE_UP = " If they always fail, add --give-up: they are then stored empty, and noted as failed."


QUOTED_OR_MARK = re.compile(r"""(?<![^\s,=:\[{])(?:"(?:\\.|[^"\\])*"|'[^']*')|[\[\]{},]""")
"""A quoted string, a bracket or a comma. An apostrophe inside a word opens no string."""
PLAIN_WORD = re.compile(r"[\w.+-]{1,24}")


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
    help="shortcut, floor, bm25, text-ivf, kv-ivf, kvpress, chat, scm, mem0, memory, or "
    "module:Class.",
)
@click.option("-o", "--output", type=options.FILE, required=True, help="The prediction file.")
@options.tasks
@click.option("--limit", type=click.IntRange(1), help="Only each task's first N episodes.")
@click.option("--shard", metavar="I/N", callback=_shard, help="Only rows whose number mod N is I.")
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
    help="Submit the finished run under this name. The flags below are for that.",
)
@click.option("--author", "authors", multiple=True, help="Repeatable.")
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
    if given["name"] and (is_part or not given["authors"]):
        raise click.UsageError(
            "--submit needs --author, and cannot be used with --limit or --shard."
        )
    if given["model"] and not given["name"]:
        raise click.UsageError("--model goes with --submit. To choose a model: --set model=NAME.")
    members, maker = Member(output, settings, given).family(sweeps), find_system(system)

    @contextmanager
    def checked(member: Member) -> Iterator[tuple[Run, bool]]:
        """Open the member's run, and say whether its submission may replace an existing one."""
        with opened_run(
            suite, maker, member.output, name=system, settings=member.settings, **choices
        ) as opened:
            name = member.fields["name"]
            replaces = force
            if name:
                folder = into / opened.suite.name / name
                replaces |= not opened.aside and is_submitted(member.output, folder)
                check_submittable(member.fields, opened.record, opened.suite, into, replaces)
            yield opened, replaces

    for member in members[1:]:  # A wrong value must be found now, not hours into the sweep.
        with checked(member):
            pass
    failed = False
    for member in members:
        with _ending_on_sigterm(), checked(member) as (opened, replaces):
            if dry_run:
                say(member.output)
                print_forecast(opened.forecast())
                continue
            if opened.aside:
                tell(f"Beginning again. The earlier answers are kept in {opened.aside}.")
            with progress_bar(system) as progress:
                tally = opened.play(workers, progress, give_up=give_up)
        can_give_up = not give_up and tally.failures.keys() - tally.outages
        report(tally, "answer", member.output, GIVE_UP if can_give_up else "")
        failed |= bool(tally.failures)
        if given["name"] and not tally.failures:
            write_submission([member.output], member.fields, into, suite, replaces)
    if failed:
        raise SystemExit(1)
    if not given["name"] and not dry_run:
        flags = ["--partial"] if is_part else []
        tell(options.score_next((member.output for member in members), suite, *flags))


@contextmanager
def _ending_on_sigterm() -> Iterator[None]:
    """A scheduler ends a job with SIGTERM, and the system must still be closed."""
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


@dataclass(frozen=True)
class Member:
    """One run of a sweep."""

    output: Path
    settings: dict[str, Any]
    fields: dict[str, Any]
    """The fields of its submission. It is submitted only if they have a `name`."""

    def family(self, sweeps: Sequence[str]) -> list[Member]:
        """A copy of this run for each combination of the swept values."""
        if not sweeps:
            return [self]
        members = [self._with(each) for each in product(*(enumerate(_pairs(s), 1) for s in sweeps))]
        names = {member.output.name.lower() for member in members}
        if len(names) < len(members):
            raise click.UsageError("Write --sweep KEY=A,B,C, with values that differ.")
        return members

    def _with(self, pairs: Sequence[tuple[int, str]]) -> Member:
        """A swept value names its row, and so is published. If it could be a secret, as an address
        could, its place in the sweep names the row instead."""
        swept, stated, tags = {}, {}, []
        for place, pair in pairs:
            option, (key, _, value) = parse_settings([pair]), pair.partition("=")
            swept = _joined(swept, option, "two --sweep flags")
            hidden = hidden_values(option).values()
            is_shown = all(map(PLAIN_WORD.fullmatch, hidden)) and not is_secret(key, value)
            stated = merged(stated, option) if is_shown else stated
            tags.append(re.sub(r"[^A-Za-z0-9._+]+", "-", pair if is_shown else f"{key}-{place}"))
        tag, fields = "-".join(each.strip("-") for each in tags), self.fields | {"settings": stated}
        if name := fields["name"]:
            fields |= {"name": f"{name}-{tag}", "family": fields["family"] or name}
        output = self.output.with_name(f"{self.output.stem}.{tag}{self.output.suffix}")
        return Member(output, _joined(self.settings, swept, "both --set and --sweep"), fields)


def _pairs(sweep: str) -> list[str]:
    """`KEY=VALUE` for each value. A comma inside brackets or quotes belongs to its value."""
    key, _, listed = sweep.partition("=")
    values, start, depth = [], 0, 0
    for mark in QUOTED_OR_MARK.finditer(listed):
        depth += {"[": 1, "{": 1, "]": -1, "}": -1}.get(mark[0], 0)
        if mark[0] == "," and depth == 0:
            values.append(listed[start : mark.start()].strip())
            start = mark.end()
    values.append(listed[start:].strip())
    if depth:
        raise click.UsageError(f"The brackets of --sweep {key} do not match. Quote a lone one.")
    if not key or not all(values):
        raise click.UsageError("Write --sweep KEY=A,B,C.")
    return [f"{key}={value}" for value in values]


def _joined(settings: dict[str, Any], more: dict[str, Any], sources: str) -> dict[str, Any]:
    for key, other in product(flattened(more), flattened(settings)):
        if f"{key}.".startswith(f"{other}.") or other.startswith(f"{key}."):
            raise click.UsageError(f"{key} is given by {sources}. Use one.")
    return merged(settings, more)


def print_forecast(tasks: dict[str, Forecast]) -> None:
    rows = {name: astuple(each) for name, each in tasks.items()}
    questions, read, sent, longest, written = zip(*rows.values(), strict=True)
    rows["(all)"] = sum(questions), sum(read), sum(sent), max(longest), sum(written)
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
    say("calls that a class or a service of your own makes while it reads. Nothing was sent.")
