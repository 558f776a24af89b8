"""Deciding whether a run may go on in a file that holds answers, and which of them stay."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ...core.episodes import QuestionId
from ...core.errors import BenchError
from ...core.escaping import quoted
from ...suites.cache import outline
from ..lines import Line, is_incomplete, served_by
from .changes import HOW_TO_ALLOW, Pairs, described_changes, joined, system_changes
from .journal import Journal
from .plan import Plan
from .record import RunRecord
from .record_file import record_path

HOW_TO_RESTART = "Give another -o, or add --restart to begin again and keep the old file aside."


def holds_answers(out: Path) -> bool:
    return out.exists() and out.stat().st_size > 0


def resumed(
    out: Path,
    earlier: RunRecord | None,
    record: RunRecord,
    plan: Plan,
    *,
    may_raise_limit: bool,
    allow_changes: bool,
) -> tuple[RunRecord, Journal]:
    """The record to keep and the answers that stay. Raises if something else made the file."""
    if earlier is None:
        lacking = f"{out} exists without {record_path(out).name} to say what made it."
        raise BenchError(f"{lacking} {HOW_TO_RESTART}")
    journal = Journal(out)
    if odd := [id for id in journal.lines if not QuestionId.parse(id)]:
        raise BenchError(f"{out} has a line with the id {quoted(odd[0])}. Delete that line.")
    served = served_by(journal.lines.values()).get("served_model")
    model = record.settings.get("model")
    if served and served == model:
        # The model that an alias stood for is now asked for by its own name.
        named = {"model": model}
        earlier = replace(earlier, settings=earlier.settings | named, about=earlier.about | named)
    if may_raise_limit:
        earlier = _with_higher_limits(earlier, record, journal)

    never_allowed, changes = (
        _other_questions(earlier, record, plan),
        system_changes(earlier, record),
    )
    if served and model != earlier.settings.get("model"):
        never_allowed.append(f"the server ran {served!r}, and a run cannot mix two models")
    if never_allowed or (changes and not allow_changes):
        advice = HOW_TO_RESTART if never_allowed else f"{HOW_TO_RESTART}\n{HOW_TO_ALLOW}"
        listed = "; ".join(never_allowed + changes)
        raise BenchError(f"{out} was made with other settings or data: {listed}.\n{advice}")
    if changes and journal.lines.keys() >= set(plan.all_ids):  # Nothing new will be answered.
        return earlier, journal
    return joined(earlier, record, changes), journal


def _other_questions(earlier: RunRecord, record: RunRecord, plan: Plan) -> list[str]:
    """Say why the earlier answers are not answers to the plan's questions."""
    shards = [each.shard and "{}/{}".format(*each.shard) for each in (earlier, record)]
    pairs: Pairs = {"suite": (earlier.suite, record.suite), "the shard": (shards[0], shards[1])}
    for task in plan.tasks:
        was, now = earlier.fingerprints.get(task.name), outline(task)
        if was and not now.accepts(was):
            pairs[f"the data of {task.name}"] = was, now.fingerprint
    return described_changes(pairs)


def _with_higher_limits(earlier: RunRecord, later: RunRecord, journal: Journal) -> RunRecord:
    """Give the earlier record the later one's token limits, and forget the replies that were cut.

    A reply that ended by itself would have been the same under a higher limit, so it stays. If a
    task that has answers would get a lower limit, nothing changes.
    """
    settings = {key: value for key, value in earlier.settings.items() if key != "max_tokens"}
    settings |= {key: value for key, value in later.settings.items() if key == "max_tokens"}
    limits = earlier.max_new_tokens | later.max_new_tokens
    raised = replace(earlier, settings=settings, max_new_tokens=limits)
    tasks = {id: QuestionId.of(id).task for id in journal.lines}
    if any(raised.limit(task) < earlier.limit(task) for task in tasks.values()):
        return earlier
    journal.forget(
        id
        for id, task in tasks.items()
        if raised.limit(task) > earlier.limit(task)
        and _may_be_cut(journal.lines[id], earlier.limit(task))
    )
    return raised


def _may_be_cut(line: Line, limit: int) -> bool:
    if line.get("note") == "unreadable":  # The first release gave a cut list of facts this note.
        return (line.get("usage") or {}).get("output_tokens", 0) >= limit
    return is_incomplete(line)
