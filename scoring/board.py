"""A board: the entries of one suite in order, with their rank intervals and their categories."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..core.errors import BenchError
from ..core.setups import FULL_ATTENTION
from ..suites.suite import Suite
from ..suites.task import FOUND, REPORTED
from ..validator.layout import expand
from ..validator.validation import InvalidSubmission
from .compare import differences_of, same_answers
from .entries import assess
from .near_copies import near_copies
from .report.frames import frame_of
from .results import Entry, TaskScore
from .stats.intervals import Estimate
from .stats.ranks import Rank, ranks_of
from .stats.resampling import RESAMPLES

if TYPE_CHECKING:
    from pandas import DataFrame

PREFIX = "category_"


@dataclass(frozen=True)
class Board:
    suite: Suite
    signature: str
    """Equal signatures mean comparable numbers."""
    entries: list[Entry]
    """The best come first, then the entries that lack a task, and then the stale ones."""
    whole: Board | None = None
    """The board of which this is one of the `parts`."""

    @property
    def tasks(self) -> dict[str, TaskScore]:
        """For each task that any entry has, the score that covers most of its questions."""
        return {
            name: max(scores, key=lambda score: score.answered)
            for name in self.suite.tasks
            if (scores := self.scores_in(name))
        }

    def scores_in(self, task: str) -> list[TaskScore]:
        return [entry.tasks[task] for entry in self.entries if task in entry.tasks]

    def to_frame(self) -> DataFrame:
        """A row for each entry, task, slice and metric, with the task's costs. The slice `all` is
        the whole task, and also has `retention_gap` and `reach`."""
        return frame_of(self.suite, self.entries)

    @cached_property
    def without_previews(self) -> Board:
        """The board as it stands, with no rank moved by a run that is only previewed."""
        submitted = [entry for entry in self.entries if not entry.is_preview]
        return self if len(submitted) == len(self.entries) else board_of(self.suite, submitted)

    @property
    def leader(self) -> Entry | None:
        """The best entry that is not one of the board's own."""
        return next((entry for entry in self.ranked if not entry.is_the_boards), None)

    @property
    def ranked(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.overall and entry.is_ranked]

    @property
    def parts(self) -> list[Board]:
        """A board for each set of tasks that entries have, so that no table is mostly dashes.

        In each, the entry with the highest scores comes first.
        """
        parts: dict[object, list[Entry]] = {}
        for entry in self.entries:
            parts.setdefault((entry.partial, frozenset(entry.tasks)), []).append(entry)
        ordered = (sorted(each, key=_best_first) for each in parts.values())
        return [replace(self, entries=each, whole=self) for each in ordered]

    @property
    def columns(self) -> list[str | None]:
        """The tasks that have a score, after None for the overall score if that says more."""
        has_overall = len(self.suite.tasks) > 1 and any(entry.overall for entry in self.entries)
        return [None, *self.tasks] if has_overall else [*self.tasks]

    @property
    def reported_tasks(self) -> list[str]:
        """The tasks in which some entry has the verdicts of its own judge."""
        return [name for name in self.tasks if any(e.reported_in(name) for e in self.entries)]

    @cached_property
    def judges(self) -> dict[str, BoardJudge]:
        """For each task in which a row has verdicts, the judge that has judged the most rows."""
        if self.whole:
            return {name: judge for name, judge in self.whole.judges.items() if name in self.tasks}
        judges = {}
        for name, task in self.suite.tasks.items():
            rows = Counter((s.judge, s.judge_prompt) for s in self.scores_in(name) if s.judge)
            if rows and task.kind.judge and task.kind.judge.outcomes[0] != task.headline:
                model, prompt = max(sorted(rows), key=rows.__getitem__)
                judges[name] = BoardJudge(model, prompt, task.kind.judge.outcomes[0])
        return judges

    @property
    def beside_headlines(self) -> list[tuple[str, str]]:
        """The tasks and metrics that a table shows beside the headlines, if an entry has them."""
        pairs = ((task, metric) for metric in (REPORTED, FOUND) for task in self.tasks)
        judged = [(task, judge.metric) for task, judge in self.judges.items()]
        return judged + [pair for pair in pairs if any(e.metric_in(*pair) for e in self.entries)]

    def beside_headline(self, entry: Entry, task: str, metric: str) -> Estimate | None:
        """A model-judged score counts here only if it is that of the board's judge."""
        judge, score = self.judges.get(task), entry.tasks.get(task)
        if judge and score and metric == judge.metric:
            is_the_boards = (score.judge, score.judge_prompt) == (judge.model, judge.prompt)
            return score.metrics.get(metric) if is_the_boards else None
        return entry.metric_in(task, metric)

    @property
    def ranked_by(self) -> str | None:
        """The task whose ranks stand in a table of these entries, if they have only that one."""
        return self.columns[0] if len(self.columns) == 1 else None

    def control_in(self, task: str | None) -> Entry | None:
        """The control that scores most in a task, or overall."""
        scored = [(e, score) for e in self.entries if e.control and (score := e.score_in(task))]
        return max(scored, key=lambda pair: pair[1].value)[0] if scored else None

    @property
    def reference(self) -> Entry | None:
        return next((e for e in self.entries if e.name == self.suite.reference and e.tasks), None)

    def loss_of(self, entry: Entry) -> Loss | None:
        """What a method that reads a share of the keys, or a smaller form of them, loses against
        full attention."""
        model, budget = entry.metadata.get("model"), entry.metadata.get("budget", 1)
        fulls = [e for e in self._with_full_attention if e.metadata["model"] == model]
        diverges = any("divergence" in task.usage for task in entry.tasks.values())
        if not (fulls and (budget < 1 or diverges)) or entry in fulls:
            return None
        full = max(fulls, key=lambda e: (e.baseline, len(e.tasks.keys() & entry.tasks.keys())))
        differences = differences_of(entry.whole_sums, full.whole_sums, self.suite)
        same = {n: same_answers(entry, full, [n] if n else self.suite.tasks) for n in differences}
        return Loss(full, differences, same)

    @cached_property
    def _with_full_attention(self) -> list[Entry]:
        return [e for e in self.entries if e.tasks and e.metadata.get("method") == FULL_ATTENTION]


