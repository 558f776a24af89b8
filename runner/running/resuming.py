"""Deciding whether a run may go on in a file, and which of its answers stay."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.errors import BenchError
from .journal import Journal
from .record import RunRecord, read_record, record_path, served_models

NEW_RUN = "Give another -o, or delete the file to start again."


def continued(out: Path, record: RunRecord, *, may_raise_limit: bool) -> tuple[RunRecord, Journal]:
    """The record to keep and the answers that stay, unless something else made the file."""
    if not out.exists() or not out.stat().st_size:
        return record, Journal(out)
    earlier = read_record(out)
    if earlier is None:
        raise BenchError(
            f"{out} exists without {record_path(out).name} to say what made it. {NEW_RUN}"
        )
    journal = Journal(out)
    if served_models(journal.lines.values()) == [model := record.settings.get("model")]:
        # The model that an alias stood for is now asked for by its own name.
        named = {"model": model}
        earlier = replace(earlier, settings=earlier.settings | named, about=earlier.about | named)
    if may_raise_limit:
        earlier = _with_higher_limits(earlier, record, journal)
    differences = earlier.differences(record)
    if earlier.shard != record.shard:
        differences.append(f"the shard was {earlier.shard} and is {record.shard}")
    if differences:
        raise BenchError(f"{out} was made otherwise: {'; '.join(differences)}. {NEW_RUN}")
    return earlier.joined(record), journal


def _with_higher_limits(earlier: RunRecord, later: RunRecord, journal: Journal) -> RunRecord:
    """A reply that ended by itself would have ended so under a higher limit. The rest are asked
    again. If a task with answers would get a lower limit, nothing changes."""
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


def _may_be_cut(row: dict[str, Any], limit: int) -> bool:
    """An older run noted a cut list of facts as unreadable."""
    at_limit = (row.get("usage") or {}).get("output_tokens", 0) >= limit
    return row.get("note") in ("cut", "failed") or (row.get("note") == "unreadable" and at_limit)
