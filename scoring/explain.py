"""Why a run's answers were missed: whether the memory or the reader lost each one.

The metric `found` is the share of the questions whose needs were retrieved. It takes no model.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, groupby
from pathlib import Path
from statistics import fmean

import numpy as np

from ..core.episodes import CHARACTERS_PER_TOKEN, KeyedQuestion, QuestionId, Text, dated
from ..core.errors import BenchError
from ..core.prediction import Prediction
from ..core.retrieved import SUFFIX, read_retrieved, retrieved_path, without_retrieved
from ..suites.cache import bare_episodes, evidence_of
from ..suites.suite import Suite
from ..suites.task import AnsweredTask
from ..validator.validation import InvalidSubmission, validate
from .board import PREFIX
from .compare import Comparison, compare_sums
from .stats.intervals import NOISE, Estimate
from .stats.resampling import Sums, mean_estimate
from .tasks import WINDOW_SIDES, slices_of

OUTCOMES = RIGHT, MISREAD, NOT_RETRIEVED, CANNOT_TELL = (
    "right",
    "misread",
    "not_retrieved",
    "cannot_tell",
)


@dataclass(frozen=True)
class RetrievingRun:
    suite: Suite
    tasks: dict[str, AnsweredTask]
    retrieved: dict[str, list[str]]
    """The texts of every answer in `tasks`, by its id."""


def read_run(
    files: Iterable[Path | str], suite: Suite | Path | str | None, *, partial: bool
) -> RetrievingRun:
    """Join a run's files. `partial` leaves out what has no answer, or no retrieved texts."""
    paths = list(dict.fromkeys(without_retrieved(files)))
    tasks: dict[str, AnsweredTask] = {}
    retrieved: dict[str, list[str]] = {}
    for path in paths:
        _require_a_run(path)
        report = validate(path, suite, partial=partial or len(paths) > 1)
        if report.errors:
            raise InvalidSubmission(report.errors)
        suite = report.suite
        answers = {id: p for task in report.tasks.values() for id, p in task.predictions.items()}
        if twice := answers.keys() & retrieved.keys():
            raise BenchError(f"{min(twice)} is in two of the files. Give the parts of one run.")
        retrieved |= _retrieved_for(path, answers, partial=partial)
        for name, task in report.tasks.items():
            joined = (tasks[name].predictions if name in tasks else {}) | task.predictions
            kept = {id: each for id, each in joined.items() if id in retrieved}
            tasks[name] = replace(task, predictions=kept, verdicts={})
    if not isinstance(suite, Suite):
        raise BenchError("Name at least one prediction file.")
    for name, task in tasks.items():
        if not partial and (lacking := len(task.key.questions) - len(task.pairs)):
            raise BenchError(
                f"The files lack {lacking:,} of the answers of task {name}. Give every part of "
                "the run, or add --partial."
            )
    in_order = {name: tasks[name] for name in suite.tasks if name in tasks and tasks[name].pairs}
    return RetrievingRun(suite, in_order, retrieved)


def _require_a_run(path: Path) -> None:
    if path.is_dir():
        raise BenchError(
            f"{path} is a folder, and a submission holds no retrieved texts. Name the file that "
            "`bench run` wrote."
        )
    if path.name.endswith(SUFFIX) and not retrieved_path(path).exists():
        raise BenchError(f"Name the prediction file, {str(path).removesuffix(SUFFIX)}.")
    if path.exists() and not retrieved_path(path).exists():
        raise BenchError(
            f"{retrieved_path(path)} does not exist. Keep it beside {path.name} when you move a "
            "run. The systems memory, bm25, text-ivf and mem0 write it, and so does a class of "
            "your own that returns Answer(…, retrieved=[…])."
        )


