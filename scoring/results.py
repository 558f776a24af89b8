"""What scoring gives. `docs/formats.md` shows the same as JSON."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..core.setups import Setup, setup_of
from ..suites.suite import NO_LICENCE, Suite
from ..suites.task import REPORTED
from ..validator.layout import is_made
from ..validator.problems import Problem
from .stats.intervals import FEW_EPISODES, Estimate
from .stats.ranks import Rank
from .stats.resampling import Sums

Outcome = Literal["lower", "holds", "unsure"]


@dataclass(frozen=True)
class Slice:
    questions: int
    episodes: int
    median_distance: float | None
    metrics: dict[str, Estimate | None]

    def has_enough_episodes(self, of_the_task: int) -> bool:
        """Whether it counts on a curve and in reach. One episode of several has no interval."""
        return self.episodes > 1 or of_the_task == 1


@dataclass(frozen=True)
class TaskScore:
    headline: str
    signature: str
    questions: int
    answered: int
    episodes: int
    metrics: dict[str, Estimate | None]
    """A metric that these answers leave undefined is None."""
    retention_gap: Estimate | None
    slices: dict[str, Slice]
    usage: dict[str, float]
    """Self-reported costs, as means over the questions that give them."""
    judge: str | None
    sums: Sums
    question_scores: bytes
    """The headline of each answered question, as float32. It is NaN where it needs a judge."""
    mistakes: bytes
    """A sketch of the answers that are not right: see `near_copies.py`."""
    answers: bytes
    """A hash of each answer, as uint32."""
    judge_prompt: str | None = None
    """A hash of the judge's prompts."""
    found: Sums | None = None
    """The sums of `found`, where the retrieved texts lie beside the run."""
    rank: Rank | None = None
    usage_given: dict[str, int] = field(default_factory=dict)
    """How many questions give each cost."""
    reach: Estimate | None = None
    """How far back the system remembers, in tokens: see `reach.py`."""
    above_control: bool | None = None
    """Whether it is significantly above each control that has the task. It is None where none
    has."""
    reach_is_lower_bound: bool = False
    """Whether the score never falls, so that `reach` is only the farthest distance asked about."""

    @property
    def score(self) -> Estimate:
        estimate = self.metrics[self.headline]
        assert estimate, "a headline is always defined"
        return estimate

    @property
    def partial(self) -> bool:
        return self.answered < self.questions

    @property
    def left_to_a_judge(self) -> int:
        """How many of the answered questions the headline leaves out."""
        return int(np.isnan(np.frombuffer(self.question_scores, "<f4")).sum())

    @property
    def few_episodes(self) -> bool:
        return self.episodes < FEW_EPISODES


@dataclass(frozen=True)
class RerunScores:
    """A submission's score beside that of its rerun, in one task or as the mean of several."""

    submitted: Estimate
    rerun: Estimate
    difference: Estimate
    """The rerun's score minus the submission's."""
    episodes: int
    """How many episodes were run again."""


@dataclass(frozen=True)
class Rerun:
    """What came of running a submission's system again."""

    outcome: Outcome
    suite: str
    """The suite that was answered, which is the submission's or one drawn from it."""
    mean: RerunScores
    tasks: dict[str, RerunScores]
    equal_answers: float | None
    """The share of the answers that are the same. It is None on a draw."""
    episodes_to_settle: int | None
    by: str | None = None
    date: str | None = None
    departures: tuple[str, ...] = ()
    """How the rerun's system is known to differ from the one that the submission claims."""
    answers_changed: bool = False
    """Whether the submission's answers have changed since this rerun was found lower."""


