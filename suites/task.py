"""A task: one `[tasks.NAME]` table of a suite file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from dataclasses import fields as declared_fields
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from ..core.episodes import AnswerKey
from ..core.errors import BenchError
from ..core.options import Count
from ..core.prediction import Prediction
from ..tasks.judge import UNREADABLE
from ..tasks.metrics import Parts, mean_of
from ..tasks.sheet import AnswerSheet
from ..tasks.task_type import TaskType
from ..tasks.types import TASK_TYPES

SHIPPED = Path(__file__).parent / "shipped"
WINDOW_TOKENS = 8000
REPORTED = "reported"
FOUND = "found"
SHARED_MEANINGS = {
    FOUND: "The share of the questions for which all the evidence was retrieved. Partly right "
    "answers can put the score above it.",
    REPORTED: "The share of the answers that the authors’ own LLM judge accepted. Each run has its "
    "own judge, so these figures do not compare, and no rank rests on them.",
    UNREADABLE: "The share of the judge’s verdicts that could not be read.",
}


class Citation(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    text: str
    url: Annotated[str, msgspec.Meta(pattern=r"^https?://")] | None = None


@dataclass(frozen=True, kw_only=True)
class Task:
    """Each field is a key of the task's table, except the first four.

    This is the only place where the keys are declared. `docs/formats.md` describes them.
    """

    suite: str
    name: str
    suite_file: Path
    boards: tuple[Path, ...] = field(default=(), compare=False)
    """The folders that hold its suite's submissions."""

    type: str
    load: dict[str, Any] | None = None
    fields: dict[str, str] = field(default_factory=dict)
    recipe: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    official: Literal["dialong", "sequences", "prefeval"] | None = None
    probe: Literal["all", "first"] = "all"
    fingerprint: str | None = None
    corrections: Path | None = None

    instruction: str = ""
    max_new_tokens: Count = 0
    headline: str = ""
    extra_metrics: tuple[str, ...] = ()
    window_tokens: Count = WINDOW_TOKENS
    bands: tuple[Count, ...] = ()
    judge: dict[str, str] = field(default_factory=dict)

    about: str = ""
    credit: Citation | None = None
    length: Count | None = None
    alike_at_every_distance: bool = False
    human_accuracy: Annotated[float, msgspec.Meta(ge=0, le=100)] | None = None

    def __post_init__(self) -> None:
        """These four keys take their values from the task's type, unless they are given."""
        for key in ("max_new_tokens", "instruction", "headline", "about"):
            object.__setattr__(self, key, getattr(self, key) or getattr(self.kind, key))

    @property
    def is_alike_at_every_distance(self) -> bool:
        return self.alike_at_every_distance or self.kind.asks_again

    def meaning_of(self, metric: str) -> str:
        return self.kind.meanings.get(metric) or SHARED_MEANINGS[metric]

    @property
    def kind(self) -> TaskType:
        return TASK_TYPES[self.type]

    @property
    def id(self) -> str:
        return f"{self.suite}/{self.name}"


def read_task(table: Mapping[str, Any], **place: Any) -> Task:
    """Check a task's table. `place` gives the four fields that are not keys of the table."""
    where = f"{place['suite_file']}, [tasks.{place['name']}]"
    keys = [each.name for each in declared_fields(Task) if each.name not in place]
    if unknown := [key for key in table if key not in keys]:
        meant = " or ".join(get_close_matches(unknown[0], keys, 1))
        advice = f"Did you mean {meant}?" if meant else f"Its keys are: {', '.join(keys)}."
        raise BenchError(f"{where}: a task has no key `{unknown[0]}`. {advice}")
    given = {"type": place["name"], **table, **place}
    if given["type"] not in tuple(TASK_TYPES):
        raise BenchError(f"{where}: set type to one of {', '.join(TASK_TYPES)}.")
    if isinstance(name := table.get("corrections"), str):
        given["corrections"] = _located(name, place["suite_file"]) if name else None
    try:
        task = msgspec.convert(given, Task)
    except msgspec.ValidationError as error:
        raise BenchError(f"{where}: {error}") from None
    _check_data(task, where)
    _check_metrics(task, where)
    if any(near >= far for near, far in pairwise(task.bands)):
        raise BenchError(f"{where}: each edge in bands must be larger than the one before it.")
    return task


def _check_data(task: Task, where: str) -> None:
    if (task.load is None) == (task.recipe is None):
        raise BenchError(f"{where}: give either load or recipe.")
    if task.load is not None and not isinstance(task.load.get("path"), str):
        raise BenchError(f'{where}: load needs a path, such as path = "json".')
    if task.options:
        if task.recipe is None:
            raise BenchError(f"{where}: options are for a recipe. Put a dataset's in load.")
        from ..recipes.table import find_recipe

        find_recipe(task.recipe, task.options, where)


def _check_metrics(task: Task, where: str) -> None:
    kind = task.kind
    if unknown := [name for name in task.extra_metrics if name not in kind.extra_metrics]:
        known = ", ".join(kind.extra_metrics) or "none"
        raise BenchError(
            f"{where}: type {task.type} has no extra metric {unknown[0]!r}. It has: {known}."
        )
    if task.judge and not (kind.judge and kind.judge.frame):
        raise BenchError(f"{where}: type {task.type} takes no questions for a judge.")
    rankable = [*kind.headlines, *task.extra_metrics]
    if task.headline not in rankable:
        raise BenchError(
            f"{where}: type {task.type} has no metric {task.headline!r} to rank by. "
            f"Set headline to one of: {', '.join(rankable)}."
        )


def _located(name: str, suite_file: Path) -> Path:
    """`shipped:NAME` is a file of this package, which a copy of a shipped suite finds too."""
    folder = SHIPPED if name.startswith("shipped:") else suite_file.parent
    return folder / name.removeprefix("shipped:")


@dataclass(frozen=True, kw_only=True)
class AnsweredTask(AnswerSheet):
    task: Task

    @classmethod
    def of(cls, task: Task, key: AnswerKey, predictions: dict[str, Prediction]) -> AnsweredTask:
        return cls(task=task, form=task.kind.form, key=key, predictions=predictions)

    def measured(self) -> dict[str, Parts]:
        """Measure the type's metrics, the judge's, those that the suite file asks for, and the
        share that passed by the verdicts that the lines hold."""
        kind = self.task.kind
        judged = kind.judge.measure(self) if kind.judge and self.verdicts else {}
        extras = {name: kind.extra_metrics[name](self) for name in self.task.extra_metrics}
        theirs = [prediction.written.get("verdict") for _, prediction in self.pairs]
        has_all = all(isinstance(each, bool) for each in theirs)
        reported = {REPORTED: mean_of(list(map(bool, theirs)))} if theirs and has_all else {}
        return kind.measure(self) | judged | extras | reported
