"""What a run, a judging or a dry run prints when it ends."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING

from ..validator.notes import NOTES
from .tables import print_table
from .terminal import counted, same_command, say, tell

if TYPE_CHECKING:
    from ..runner.running.forecast import Forecast
    from ..runner.running.tally import Tally

OTHER_NOTES = {
    "unreadable verdict": "Unreadable or cut verdicts (--force asks again), which count as no pass",
    "uncited": "Facts that were dropped because they cite no line that exists",
}
CAUSES_SHOWN = 10
IDS_SHOWN = 5


def report(tally: Tally, noun: str, path: Path, way_out: str = "") -> None:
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
    tell(f"{same_command()} tries them again.{way_out}")


def _print_causes(failures: dict[str, str]) -> None:
    """Print the commonest causes, each followed by the first ids that it failed."""
    by_cause: dict[str, list[str]] = defaultdict(list)
    for id, cause in failures.items():
        by_cause[cause].append(id)
    commonest = sorted(by_cause.items(), key=lambda pair: -len(pair[1]))
    for cause, ids in commonest[:CAUSES_SHOWN]:
        more = f" and {len(ids) - IDS_SHOWN:,} more" if len(ids) > IDS_SHOWN else ""
        tell(f"failed: {cause}")
        tell(f"  {', '.join(ids[:IDS_SHOWN])}{more}")
    if rest := commonest[CAUSES_SHOWN:]:
        tell(f"Not shown: {counted(len(rest), 'other cause')}.")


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
