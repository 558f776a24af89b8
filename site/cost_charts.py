"""The numbers behind the cost page: score against each cost, overall and in each task."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from ..scoring.board import Board
from ..scoring.costs import COSTS, cost_of, pareto_front, whole_cost, written_cost
from ..scoring.results import Entry
from .cost_axis import axis_of
from .origins import provenance_mark
from .wording import interval, number, spaced


def cost_views(board: Board) -> dict[str, Any]:
    """A view for each score. The overall score's has the name ""."""
    return {task or "": _view(board, task) for task in board.columns}


def _view(board: Board, task: str | None) -> dict[str, Any]:
    scored = [entry for entry in board.entries if entry.score_in(task)]
    scored.sort(key=lambda entry: -_score(entry, task))
    control = board.control_in(task)
    return {
        "score": f"{task} {spaced(board.tasks[task].headline)}" if task else "overall score",
        "rows": [_row(entry, task) for entry in scored],
        "control": control and _score(control, task),
        "lacking": [e.name for e in board.entries if not e.stale and not e.score_in(task)],
        "stale": [entry.name for entry in board.entries if entry.stale],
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
        "mark": provenance_mark(entry),
        "fails_control": entry.fails_control(task),
        "score": score,
        "text": [number(score.value), interval(score)],
        "costs": costs,
    }


def _chart(entries: list[Entry], kind: str, task: str | None) -> dict[str, Any]:
    """An entry is drawn only if every question gives the cost.

    The front has neither a control nor an entry that is not surely above one: reading nothing is
    always the cheapest.
    """
    drawn = [(e, cost) for e in entries if (cost := whole_cost(e, kind, task)) is not None]
    drawn.sort(key=lambda pair: pair[1])
    rivals = {
        entry.name: (cost, _score(entry, task))
        for entry, cost in drawn
        if not entry.control and not entry.fails_control(task)
    }
    front = pareto_front(list(rivals.values()))
    families: dict[str, list[str]] = defaultdict(list)
    for entry, _ in drawn:
        families[entry.metadata.get("family", "")].append(entry.name)
    return {
        "drawn": [entry.name for entry, _ in drawn],
        "front": [name for name, point in rivals.items() if point in front],
        "families": [(name, each) for name, each in sorted(families.items()) if name and each[1:]],
        "axis": axis_of([cost for _, cost in drawn], COSTS[kind].written),
    }
