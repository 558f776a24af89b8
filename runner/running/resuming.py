"""Deciding whether a run may go on in a file, and which of the file's answers stay."""

from __future__ import annotations

import shutil
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from ...core.errors import BenchError
from ...core.retrieved import retrieved_path
from ...core.storage import replacing
from .journal import Journal
from .record import RunRecord, read_record, record_path, served_models

NEW_RUN = "Give another -o, or add --restart to begin again and keep the old file aside."
GO_ON = "To go on in spite of that, add --allow-changes; the submission will say so."


def holds_answers(out: Path) -> bool:
    return out.exists() and out.stat().st_size > 0


def continued(
    out: Path, record: RunRecord, *, may_raise_limit: bool, allow_changes: bool
) -> tuple[RunRecord, Journal]:
    """The record to keep and the answers that stay. Raises if something else made the file."""
    if not holds_answers(out):
        return record, Journal(out)
    earlier = read_record(out)
    if earlier is None:
        raise BenchError(
            f"{out} exists without {record_path(out).name} to say what made it. {NEW_RUN}"
        )
    journal = Journal(out)
    served, model = served_models(journal.lines.values()), record.settings.get("model")
    if served == [model]:
        # The model that an alias stood for is now asked for by its own name.
        named = {"model": model}
        earlier = replace(earlier, settings=earlier.settings | named, about=earlier.about | named)
    if may_raise_limit:
        earlier = _with_higher_limits(earlier, record, journal)

    never_allowed, changes = earlier.data_differences(record), earlier.system_differences(record)
    if earlier.shard != record.shard:
        never_allowed.append(f"the shard was {earlier.shard} and is {record.shard}")
    if served and model != earlier.settings.get("model"):
        never_allowed.append(f"the server ran {served[0]!r}, and a run cannot mix two models")
    if never_allowed or (changes and not allow_changes):
        advice = NEW_RUN if never_allowed else f"{NEW_RUN}\n{GO_ON}"
        raise BenchError(
            f"{out} was made otherwise: {'; '.join(never_allowed + changes)}.\n{advice}"
        )
    return earlier.joined(replace(record, allowed_changes=tuple(changes))), journal


def place_aside(out: Path) -> Path:
    """The first free name among `preds.jsonl.old-1`, `preds.jsonl.old-2` and so on."""
    places = (out.with_name(f"{out.name}.old-{number}") for number in count(1))
    return next(place for place in places if not (place.exists() or record_path(place).exists()))


def move_aside(out: Path, place: Path) -> None:
    """The answers go last, so that a kill never leaves them without the files beside them."""
    for beside in (record_path, retrieved_path):
        if beside(out).exists():
            with beside(out).open("rb") as old, replacing(beside(place)) as file:
                shutil.copyfileobj(old, file)
    out.rename(place)


def _with_higher_limits(earlier: RunRecord, later: RunRecord, journal: Journal) -> RunRecord:
    """Give the earlier record the later one's token limits, and forget the replies that were cut.

    A reply that ended by itself would have been the same under a higher limit, so it stays. If a
    task that has answers would get a lower limit, nothing changes.
    """
    settings = {key: value for key, value in earlier.settings.items() if key != "max_tokens"}
    settings |= {key: value for key, value in later.settings.items() if key == "max_tokens"}
    limits = earlier.max_new_tokens | later.max_new_tokens
    raised = replace(earlier, settings=settings, max_new_tokens=limits)
    tasks = {id: id.split("/")[1] for id in journal.lines if str(id).count("/") == 3}
    if any(raised.limit(task) < earlier.limit(task) for task in tasks.values()):
        return earlier
    journal.forget(
        id
        for id, task in tasks.items()
        if raised.limit(task) > earlier.limit(task)
        and _may_be_cut(journal.lines[id], earlier.limit(task))
    )
    return raised


def _may_be_cut(line: dict[str, Any], limit: int) -> bool:
    if line.get("note") == "unreadable":  # An earlier release gave a cut list of facts this note.
        return (line.get("usage") or {}).get("output_tokens", 0) >= limit
    return line.get("note") in ("cut", "unfinished", "failed")
