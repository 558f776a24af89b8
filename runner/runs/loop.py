"""Running a system on a suite, in a way that can be resumed."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain, dropwhile
from pathlib import Path
from typing import Any

from ...core.episodes import BareEpisode, QuestionId
from ...core.errors import BenchError
from ...core.prediction import prediction_line
from ...core.retrieved import retrieved_path
from ...core.secrets import masked
from ...core.storage import sole_writer
from ...suites.cache import outline
from ...suites.suite import Suite, load_suite
from ...suites.task import Task
from ..endpoint.meter import take_calls
from ..endpoint.truncation import Probe
from ..hosted import Hosted, described_error
from ..options import Settings
from ..system import System, pose
from .identity import Ingredients, hash_of, name_of, unwrapped
from .journal import Journal
from .plan import Forecast, Plan, forecast
from .play import KEEPING_TO, Answerer, Player, note_of
from .record import (
    RunRecord,
    continued,
    holds_answers,
    move_aside,
    place_aside,
    read_record,
    record_of,
    served_models,
    write_record,
)
from .workers import Progress, Tally, side_by_side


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
    restart: bool = False,
    allow_changes: bool = False,
) -> Tally:
    """Write a system's answers to `out` as they are made, going on from any that are there.

    `system` is a class, or a function that makes a system. Each worker calls it with `settings`.
    `limit` takes each task's first episodes, and `shard=(i, n)` takes the rows whose number mod n
    is i. With `give_up`, a question that fails is stored empty, unless an outage failed it.

    If the system's code or settings have changed since `out` was begun, the run is refused.
    `restart` then moves `out` aside and begins again. `allow_changes` goes on, and records what
    changed. A lambda's own code and values are not checked if the run has a `name`.
    """
    choices = {"name": name, "settings": settings, "tasks": tasks, "limit": limit, "shard": shard}
    with opened_run(
        suite, system, out, restart=restart, allow_changes=allow_changes, **choices
    ) as opened:
        return play([opened], workers, progress, give_up=give_up)[0]


@dataclass(frozen=True)
class Run:
    """A run that has been checked, and has neither asked nor written anything yet."""

    suite: Suite
    plan: Plan
    record: RunRecord
    journal: Journal
    first: Hosted
    another: Callable[[], Hosted]
    ingredients: Ingredients
    aside: Path | None
    """Where a restart will keep the old file."""
    locked: ExitStack
    """This holds the output's lock, and ends after the systems are closed."""

    def forecast(self) -> dict[str, Forecast]:
        return forecast(self.plan, self.journal.lines, self.first)

    def admit(self) -> None:
        if self.first.has("admit") or self.first.has("admit_late_text"):
            for task, episode in self.plan.remaining(self.journal.lines):
                _admit(self.first, task, episode)

    def begin(
        self, systems: list[Hosted], progress: Progress | None, give_up: bool
    ) -> list[Answerer]:
        """Ready the run's files, and give each worker's system its way to them."""
        plan, journal, ids = self.plan, self.journal, self.plan.all_ids
        if self.aside:
            move_aside(journal.path, self.aside)
        if not journal.path.exists():
            shutil.rmtree(self._scratch, ignore_errors=True)
        for system in systems:
            system.call("use_folder", self._scratch)
        journal.settle()  # Cut replies must leave the file before the record gets a higher limit.
        retrieved = _retrieved_for(journal)
        write_record(journal.path, self.record)
        self.locked.callback(self._record_objects_again)
        journal.path.touch()

        earlier = [journal.lines[id] for id in ids if id in journal.lines]
        tally = Tally(len(ids), len(earlier), progress=progress)
        tally.notes.update(filter(None, map(note_of, earlier)))
        served = {key: n for key in KEEPING_TO for n in served_models(journal.lines.values(), key)}
        failed_before = plan.passed_over(journal.lines)
        shared = self.record.fingerprints, journal, retrieved, tally, failed_before, give_up, served
        return [Answerer(each, *shared) for each in systems]

    def finish(self, tally: Tally, give_up: bool) -> None:
        if give_up:
            self._store_failures(tally)
        in_order = sorted(self.journal.lines, key=lambda id: QuestionId.of(id).sort_key)
        self.journal.rewrite(self.journal.lines[id] for id in in_order)
        if not tally.failures:
            shutil.rmtree(self._scratch, ignore_errors=True)

    @property
    def _scratch(self) -> Path:
        """Where a system keeps work that a resumed run should not pay for again."""
        return self.journal.path.with_name(f".{self.journal.path.name}.work")

    def _record_objects_again(self) -> None:
        """A run may change its own objects, as by filling a cache. That must not bar resuming."""
        record = self.record.also_accepting(self.ingredients.of_objects())
        if record != self.record:
            write_record(self.journal.path, record)

    def _store_failures(self, tally: Tally) -> None:
        """Store each failure as an empty answer, except those of an outage."""
        for task in (task for task in self.plan.tasks if not tally.hopeless(task.name)):
            nothing = replace(task.kind.form.nothing, note="failed")
            fingerprint = self.record.fingerprints[task.name]
            for id in self.plan.ids[task.name]:
                if id in tally.failures and id not in tally.outages:
                    self.journal.append(prediction_line(id, nothing, fingerprint))
                    tally.give_up(id)


