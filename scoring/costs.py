"""What an entry says that it costs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..core.setups import shipped_system
from .report import numbers
from .results import Entry, TaskScore


class CostKind(NamedTuple):
    title: str
    about: str
    written: Callable[[float], str]
    usage: tuple[str, ...] = ()
    """The keys of `usage` whose sum is this cost. Without the first key, there is no cost."""


COSTS = {
    "budget": CostKind("Budget", "The share of the context that it is set to use", numbers.share),
    "keys_read": CostKind(
        "Context read",
        "The share of the context that was attended to or retrieved",
        numbers.share,
        ("attended_share",),
    ),
    "memory": CostKind("Memory", "Bytes kept of the context", numbers.size, ("memory_bytes",)),
    "tokens": CostKind(
        "Tokens",
        "Tokens in and out, per question",
        numbers.count,
        ("input_tokens", "output_tokens"),
    ),
    "latency": CostKind(
        "Latency", "Time per question, with the time spent reading", numbers.seconds, ("latency_s",)
    ),
    "money": CostKind("Money", "US dollars per question", numbers.dollars, ("cost_usd",)),
}


class Cost(NamedTuple):
    value: float
    """The mean over the questions that give it."""
    given: int
    """How many questions give the part of it that is given least often, and give it whole."""
    questions: int

    @property
    def is_complete(self) -> bool:
        return self.given == self.questions


def cost_of(entry: Entry, kind: str, task: str | None = None) -> Cost | None:
    """An entry's cost in one task, or over all tasks.

    Costs compare only over the same tasks, so an entry has no cost where it has no score. Its
    budget is a setting, and so holds everywhere. A cost that is 0 throughout was not measured, and
    a budget of 0, such as that of a recent window, says nothing of what is read.
    """
    scores = [score for name, score in entry.tasks.items() if task in (None, name)]
    questions, keys = sum(score.answered for score in scores), COSTS[kind].usage
    if not keys:
        declared = entry.metadata.get(kind)
        return Cost(declared, questions, questions) if declared else None
    if entry.score_in(task) is None:
        return None
    if kind == "memory" and "chat" in (
        shipped_system(entry.metadata),
        entry.metadata.get("method"),
    ):
        return None  # Its stored rows give the prompt's bytes, and not what the server keeps.
    given = {key: sum(score.usage_given.get(key, 0) for score in scores) for key in keys}
    means = [mean_usage(scores, key) or 0 for key in keys]
    lacking = sum(score.usage_given.get("incomplete", 0) for score in scores)
    whole = max(0, min(given.values()) - (lacking if kind in ("tokens", "money") else 0))
    return Cost(sum(means), whole, questions) if given[keys[0]] and sum(means) else None


def mean_usage(scores: Sequence[TaskScore], key: str) -> float | None:
    """The mean of one key of `usage`, over the questions of these tasks that give it."""
    given = [(s.usage[key], s.usage_given[key]) for s in scores if s.usage_given.get(key)]
    return sum(mean * n for mean, n in given) / sum(n for _, n in given) if given else None


def whole_cost(entry: Entry, kind: str, task: str | None = None) -> float | None:
    """An entry's cost, or None unless every question gives it."""
    cost = cost_of(entry, kind, task)
    return cost.value if cost and cost.is_complete else None


def written_cost(entry: Entry, kind: str, task: str | None = None) -> str:
    if (cost := cost_of(entry, kind, task)) is None:
        return numbers.NONE
    written = COSTS[kind].written(cost.value)
    return written if cost.is_complete else f"{written} (incomplete)"


def pareto_front(points: Sequence[tuple[float, float]]) -> set[tuple[float, float]]:
    """The (cost, score) points for which no other point is both as cheap and as good."""
    front, best = set(), float("-inf")
    for cost, score in sorted(points, key=lambda point: (point[0], -point[1])):
        if score > best:
            front.add((cost, score))
            best = score
    return front