class BoardJudge(NamedTuple):
    model: str
    prompt: str | None
    metric: str
    """The share of the answers that it passed."""


class Loss(NamedTuple):
    full: Entry
    """The row of the same model with full attention."""
    differences: dict[str | None, Estimate]
    """The entry minus that row, in each task that both have, and under None overall."""
    same: dict[str | None, float]
    """The share of its answers there that are that row's, word for word."""


def _best_first(entry: Entry) -> tuple[bool, float]:
    return entry.lower, -sum(task.score.value for task in entry.tasks.values())


def score(
    paths: Path | str | Iterable[Path | str],
    suite: Suite | Path | str | None = None,
    *,
    partial: bool = False,
) -> list[Board]:
    """Score prediction files, submission folders or folders of them, each alone, and rank them.

    Raises `InvalidSubmission` if any has an error.
    """
    found = expand([paths] if isinstance(paths, Path | str) else paths)
    entries = assess(found, suite, partial=partial)
    if errors := [error for entry in entries for error in entry.errors]:
        raise InvalidSubmission(errors)
    return boards_of(entries)


def boards_of(entries: Sequence[Entry]) -> list[Board]:
    suites = {entry.suite.name: entry.suite for entry in entries if entry.suite}
    return [
        board_of(suite, [entry for entry in entries if entry.suite and entry.suite.name == name])
        for name, suite in sorted(suites.items())
    ]