def play(
    runs: Sequence[Run], workers: int, progress: Progress | None, *, give_up: bool
) -> list[Tally]:
    """Play one run, or several that differ only in their system's `answering_options`.

    Those read each episode once between them. `progress` follows the last run.
    """
    for each in runs:
        each.admit()
    systems = [[each.first, *(each.another() for _ in range(workers - 1))] for each in runs]
    for reader, *others in zip(*systems, strict=True):
        for system in others:
            system.call("follow", reader.system)
    answerers = [
        each.begin(own, progress if each is runs[-1] else None, give_up)
        for each, own in zip(runs, systems, strict=True)
    ]
    tallies = [own[0].tally for own in answerers]
    stored = set.intersection(*(set(each.journal.lines) for each in runs))
    jobs = (
        (task, episode)
        for task, episode in runs[0].plan.remaining(stored)
        if not all(tally.hopeless(task.name) for tally in tallies)
    )
    probes = {task.name: Probe(outline(task).longest) for task in runs[0].plan.tasks}
    take_calls()  # What was spent before the run is no part of it.
    try:
        side_by_side(jobs, [Player(own, probes) for own in zip(*answerers, strict=True)])
    except (KeyboardInterrupt, SystemExit):
        for answerer in chain.from_iterable(answerers):
            answerer.tally.stop()
            answerer.system.interrupt()
        raise
    for each, tally in zip(runs, tallies, strict=True):
        each.finish(tally, give_up)
    return tallies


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
    restart: bool,
    allow_changes: bool,
    sweep: Mapping[str, Sequence[Any]] | None = None,
) -> Iterator[Run]:
    if restart and allow_changes:
        raise BenchError("--restart begins again, and --allow-changes goes on. Give only one.")
    suite, out = load_suite(suite), Path(out)
    factory, settings = unwrapped(system, settings or {})
    earlier = read_record(out) if holds_answers(out) and not restart else None
    former = earlier.former_defaults if earlier and earlier.system == name else {}
    settings, maker = former | settings, hash_of(factory)
    ingredients = Ingredients(None if name and maker else factory, settings)
    objects = ingredients.of_objects()  # Building a system may change them.
    name, maker = (name, None) if name else (name_of(factory), maker)
    with ExitStack() as locked, ExitStack() as systems:

        def another() -> Hosted:
            return systems.enter_context(Hosted(factory, settings, name))

        first = another()
        plan = Plan.of(suite.select(tasks), limit, shard)
        locked.enter_context(sole_writer(out))
        record = record_of(suite, plan.tasks, first, settings)
        record = replace(record, shard=shard and (shard[0], shard[1]), maker=maker)
        record = replace(record, former_defaults=former, sweep=dict(sweep or {}))
        own_class = type((first.inner or first).system)
        record = record.also_accepting(objects | ingredients.of_files(own_class))

        aside = place_aside(out) if restart and holds_answers(out) else None
        if aside:
            journal = Journal(out, recover=False)
        else:
            may_raise = first.declared("notes_every_cut", False)
            record, journal = continued(
                out, record, plan, may_raise_limit=may_raise, allow_changes=allow_changes
            )
        yield Run(suite, plan, record, journal, first, another, ingredients, aside, locked)


def _retrieved_for(answers: Journal) -> Journal:
    """The retrieved texts of the stored answers. Those of any other answer leave the file."""
    path = retrieved_path(answers.path)
    if not answers.lines:
        path.unlink(missing_ok=True)
    retrieved = Journal(path)
    retrieved.forget(retrieved.lines.keys() - answers.lines.keys())
    retrieved.settle()
    return retrieved


def _admit(system: Hosted, task: Task, episode: BareEpisode) -> None:
    prompt = max(len(pose(task, asked).prompt) for asked in episode.questions)
    try:
        system.call("admit", episode.texts, prompt // 3 + task.max_new_tokens)
        if any(isinstance(e, str) for e in dropwhile(lambda e: isinstance(e, str), episode.events)):
            system.call("admit_late_text")
    except BenchError as error:
        raise BenchError(f"{episode.id}: {masked(str(error))}") from None
    except Exception as error:  # A system may raise anything.
        raise BenchError(f"{system.name}.admit() failed: {described_error(error)}") from error