def _retrieved_for(
    predictions: Path, answers: dict[str, Prediction], *, partial: bool
) -> dict[str, list[str]]:
    """A question that `--give-up` stored empty counts as having retrieved nothing."""
    path = retrieved_path(predictions)
    retrieved = {id: [] for id, answer in answers.items() if answer.note == "failed"}
    retrieved |= read_retrieved(predictions, answers)
    if not partial and (lacking := [id for id in answers if id not in retrieved]):
        raise BenchError(
            f"{path} lacks {len(lacking):,} of the answers, such as {lacking[0]}. An earlier "
            "release may have made them. Add --partial to leave them out, or run again with "
            "--restart."
        )
    return retrieved


@dataclass(frozen=True)
class Case:
    """One answerable question of a run."""

    question: KeyedQuestion
    prediction: Prediction
    evidence: Sequence[Text]
    retrieved: Sequence[str]
    is_right: bool
    is_found: bool | None
    """Whether what the answer needs was retrieved. It is None if even the evidence lacks that."""

    @property
    def outcome(self) -> str:
        if self.is_found is None:
            return CANNOT_TELL
        return RIGHT if self.is_right else MISREAD if self.is_found else NOT_RETRIEVED

    @cached_property
    def tokens(self) -> float:
        return sum(map(len, self.retrieved)) / CHARACTERS_PER_TOKEN


def cases_of(task: AnsweredTask, retrieved: Mapping[str, Sequence[str]]) -> Iterator[Case]:
    kind, cited = task.task.kind, evidence_of(task.task)
    right, answered = _full_marks(task), {question.id: question for question, _ in task.pairs}
    for episode in bare_episodes(task.task):
        read: list[Text] = []
        for event in episode.events:
            if isinstance(event, Text):
                read.append(event)
            elif (question := answered.get(event.id)) and kind.is_answerable(question):
                id, names = question.id, cited[question.id].names
                evidence = cited[id].quoted_from(read)
                can_tell = kind.holds(question, list(map(dated, evidence)), names)
                is_found = kind.holds(question, retrieved[id], names) if can_tell else None
                prediction = task.predictions[id]
                yield Case(question, prediction, evidence, retrieved[id], id in right, is_found)


def _full_marks(task: AnsweredTask) -> set[str]:
    """The ids of the answers that earn all that the headline gives. No judge is asked."""
    kind, measured = task.task.kind, task.measured()
    metric = task.task.headline if task.task.headline in measured else kind.headline
    if is_right := kind.full_marks.get(metric):
        return {q.id for q, prediction in task.pairs if is_right(q, prediction)}
    marks = zip(task.pairs, *measured[metric], strict=True)
    return {question.id for (question, _), earned, most in marks if earned > most - NOISE}


@dataclass(frozen=True)
class Breakdown:
    """Some answerable questions, by their outcomes."""

    questions: int
    outcomes: dict[str, int]
    found: Estimate | None
    """This leaves out `cannot_tell`, and is None if that leaves nothing."""
    tokens_retrieved: float
    """The mean over the questions."""
    nothing_retrieved: int


@dataclass(frozen=True)
class TaskBreakdown(Breakdown):
    unanswerable: int
    categories: dict[str, Breakdown]
    slices: dict[str, Breakdown]
    """The questions whose evidence lies in the task's window, and those beyond it."""


@dataclass(frozen=True)
class Explanation:
    suite: str
    tasks: dict[str, TaskBreakdown]
    found: Estimate | None
    """The mean over the tasks that have one."""
    misses: list[Case] = field(repr=False)


def explain(
    *files: Path | str, suite: Suite | Path | str | None = None, partial: bool = False
) -> Explanation:
    """Explain the prediction file of a run, or its shards. Each needs its retrieved texts."""
    run = read_run(files, suite, partial=partial)
    cases = {name: list(cases_of(task, run.retrieved)) for name, task in run.tasks.items()}
    cases = {name: each for name, each in cases.items() if each}
    tasks = {name: _task_breakdown(run.tasks[name], each) for name, each in cases.items()}
    sums = [found_sums(run.tasks[name].key.fingerprint, each) for name, each in cases.items()]
    misses = [c for each in cases.values() for c in each if c.outcome in (MISREAD, NOT_RETRIEVED)]
    return Explanation(run.suite.name, tasks, mean_found(sums), misses)


