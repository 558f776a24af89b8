"""`bench run`."""

from __future__ import annotations

import re
import shlex
import signal
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..suites import BenchError
from . import options
from .submit import write_submission
from .terminal import counted, progress_bar, say, tell

if TYPE_CHECKING:
    from ..runner.internal import Tally

NOTES = {
    "unreadable": "Replies that were unreadable as a list of facts, and so claim none",
    "cut": "Replies that were cut at the token limit",
    "unreadable verdict": "Unreadable verdicts, which --force asks again, and are no pass",
    "uncited": "Facts that were dropped because they cite no line that exists",
}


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
    help="floor, bm25, text-ivf, kv-ivf, chat, scm, mem0, or module:Class.",
)
@click.option("-o", "--output", type=options.FILE, required=True, help="The prediction file.")
@options.tasks
@click.option("--limit", type=click.IntRange(1), help="Only each task's first N episodes.")
@click.option("--shard", metavar="I/N", callback=_shard, help="Only rows whose number mod N is I.")
@options.workers
@options.settings
@click.option(
    "--submit", "name", metavar="NAME", help="When it is done, submit it under this name."
)
@click.option("--author", "authors", multiple=True, help="With --submit. Repeatable.")
@options.into
def run(
    suite: str,
    system: str,
    output: Path,
    name: str | None,
    authors: list[str],
    into: Path,
    **choices: Any,
) -> None:
    """Run a system on a suite. The same command resumes an unfinished run."""
    from .. import runner
    from ..baselines import find_system
    from ..validator.internal import check_fields

    is_part, fields = choices["limit"] or choices["shard"], {"name": name, "authors": list(authors)}
    if name and (is_part or not authors):
        raise click.UsageError(
            "--submit needs --author, and goes with neither --limit nor --shard."
        )
    if name:
        check_fields(fields)
    with _ending_on_sigterm(), progress_bar(system) as progress:
        tally = runner.run(
            suite, find_system(system), output, name=system, progress=progress, **choices
        )
    report(tally, "answer", output)
    if name:
        try:
            write_submission([output], fields, into, suite, force=False)
        except BenchError as error:
            again = shlex.join(
                ["bench", "submit", str(output), "--name", name, "--author", *authors[:1]]
            )
            raise BenchError(f"{error}\nThe answers are kept. Add that to: {again}") from None
        return
    partial = " --partial" if is_part else ""
    named = f" --suite {shlex.quote(suite)}" if Path(suite).is_file() else ""
    tell(f"Next: bench score {shlex.quote(str(output))}{named}{partial}")


@contextmanager
def _ending_on_sigterm() -> Iterator[None]:
    """A scheduler ends a job with this signal, and the system must still be closed."""
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def report(tally: Tally, noun: str, path: Path) -> None:
    """Say what was stored and what failed, and exit 1 if anything did."""
    earlier = f" ({tally.resumed:,} from before)" if tally.resumed else ""
    say(f"{path}: {tally.resumed + tally.done:,} of {counted(tally.total, noun)}{earlier}.")
    for note, count in tally.notes.items():
        tell(f"{NOTES.get(note, note)}: {count:,}.")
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
    tell("The same command tries them again.")
    raise SystemExit(1)
