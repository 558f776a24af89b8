"""Running a system on a suite, in a way that can be resumed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.episodes import BareEpisode, QuestionId
from ...core.errors import BenchError
from ...core.prediction import prediction_line
from ...core.retrieved import retrieved_path
from ...core.secrets import masked
from ...core.storage import sole_writer
from ...suites.suite import Suite, load_suite
from ...suites.task import Task
from ..hosted import Hosted, described_error
from ..options import Settings
from ..system import System, pose
from .identity import Ingredients, hash_of, name_of, unwrapped
from .journal import Journal
from .plan import Forecast, Plan, forecast
from .play import Player
from .record import (
    RunRecord,
    continued,
    holds_answers,
    move_aside,
    place_aside,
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
    ingredients: Ingredients
    aside: Path | None
    """Where a restart will keep the old file."""
    locked: ExitStack
    """This holds the output's lock, and ends after the systems are closed."""

    def forecast(self) -> dict[str, Forecast]:
        return forecast(self.plan, self.journal.lines, self.first)

    def play(self, workers: int, progress: Progress | None, *, give_up: bool) -> Tally:
        plan, journal, ids = self.plan, self.journal, self.plan.all_ids
        if self.first.has("admit"):
            for task, episode in plan.remaining(journal.lines):
                _admit(self.first, task, episode)
        systems = [self.first, *(self.another() for _ in range(workers - 1))]
        if self.aside:
            move_aside(journal.path, self.aside)
        journal.settle()  # Cut replies must leave the file before the record gets a higher limit.
        retrieved = _retrieved_for(journal)
        write_record(journal.path, self.record)
        self.locked.callback(self._record_objects_again)
        journal.path.touch()

        earlier = [journal.lines[id] for id in ids if id in journal.lines]
        tally = Tally(len(ids), len(earlier), progress=progress)
        tally.notes.update(line["note"] for line in earlier if isinstance(line.get("note"), str))
        served = dict(zip(["model"], served_models(journal.lines.values()), strict=False))
        failed_before = plan.passed_over(journal.lines)
        shared = self.record.fingerprints, journal, retrieved, tally, failed_before, give_up, served
        jobs = (job for job in plan.remaining(journal.lines) if not tally.hopeless(job[0].name))
        try:
            side_by_side(jobs, [Player(each, *shared) for each in systems])
        except (KeyboardInterrupt, SystemExit):
            tally.stop()
            for each in systems:
                each.interrupt()
            raise
        if give_up:
            self._store_failures(tally)
        in_order = sorted(journal.lines, key=lambda id: QuestionId.of(id).sort_key)
        journal.rewrite(journal.lines[id] for id in in_order)
        return tally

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
) -> Iterator[Run]:
    if restart and allow_changes:
        raise BenchError("--restart begins again, and --allow-changes goes on. Give only one.")
    suite, out = load_suite(suite), Path(out)
    factory, settings = unwrapped(system, settings or {})
    maker = hash_of(factory)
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
        own_class = type((first.inner or first).system)
        record = record.also_accepting(objects | ingredients.of_files(own_class))

        aside = place_aside(out) if restart and holds_answers(out) else None
        if aside:
            journal = Journal(out, recover=False)
        else:
            may_raise = first.declared("notes_every_cut", False)
            record, journal = continued(
                out, record, plan.tasks, may_raise_limit=may_raise, allow_changes=allow_changes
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
    except BenchError as error:
        raise BenchError(f"{episode.id}: {masked(str(error))}") from None
    except Exception as error:  # A system may raise anything.
        raise BenchError(f"{system.name}.admit() failed: {described_error(error)}") from error
