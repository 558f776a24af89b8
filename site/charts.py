"""The numbers behind each chart. `assets/charts.js` draws them with Plotly."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from ..scoring import Board, Estimate, Slice
from ..suites import AnswerKey, answer_key
from .costs import COSTS, costs_of, pareto_front

Point = tuple[float | str, float, float | None, float | None]
"""x, then the score with its interval."""


@dataclass(frozen=True)
class Chart:
    id: str
    kind: str
    """`bands`, `pairs` or `front`."""
    title: str
    x_title: str
    y_title: str
    series: dict[str, list[Point]]
    log_x: bool = False
    window: float | None = None
    human: float | None = None
    front: list[str] = field(default_factory=list)


class _Axis(NamedTuple):
    kind: str
    title: str
    x_title: str
    x_of: Callable[[str, Slice], float | str | None]
    """Where a slice lies on it, if it does."""
    window: Callable[[AnswerKey], float | None] = lambda _: None
    log_x: bool = False
    needs: str | None = None
    """A slice without which there is no chart."""


def retention_charts(board: Board, name: str) -> list[Chart]:
    """The curves that the task's type declares, where its data has them."""
    task = board.suite.tasks[name]
    key, charts = answer_key(task), []
    for curve in task.kind.curves:
        axis, metric = AXES[curve.along], curve.metric or task.headline
        series = {
            entry.name: [
                _point(x, estimate)
                for label, part in entry.tasks[name].slices.items()
                if (x := axis.x_of(label, part)) is not None and (estimate := part.metrics[metric])
                # One episode has no band, and would draw a spike that means nothing.
                if part.episodes > 1 or len(key.episodes) == 1
            ]
            for entry in board.entries
            if name in entry.tasks
        }
        if any(series.values()) and axis.needs in (None, *board.tasks[name].slices):
            charts.append(
                Chart(
                    f"{name}-{curve.metric or curve.along}",
                    axis.kind,
                    axis.title.format(metric=metric.capitalize()),
                    axis.x_title,
                    metric,
                    series,
                    log_x=axis.log_x,
                    window=axis.window(key),
                    human=task.human_accuracy if curve.with_human else None,
                )
            )
    return charts


def cost_charts(board: Board, task: str | None) -> list[Chart]:
    """Score against each cost, overall or in one task."""
    scored = [
        (entry.name, estimate, costs_of(entry, task))
        for entry in board.entries
        if (estimate := entry.score_in(task)) and not entry.control
    ]
    charts = []
    for kind, title in COSTS.items():
        points = {
            name: (100 * cost if kind == "budget" else cost, estimate)
            for name, estimate, costs in scored
            if (cost := costs[kind]) is not None
        }
        front = pareto_front([(x, estimate.value) for x, estimate in points.values()])
        costs = [x for x, _ in points.values()]
        charts.append(
            Chart(
                kind,
                "front",
                title,
                {"budget": "% of the context", "tokens": "tokens", "latency": "seconds"}[kind],
                f"{task} {board.tasks[task].headline}" if task else "overall score",
                {name: [_point(*point)] for name, point in points.items()},
                log_x=bool(costs) and 0 < 20 * min(costs) < max(costs),
                front=[
                    name for name, (x, estimate) in points.items() if (x, estimate.value) in front
                ],
            )
        )
    return charts


def _point(x: float | str, estimate: Estimate) -> Point:
    low, high = (None if end is None else round(end, 2) for end in (estimate.low, estimate.high))
    return x, round(estimate.value, 2), low, high


def _distance(name: str, part: Slice) -> float | None:
    return max(1, part.median_distance or 0) if name.startswith("distance_") else None


def _delay(name: str, _: Slice) -> str | None:
    return name if name in ("immediate", "delayed") else None


def _sessions(name: str, _: Slice) -> int | None:
    return int(name.removeprefix("sessions_")) if name.startswith("sessions_") else None


def _window_in_sessions(key: AnswerKey) -> float | None:
    """Just before the session with which, in most episodes, the first one leaves the window."""
    farthest: dict[int, dict[int, int]] = defaultdict(dict)
    for number, episode in enumerate(key.episodes):
        for query in episode:
            seen = farthest[query.sessions or 0]
            seen[number] = max(seen.get(number, 0), query.distance or 0)
    beyond = [read for read, each in farthest.items() if median(each.values()) > key.window_tokens]
    return min(beyond) - 0.5 if beyond else None


AXES = {
    "distance": _Axis(
        "bands",
        "By distance from the evidence",
        "tokens since the evidence",
        _distance,
        lambda key: key.window_tokens,
        log_x=True,
    ),
    "delay": _Axis("pairs", "Asked at once, or after a later text", "", _delay, needs="delayed"),
    "sessions": _Axis(
        "bands", "{metric} by sessions read", "sessions read", _sessions, _window_in_sessions
    ),
}
