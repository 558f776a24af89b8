"""The numbers behind the cost page: score against each cost, overall and in each task."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from ...core.setups import NO_READER
from ...scoring.board import Board, Loss
from ...scoring.costs import COSTS, cost_of, pareto_front, whole_cost, written_cost
from ...scoring.report.numbers import share
from ...scoring.report.tables import costed_task, provenance_mark
from ...scoring.results import Entry
from ..wording import interval, number, spaced

LOG_FROM = 20
"""The axis is logarithmic if the highest cost is this many times the lowest that is not 0."""
MOST_TICKS = 5
ASIDE = 0.24
"""How far beyond its ends the axis puts the costs that lie outside, as a share of its length."""
PARTIAL = "It answers only some of the questions."
Ticks = list[tuple[float, str]]


def shows_context_read(part: Board) -> bool:
    """Whether a table of the board gets that column. Only the KV rows are worth many dashes."""
    task = costed_task(part)
    giving = [entry for entry in part.entries if cost_of(entry, "keys_read", task)]
    return 2 * len(giving) >= len(part.entries) or part.reference in giving


def cost_views(board: Board) -> dict[str, Any]:
    """A view for each score. The overall score's has the name ""."""
    losses = {entry.name: board.loss_of(entry) for entry in board.entries}
    return {task or "": _view(board, task, losses) for task in board.columns}


def _view(board: Board, task: str | None, losses: dict[str, Loss | None]) -> dict[str, Any]:
    scored = [entry for entry in board.entries if entry.score_in(task)]
    scored.sort(key=lambda entry: -_score(entry, task))
    control = board.control_in(task)
    return {
        "score": _score_title(board, task),
        "rows": [_row(e, task, losses[e.name]) for e in scored],
        "control": control and _score(control, task),
        "lacking": [e.name for e in board.entries if not e.stale and not e.score_in(task)],
        "stale": [entry.name for entry in board.entries if entry.stale],
        "charts": {kind: _chart(scored, kind, task) for kind in COSTS},
    }


def _score_title(board: Board, task: str | None) -> str:
    if task is None:
        return "overall score"
    metric = spaced(board.tasks[task].headline)
    return f"{metric} in {task}" if len(board.suite.tasks) > 1 else metric


def _score(entry: Entry, task: str | None) -> float:
    return score.value if (score := entry.score_in(task)) else 0


def _is_partial(entry: Entry, task: str | None) -> bool:
    return task in entry.tasks and entry.tasks[task].partial


def _row(entry: Entry, task: str | None, loss: Loss | None) -> dict[str, Any]:
    score = entry.score_in(task)
    assert score
    budget = entry.metadata.get("budget")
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
        "mark": provenance_mark(entry, task),
        "caveat": entry.caveat or (PARTIAL if _is_partial(entry, task) else None),
        "about": ", ".join(filter(None, [_model_of(entry), budget and f"budget {share(budget)}"])),
        "fails_control": entry.fails_control(task),
        "score": score,
        "text": [number(score.value), interval(score)],
        "costs": costs,
        "loss": _loss_cells(loss, task) if loss and task in loss.differences else None,
    }


def _loss_cells(loss: Loss, task: str | None) -> dict[str, Any]:
    difference, same = loss.differences[task], f"{share(loss.same[task])} same"
    text = [number(difference.value, True), interval(difference, True), same]
    return {"value": difference.value, "text": text}


def _chart(entries: list[Entry], kind: str, task: str | None) -> dict[str, Any]:
    """An entry is drawn only if every question gives the cost.

    The front has neither a control nor an entry that is not significantly above one: reading
    nothing is always the cheapest.
    """
    drawn = [(e, cost) for e in entries if (cost := whole_cost(e, kind, task)) is not None]
    drawn.sort(key=lambda pair: pair[1])
    rivals = {
        entry.name: (cost, _score(entry, task))
        for entry, cost in drawn
        if entry.is_ranked and not (entry.fails_control(task) or _is_partial(entry, task))
    }
    front = pareto_front(list(rivals.values()))
    return {
        "drawn": [entry.name for entry, _ in drawn],
        "partial": [entry.name for entry, _ in drawn if _is_partial(entry, task)],
        "front": [name for name, point in rivals.items() if point in front],
        "families": _families([entry for entry, _ in drawn]),
        "axis": axis_of([cost for _, cost in drawn], COSTS[kind].written),
    }


def _model_of(entry: Entry) -> str:
    """The model's name, without any sign that Plotly would take for HTML."""
    model = entry.metadata.get("model", NO_READER)
    return "" if model == NO_READER else re.sub(r"[<>&$]", "", model)


def _families(entries: list[Entry]) -> list[tuple[str, list[str]]]:
    """A line joins the budgets of one method on one model. It names the model where that tells
    two lines apart."""
    families: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for entry in entries:
        if family := entry.metadata.get("family"):
            families[family].setdefault(_model_of(entry), []).append(entry.name)
    return [
        (f"{family}, {model}" if model and len(models) > 1 else family, names)
        for family, models in sorted(families.items())
        for model, names in sorted(models.items())
        if names[1:]
    ]


@dataclass(frozen=True)
class Axis:
    log: bool
    ticks: Ticks
    places: list[float]
    """Where each cost is drawn."""
    breaks: list[float]
    """Where the scale ends. The marks beyond a break stand together, at a tick of their own."""


def axis_of(costs: Sequence[float], written: Callable[[float], str]) -> Axis:
    paid = sorted(cost for cost in costs if cost > 0)
    if not paid or paid[-1] <= LOG_FROM * paid[0]:
        ticks = _even_ticks(max(paid, default=1))
        return Axis(False, [(tick, written(tick)) for tick in ticks], list(costs), [])

    low, high = _bulk(paid)
    step = max(2, high / low) ** ASIDE
    ticks, breaks = [(tick, written(tick)) for tick in _log_ticks(low, high)], []
    if min(costs) < low:
        ticks.insert(0, (low / step, "less" if paid[0] < low else "0"))
        breaks.append(low / math.sqrt(step))
    if paid[-1] > high:
        ticks.append((high * step, "more"))
        breaks.append(high * math.sqrt(step))
    places = [low / step if cost < low else high * step if cost > high else cost for cost in costs]
    return Axis(True, ticks, places, breaks)


def _bulk(paid: list[float]) -> tuple[float, float]:
    """The range of these sorted costs, without a few far-off ones that would squeeze the rest.

    A tenfold gap ends a group. The largest group gets the axis if it has two thirds of the costs,
    and would otherwise get under half of the axis.
    """
    groups = [[paid[0]]]
    for before, cost in pairwise(paid):
        if cost > 10 * before:
            groups.append([])
        groups[-1].append(cost)
    most = max(groups, key=len)
    is_squeezed = (most[-1] / most[0]) ** 2 < paid[-1] / paid[0]
    kept = most if is_squeezed and 3 * len(most) >= 2 * len(paid) else paid
    return kept[0], kept[-1]


def _even_ticks(highest: float) -> list[float]:
    rough = highest / (MOST_TICKS - 1)
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    return [count * step for count in range(MOST_TICKS + 1)]


def _log_ticks(low: float, high: float) -> list[float]:
    """The finest round values of which few enough lie in the range, or else its two ends."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for factors in ((1, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        rounds = (factor * 10.0**power for power in powers for factor in factors)
        if len(ticks := [each for each in rounds if low <= each <= high]) <= MOST_TICKS:
            return ticks if ticks[1:] else sorted({low, high})
    return ticks[:: math.ceil(len(ticks) / MOST_TICKS)]