def board_of(suite: Suite, entries: Sequence[Entry]) -> Board:
    times = Counter(entry.name for entry in entries)
    named = [replace(e, name=str(e.path)) if times[e.name] > 1 else e for e in entries]
    named.sort(key=lambda e: (-e.overall.value if e.overall else -len(e.tasks), e.name))
    named.sort(key=lambda e: (not e.overall, e.lower))
    signature = _signature(suite, named)
    overall = _ranks(named, list(suite.tasks))
    by_task = {n: _ranks(named, [n]) if len(suite.tasks) > 1 else overall for n in suite.tasks}
    controls = [entry for entry in named if entry.control]
    above = {entry.name: _above_controls(entry, controls, suite) for entry in named}
    ranked = [
        replace(
            entry,
            rank=overall.get(entry.name),
            above_control=above[entry.name].get(None),
            tasks={
                n: _on_the_board(t, by_task[n].get(entry.name), above[entry.name].get(n), entry)
                for n, t in entry.tasks.items()
            },
            problems=entry.problems + copies,
        )
        for entry, copies in zip(named, near_copies(named), strict=True)
    ]
    return Board(suite, signature, ranked)


def _on_the_board(
    score: TaskScore, rank: Rank | None, above_control: bool | None, entry: Entry
) -> TaskScore:
    """Add what depends on the board. Reach is shown only for entries that beat the control."""
    if entry.control or above_control is False:
        score = replace(score, reach=None, reach_is_lower_bound=False)
    return replace(score, rank=rank, above_control=above_control)


def _whole(entries: Sequence[Entry], tasks: list[str]) -> list[Entry]:
    return [e for e in entries if all(n in e.tasks and not e.tasks[n].partial for n in tasks)]


def _above_controls(entry: Entry, controls: list[Entry], suite: Suite) -> dict[str | None, bool]:
    """Whether the entry is significantly above every control, in each task and overall, by the
    interval of `bench compare`."""
    above: dict[str | None, bool] = {}
    for control in [] if entry.control else controls:
        for name, lead in differences_of(entry.whole_sums, control.whole_sums, suite).items():
            above[name] = above.get(name, True) and (lead.low or 0) > 0
    return above


def _ranks(entries: Sequence[Entry], tasks: list[str]) -> dict[str, Rank]:
    """Rank the entries that have all of these tasks whole. A control is not ranked, and nor
    is an entry whose rerun was lower."""
    field = [entry for entry in _whole(entries, tasks) if entry.is_ranked]
    ranks = (
        ranks_of([[entry.tasks[name].sums for name in tasks] for entry in field]) if field else []
    )
    return {entry.name: rank for entry, rank in zip(field, ranks, strict=True)}


def _signature(suite: Suite, entries: Sequence[Entry]) -> str:
    parts = [f"suite={suite.name}"]
    for name in suite.tasks:
        signatures = {entry.tasks[name].signature for entry in entries if name in entry.tasks}
        if len(signatures) > 1:
            raise BenchError(f"These come from two suites named {suite.name}. Score them apart.")
        parts += signatures
    return "|".join([*parts, f"draws={RESAMPLES}"])


class Category(NamedTuple):
    task: str
    name: str
    metric: str
    """The task's headline, or else the metric that stands in where the headline is undefined."""
    is_headline: bool

    @property
    def slice(self) -> str:
        return PREFIX + self.name

    @property
    def label(self) -> str:
        return self.name if self.is_headline else f"{self.name}: {self.metric.replace('_', ' ')}"

    def score_of(self, entry: Entry) -> Estimate | None:
        part = entry.tasks[self.task].slices.get(self.slice) if self.task in entry.tasks else None
        return part.metrics.get(self.metric) if part else None


def categories_of(board: Board, task: str) -> list[Category]:
    """Unanswerable questions have no `correct`, for example, so their category shows `made_up`.

    Of several such metrics, it shows the one that most rows have. Such a category comes last, since
    its numbers do not read as the others' do.
    """
    fullest = board.tasks[task]
    scores = board.scores_in(task)
    categories = []
    for name in (name for name in fullest.slices if name.startswith(PREFIX)):
        having = Counter(
            metric
            for part in filter(None, (score.slices.get(name) for score in scores))
            for metric in filter(part.metrics.get, part.metrics)
        )
        stands_in = having and fullest.headline not in having
        metric = having.most_common(1)[0][0] if stands_in else fullest.headline
        categories.append(
            Category(task, name.removeprefix(PREFIX), metric, metric == fullest.headline)
        )
    return sorted(categories, key=lambda category: not category.is_headline)