@dataclass(frozen=True)
class Entry:
    """A prediction file or a submission. It has scores only if it is valid."""

    name: str
    path: Path
    suite: Suite | None
    metadata: dict[str, Any]
    problems: list[Problem]
    tasks: dict[str, TaskScore] = field(default_factory=dict)
    overall: Estimate | None = None
    """The mean of the headlines, where every task is there and whole."""
    rank: Rank | None = None
    rerun: Rerun | None = None
    """The rerun that a maintainer recorded, unless it is stale."""
    above_control: bool | None = None
    """Whether its overall score is significantly above each control's. It is None where none has
    one."""
    is_preview: bool = False
    """Whether a site shows it beside the board's rows, though it was not submitted."""

    def score_in(self, task: str | None) -> Estimate | None:
        """The entry's headline in a task, or its overall score if no task is named."""
        return (
            self.overall if task is None else self.tasks[task].score if task in self.tasks else None
        )

    def rank_in(self, task: str | None) -> Rank | None:
        return self.rank if task is None else self.tasks[task].rank if task in self.tasks else None

    def fails_control(self, task: str | None) -> bool:
        """Whether that score is not significantly above a control's, which ‡ marks."""
        scored = self if task is None else self.tasks.get(task)
        return scored is not None and scored.above_control is False

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]

    @property
    def stale(self) -> bool:
        """Whether the entry's only error is that it answers other data."""
        return {problem.code for problem in self.errors} == {"stale-data"}

    @property
    def listable(self) -> bool:
        """Whether a site shows the entry, which it does if the entry is valid or only stale."""
        return not self.errors or self.stale

    @property
    def imported(self) -> dict[str, Any] | None:
        """For a public run that its authors did not submit: who ran it, and how."""
        return self.metadata.get("imported")

    @property
    def caveat(self) -> str | None:
        """A sentence that shows wherever the score of an imported run does."""
        return (self.imported or {}).get("caveat")

    @property
    def may_be_quoted(self) -> bool:
        return (self.imported or {}).get("licence") != NO_LICENCE

    @property
    def lower(self) -> bool:
        """Whether a rerun of the entry's system fell short of its score."""
        return self.rerun is not None and self.rerun.outcome == "lower"

    def rerun_in(self, task: str | None) -> Rerun | None:
        """The rerun that speaks for a task, or for all of them. A lower one speaks everywhere."""
        tasks = self.tasks.keys() if task is None else {task}
        is_covered = self.rerun and (self.lower or tasks <= self.rerun.tasks.keys())
        return self.rerun if is_covered else None

    @property
    def is_ranked(self) -> bool:
        return not (self.control or self.lower)

    @property
    def provenance(self) -> Literal["rerun", "imported", "board", "self-reported"]:
        """On whose word the answers came from the system that the entry names."""
        if self.rerun_in(None):
            return "rerun"
        if self.imported:
            return "imported"
        return "board" if self.is_the_boards else "self-reported"

    @property
    def is_the_boards(self) -> bool:
        """Whether the board runs the entry itself, for others to be measured against."""
        return self.baseline or self.control or (not self.imported and is_made(self.path))

    @property
    def partial(self) -> bool:
        return any(task.partial for task in self.tasks.values())

    @property
    def whole_sums(self) -> dict[str, Sums]:
        """The sums of the tasks that are answered whole, which can be paired with another's."""
        return {name: task.sums for name, task in self.tasks.items() if not task.partial}

    def metrics_in(self, task: str) -> list[str]:
        """The metrics to show, with the headline first."""
        assert self.suite
        score, kind = self.tasks[task], self.suite.tasks[task].kind
        idle = kind.need_a_reader if self.setup.has_no_reader else ()
        return [score.headline, *(m for m in score.metrics if m not in (score.headline, *idle))]

    def metric_in(self, task: str, metric: str) -> Estimate | None:
        return self.tasks[task].metrics.get(metric) if task in self.tasks else None

    def reported_in(self, task: str) -> Estimate | None:
        return self.metric_in(task, REPORTED)

    @property
    def setup(self) -> Setup:
        return setup_of(self.metadata)

    @property
    def control(self) -> bool:
        return bool(self.suite and self.metadata and self.name in self.suite.controls)

    @property
    def baseline(self) -> bool:
        return bool(self.suite and self.metadata and self.name in self.suite.baselines)
