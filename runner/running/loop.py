"""Running a system on a suite, resumably."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...suites import BenchError, Suite, Task, load_suite
from ...suites.internal import Outline, Shown, find_suite, outline, shown_episodes
from ...validator.internal import check_fields
from ..options import CONNECTION, Settings, describe
from ..prompts import pose
from ..system import System
from .hosted import Hosted
from .journal import Journal, sole_writer
from .play import Player
from .record import RunRecord, read_record, record_path, write_record
from .tally import Tally
from .workers import Progress, side_by_side


def run(
    suite: Suite | Path | str,
    system: Callable[..., System],
    out: Path | str,
    *,
    name: str | None = None,
    settings: Settings | None = None,
    tasks: Sequence[str] = (),
    limit: int | None = None,
    shard: tuple[int, int] | None = None,
    workers: int = 1,
    progress: Progress | None = None,
) -> Tally:
    """Write a system's answers to `out`, each as it is made, going on from any that are there.

    `system` is the class, built once per worker from `settings`. `limit` takes each task's first
    episodes, and `shard=(i, n)` the rows whose number mod n is i.
    """
    suite, out, settings = load_suite(suite), Path(out), settings or {}
    name = name or f"{system.__module__}:{system.__name__}"
    with ExitStack() as ending:
        first = ending.enter_context(Hosted(system, settings, name))
        chosen = suite.select(tasks)
        keys = {task.name: outline(task) for task in chosen}
        plan = _Plan(chosen, [id for key in keys.values() for id in _ids(key, limit, shard)])

        ending.enter_context(sole_writer(out))
        record = _continued(out, _record(suite, keys, name, first, settings, shard), suite)
        journal = Journal(out)
        for task, episode in plan.remaining(journal) if first.has("admit") else ():
            _admit(first, task, episode)
        more = [ending.enter_context(Hosted(system, settings, name)) for _ in range(workers - 1)]
        write_record(out, record)
        out.touch()

        tally = Tally(len(plan.ids), sum(id in journal.rows for id in plan.ids), progress=progress)
        jobs = (job for job in plan.remaining(journal) if not tally.hopeless(job[0].name))
        players = [Player(each, record.fingerprints, journal, tally) for each in [first, *more]]
        side_by_side(jobs, players)
        journal.rewrite(sorted(journal.rows.values(), key=_place))
    return tally


@dataclass(frozen=True)
class _Plan:
    tasks: list[Task]
    ids: list[str]

    def remaining(self, journal: Journal) -> Iterator[tuple[Task, Shown]]:
        wanted = {id.rpartition("/")[0] for id in self.ids if id not in journal.rows}
        for task in self.tasks:
            if any(id.startswith(f"{task.id}/") for id in wanted):
                yield from ((task, each) for each in shown_episodes(task) if each.id in wanted)


def _ids(key: Outline, limit: int | None, shard: tuple[int, int] | None) -> list[str]:
    index, count = shard or (0, 1)
    ids = (id for episode in key.ids[:limit] for id in episode)
    return [id for id in ids if int(id.split("/")[2]) % count == index]


def _place(row: dict[str, Any]) -> list[str]:
    return [part.zfill(9) if part.isdigit() else part for part in str(row["id"]).split("/")]


def _admit(system: Hosted, task: Task, episode: Shown) -> None:
    prompt = max(len(pose(task, asked).prompt) for asked in episode.questions)
    try:
        system.call("admit", episode.texts, prompt // 3 + task.max_new_tokens)
    except BenchError as error:
        raise BenchError(f"{episode.id}: {error}") from None


def _described(system: Hosted, name: str) -> dict[str, Any]:
    try:
        given = json.loads(json.dumps(dict(system.call("describe") or {}), default=str))
    except Exception as error:  # A system may raise anything.
        raise BenchError(f"{name}.describe() failed: {describe(error)}") from error
    about = {key: value for key, value in given.items() if value is not None}
    check_fields(about, f"{name}.describe(): ")
    return about


def _record(
    suite: Suite,
    keys: dict[str, Outline],
    name: str,
    system: Hosted,
    settings: Settings,
    shard: tuple[int, int] | None,
) -> RunRecord:
    about = _described(system, name)
    if revisions := {f"data/{task}": key.revision for task, key in keys.items() if key.revision}:
        about["revisions"] = about.get("revisions", {}) | revisions
    by_name = find_suite(suite.name)
    return RunRecord(
        format=1,
        suite=suite.name,
        system=name,
        settings={key: value for key, value in settings.items() if key not in CONNECTION},
        fingerprints={task: key.fingerprint for task, key in keys.items()},
        max_new_tokens={task: suite.tasks[task].max_new_tokens for task in keys},
        instructions={task: suite.tasks[task].instruction for task in keys},
        shard=shard,
        suite_file=None
        if by_name and by_name.path.samefile(suite.path)
        else str(suite.path.resolve()),
        connection=tuple(key for key in settings if key in CONNECTION),
        about=about,
    )


def _continued(out: Path, record: RunRecord, suite: Suite) -> RunRecord:
    """The record to keep, unless the file holds answers that something else made."""
    if not out.exists() or not out.stat().st_size:
        return record
    advice = "Give another -o, or delete the file to start again."
    earlier = read_record(out)
    if earlier is None:
        raise BenchError(
            f"{out} exists without {record_path(out).name} to say what made it. {advice}"
        )
    # A record from before instructions were recorded had the types' own.
    usual = {
        n: task.kind.instruction for n, task in suite.tasks.items() if n in earlier.fingerprints
    }
    earlier = replace(earlier, instructions=usual | earlier.instructions)
    differences = earlier.differences(record)
    if earlier.shard != record.shard:
        differences.append(f"the shard was {earlier.shard} and is {record.shard}")
    if differences:
        raise BenchError(f"{out} was made otherwise: {'; '.join(differences)}. {advice}")
    return earlier.joined(record)