def _task_breakdown(task: AnsweredTask, cases: Sequence[Case]) -> TaskBreakdown:
    key = task.key
    masks = slices_of([case.question for case in cases], key.window_tokens, key.band_edges)

    def part(name: str) -> Breakdown:
        return _breakdown(key.fingerprint, list(compress(cases, masks[name])))

    return TaskBreakdown(
        **vars(_breakdown(key.fingerprint, cases)),
        unanswerable=len(task.pairs) - len(cases),
        categories={n.removeprefix(PREFIX): part(n) for n in masks if n.startswith(PREFIX)},
        slices={name: part(name) for name in WINDOW_SIDES if name in masks},
    )


def _breakdown(fingerprint: str, cases: Sequence[Case]) -> Breakdown:
    counts = Counter(case.outcome for case in cases)
    return Breakdown(
        questions=len(cases),
        outcomes={outcome: counts[outcome] for outcome in OUTCOMES},
        found=mean_found([found_sums(fingerprint, cases)]),
        tokens_retrieved=fmean(case.tokens for case in cases),
        nothing_retrieved=sum(not case.retrieved for case in cases),
    )


def found_sums(fingerprint: str, cases: Iterable[Case]) -> Sums | None:
    """How many questions of each episode were found, and how many could have been."""
    told = [case for case in cases if case.is_found is not None]
    episodes = groupby(told, lambda case: QuestionId.of(case.question.id).episode)
    found = [[bool(case.is_found) for case in episode] for _, episode in episodes]
    parts = np.array([(sum(each), len(each)) for each in found], dtype=float)
    return Sums.of(fingerprint, parts) if told else None


def mean_found(tasks: Iterable[Sums | None]) -> Estimate | None:
    """The mean over the tasks that have the metric."""
    sums = list(filter(None, tasks))
    return mean_estimate(sums) if sums else None


def compare_found(
    first: Path | str,
    second: Path | str,
    suite: Suite | Path | str | None = None,
    *,
    partial: bool = False,
) -> Comparison:
    """Compare two runs by `found`, as `compare` does by their scores."""
    a, b = (read_run([path], suite, partial=partial) for path in (first, second))
    if a.suite.name != b.suite.name:
        raise BenchError(f"{first} answers {a.suite.name}, and {second} answers {b.suite.name}.")
    for name in a.tasks.keys() & b.tasks.keys():
        if a.tasks[name].key != b.tasks[name].key:
            raise BenchError(f"{first} and {second} answer different data in task {name}.")
    shared = a.retrieved.keys() & b.retrieved.keys()
    new, old = (_cases_by_task(run, shared) for run in (a, b))
    ours, theirs = (
        {n: sums for n in cases if (sums := found_sums(a.tasks[n].key.fingerprint, cases[n]))}
        for cases in (new, old)
    )
    if not ours:
        raise BenchError(
            f"{first} and {second} share no question whose evidence holds its reference, so "
            "there is no found to compare."
        )
    # A task in which nothing can be found, such as one of summaries, is no part of the mean.
    without_found = (a.tasks.keys() & b.tasks.keys()) - ours.keys()
    tasks = [name for name in a.suite.tasks if name not in without_found]
    lacking = tuple(name for name in b.tasks if name not in a.tasks)
    was_found = {case.question.id for cases in old.values() for case in cases if case.is_found}
    lost = {
        name: [c.question.id for c in new[name] if c.question.id in was_found and not c.is_found]
        for name in ours
    }
    return replace(compare_sums(ours, theirs, tasks), lacking=lacking, lost=lost)


def _cases_by_task(run: RetrievingRun, ids: set[str]) -> dict[str, list[Case]]:
    return {
        name: list(cases_of(replace(task, predictions=kept), run.retrieved))
        for name, task in run.tasks.items()
        if (kept := {id: each for id, each in task.predictions.items() if id in ids})
    }
