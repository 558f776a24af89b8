"""A board as a pandas frame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ...suites.suite import Suite
from ..costs import COSTS, whole_cost
from ..results import Entry
from ..stats.intervals import Estimate

if TYPE_CHECKING:
    from pandas import DataFrame

COLUMNS = [
    *("suite", "name", "family", "model", "method", "control"),
    *("task", "slice", "metric", "headline", "value", "low", "high", "questions"),
    *COSTS,
    *("rerun", "length"),
]


def frame_of(suite: Suite, entries: Sequence[Entry]) -> DataFrame:
    from pandas import DataFrame, Index

    rows = [row for entry in entries for row in _rows(suite, entry)]
    frame = DataFrame(rows, columns=Index(COLUMNS))
    return frame.astype(dict.fromkeys(["value", "low", "high", "length", *COSTS], float))


def _rows(suite: Suite, entry: Entry) -> Iterator[list[object]]:
    about = [entry.metadata.get(key) for key in ("family", "model", "method")]
    outcome = entry.rerun and entry.rerun.outcome
    for name, task in entry.tasks.items():
        costs = [whole_cost(entry, kind, name) for kind in COSTS]
        length = suite.tasks[name].length
        whole = task.metrics | {"retention_gap": task.retention_gap, "reach": task.reach}
        parts = {"all": (whole, task.answered)}
        parts |= {label: (part.metrics, part.questions) for label, part in task.slices.items()}
        for label, (metrics, questions) in parts.items():
            for metric, estimate in metrics.items():
                where = [name, label, metric, metric == task.headline]
                who = [suite.name, entry.name, *about, entry.control]
                yield [*who, *where, *_ends(estimate), questions, *costs, outcome, length]


def _ends(estimate: Estimate | None) -> list[float | None]:
    return [estimate.value, estimate.low, estimate.high] if estimate else [None] * 3
