"""Running a system on a suite, resumably."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...core.episodes import BareEpisode, BareQuestion
from ...core.errors import BenchError
from ...core.prediction import prediction_line
from ...core.storage import sole_writer
from ...suites.cache import outline
from ...suites.suite import Suite, find_suite, load_suite
from ...suites.task import Task
from ...validator.metadata import check_fields
from ..models.endpoint import CONNECTION, Endpoint
from ..options import Settings, describe
from ..prompts import context_of, pose
from ..system import System
from .forecast import Forecast, forecast
from .hosted import Hosted
from .identity import hash_of, name_of, storable, unwrapped
from .journal import Journal
from .plan import Plan
from .play import Player
from .record import RunRecord, served_models, write_record
from .resuming import continued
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
    give_up: bool = False,
) -> Tally:
    """Write a system's answers to `out`, each as it is made, going on from any that are there.

    `system` is the class, or a function, that makes one for each worker from `settings`. A lambda
    resumes only if its code and the values that it uses are the same, or it has a `name`. `limit`
    takes each task's first episodes, and `shard=(i, n)` the rows whose number mod n is i. With
    `give_up`, a question that fails is stored empty.
    """
    choices = {"name": name, "settings": settings, "tasks": tasks, "limit": limit, "shard": shard}
    with opened_run(suite, system, out, **choices) as opened:
        return opened.play(workers, progress, give_up=give_up)


@dataclass(frozen=True)
class Run:
    """A run that has been checked, and has neither asked nor written anything yet."""

    suite: Suite
    plan: Plan
    record: RunRecord
    journal: Journal
    first: Hosted
    another: Callable[[], Hosted]

    def forecast(self) -> dict[str, Forecast]:
        return forecast(self.plan, self.journal.lines, self.first)

    def play(self, workers: int, progress: Progress | None, *, give_up: bool) -> Tally:
        plan, journal, ids = self.plan, self.journal, self.plan.all_ids
        for task, episode in plan.remaining(journal.lines) if self.first.has("admit") else ():
            _admit(self.first, task, episode)
        systems = [self.first, *(self.another() for _ in range(workers - 1))]
        journal.settle()  # Before the record, which may have a higher limit than what is forgotten.
        write_record(journal.path, self.record)
        journal.path.touch()

        tally = Tally(len(ids), sum(id in journal.lines for id in ids), progress=progress)
        served = dict(zip(["model"], served_models(journal.lines.values()), strict=False))
        failed_before = plan.passed_over(journal.lines)
        shared = self.record.fingerprints, journal, tally, failed_before, give_up, served
        jobs = (job for job in plan.remaining(journal.lines) if not tally.hopeless(job[0].name))
        side_by_side(jobs, [Player(each, *shared) for each in systems])
        if give_up:
            self._store_failures(tally)
        journal.rewrite(sorted(journal.lines.values(), key=_place))
        return tally

    def _store_failures(self, tally: Tally) -> None:
        """But for those of a task that an outage ended."""
        for task in (task for task in self.plan.tasks if not tally.hopeless(task.name)):
            nothing = replace(task.kind.form.nothing, note="failed")
            fingerprint = self.record.fingerprints[task.name]
            for id in (id for id in self.plan.ids[task.name] if id in tally.failures):
                self.journal.append(prediction_line(id, nothing, fingerprint))
                tally.give_up(id)


@contextmanager
def opened_run(
    suite: Suite | Path | str,
    system: Callable[..., System],
    out: Path | str,
    *,
    name: str | None,
    settings: Settings | None,
    tasks: Sequence[str],
    limit: int | None,
    shard: tuple[int, int] | None,
) -> Iterator[Run]:
    suite, out = load_suite(suite), Path(out)
    factory, settings = unwrapped(system, settings or {})
    name, maker = (name, None) if name else (name_of(factory), hash_of(factory))
    with ExitStack() as ending:

        def another() -> Hosted:
            return ending.enter_context(Hosted(factory, settings, name))

        first = another()
        plan = Plan.of(suite.select(tasks), limit, shard)
        ending.enter_context(sole_writer(out))
        record, journal = continued(
            out,
            _record(suite, plan.tasks, first, settings, shard, maker),
            may_raise_limit=isinstance(first.system, Endpoint) and first.system.notes_every_cut,
        )
        yield Run(suite, plan, record, journal, first, another)


def _place(row: dict[str, Any]) -> list[str]:
    return [part.zfill(9) if part.isdigit() else part for part in str(row["id"]).split("/")]


def _admit(system: Hosted, task: Task, episode: BareEpisode) -> None:
    prompt = max(len(pose(task, asked).prompt) for asked in episode.questions)
    try:
        system.call("admit", episode.texts, prompt // 3 + task.max_new_tokens)
    except BenchError as error:
        raise BenchError(f"{episode.id}: {error}") from None


def _described(system: Hosted) -> dict[str, Any]:
    try:
        given = json.loads(json.dumps(dict(system.call("describe") or {}), default=str))
    except Exception as error:  # A system may raise anything.
        raise BenchError(f"{system.name}.describe() failed: {describe(error)}") from error
    about = {key: value for key, value in given.items() if value is not None}
    check_fields(about, f"{system.name}.describe(): ")
    return about


def _record(
    suite: Suite,
    tasks: list[Task],
    system: Hosted,
    settings: Settings,
    shard: tuple[int, int] | None,
    maker: str | None,
) -> RunRecord:
    about, outlines = _described(system), {task.name: outline(task) for task in tasks}
    if revisions := {f"data/{name}": o.revision for name, o in outlines.items() if o.revision}:
        about["revisions"] = about.get("revisions", {}) | revisions
    # Any class's address may hold a password. Its other options are its own, whatever their names.
    unkept = CONNECTION if isinstance(system.system, Endpoint) else ("base_url",)
    by_name, sample = find_suite(suite.name), BareQuestion("", "{question}", ("{fact}",))
    is_found = by_name and by_name.path.samefile(suite.path)
    return RunRecord(
        format=1,
        suite=suite.name,
        system=system.name,
        settings={key: storable(value) for key, value in settings.items() if key not in unkept},
        fingerprints={name: each.fingerprint for name, each in outlines.items()},
        max_new_tokens={task.name: task.max_new_tokens for task in tasks},
        shard=shard and (shard[0], shard[1]),
        suite_file=None if is_found else str(suite.path.resolve()),
        connection=tuple(key for key in settings if key in unkept),
        about=about,
        instructions={t.name: t.instruction for t in tasks if t.instruction != t.kind.instruction},
        prompts={
            t.name: context_of(["{text}"]) + t.kind.form.prompt(t.kind.instruction, sample)
            for t in tasks
        },
        maker=maker,
    )
