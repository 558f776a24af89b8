"""The numbers behind the cost page: score against each cost, overall and in each task."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Any

from ..scoring.board import Board
from ..scoring.costs import COSTS, cost_of, pareto_front, whole_cost, written_cost
from ..scoring.results import Entry
from .wording import interval, number, spaced

LOG_FROM = 20
"""The axis is logarithmic if the highest cost is this many times the lowest that is not 0."""


def cost_views(board: Board) -> dict[str, Any]:
    tasks = [None, *board.tasks] if len(board.suite.tasks) > 1 else [None]
    return {task or "": _view(board, task) for task in tasks}


def _view(board: Board, task: str | None) -> dict[str, Any]:
    scored = [entry for entry in board.entries if entry.score_in(task)]
    scored.sort(key=lambda entry: -_score(entry, task))
    return {
        "score": f"{task} {spaced(board.tasks[task].headline)}" if task else "overall score",
        "rows": [_row(entry, task) for entry in scored],
        "lacking": [e.name for e in board.entries if e.tasks and not e.score_in(task)],
        "charts": {kind: _chart(scored, kind, task) for kind in COSTS},
    }


def _score(entry: Entry, task: str | None) -> float:
    return score.value if (score := entry.score_in(task)) else 0


def _row(entry: Entry, task: str | None) -> dict[str, Any]:
    score = entry.score_in(task)
    assert score
    costs = {
        kind: {
            "value": cost.value,
            "text": written_cost(entry, kind, task),
            "given": None if cost.is_complete else f"{cost.given:,} of {cost.questions:,}",
        }
        for kind in COSTS
        if (cost := cost_of(entry, kind, task))
    }
    return {
        "name": entry.name,
        "control": entry.control,
        "score": score,
        "text": [number(score.value), interval(score)],
        "costs": costs,
    }


def _chart(entries: list[Entry], kind: str, task: str | None) -> dict[str, Any]:
    """An entry is drawn only if every question gives the cost. A control is never on the front."""
    drawn = [(e, cost) for e in entries if (cost := whole_cost(e, kind, task)) is not None]
    drawn.sort(key=lambda pair: pair[1])
    rivals = {e.name: (cost, _score(e, task)) for e, cost in drawn if not e.control}
    front = pareto_front(list(rivals.values()))
    families: dict[str, list[str]] = defaultdict(list)
    for entry, _ in drawn:
        families[entry.metadata.get("family", "")].append(entry.name)
    return {
        "drawn": [entry.name for entry, _ in drawn],
        "front": [name for name, point in rivals.items() if point in front],
        "families": {name: each for name, each in sorted(families.items()) if name and each[1:]},
        **_axis([cost for _, cost in drawn], kind),
    }


def _axis(costs: list[float], kind: str) -> dict[str, Any]:
    """On a logarithmic axis, a cost of 0 stands a step left of the rest, at a tick of its own."""
    paid, written = [cost for cost in costs if cost > 0], COSTS[kind].written
    if paid and max(paid) > LOG_FROM * min(paid):
        low, high = math.floor(math.log10(min(paid))), math.ceil(math.log10(max(paid)))
        step, factors = math.ceil((high - low) / 4), (1, 2, 5) if high - low < 3 else (1,)
        places = [f * 10.0**p for p in range(low, high + 1, step) for f in factors]
        ticks = [(place, written(place)) for place in places]
        zero = 10.0 ** (low - step)
        return {"log": True, "zero": zero, "ticks": [(zero, "0"), *ticks] if 0 in costs else ticks}
    rough = max(paid, default=1) / 4
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    return {"log": False, "zero": 0, "ticks": [(n * step, written(n * step)) for n in range(6)]}
