"""The numbers behind the retention and length pages: their tables' columns, and their curves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from statistics import median
from typing import Any, NamedTuple

from ...core.episodes import AnswerKey
from ...scoring.board import PREFIX, Board, Category, categories_of
from ...scoring.results import Entry, Slice
from ...suites.cache import answer_key
from ...tasks.task_type import Curve
from ..wording import band_label, interval, number, slice_label, spaced, tokens

AT_FIRST = 6


class _Axis(NamedTuple):
    title: str
    x_title: str
    place: Callable[[str, Slice], tuple[float, str] | None]
    """Gives a slice's place on the axis and its tick, or None if it does not lie on it."""
    window: Callable[[AnswerKey], float | None] = lambda _: None
    log_x: bool = False
    ticks: Callable[[AnswerKey], list[tuple[float, str]]] | None = None
    """The axis's own ticks, which then stand in place of the slices'."""


class Column(NamedTuple):
    """A column of a table of slices."""

    slice: str
    head: str
    metric: str


def bands_of(board: Board, task: str) -> list[Column]:
    fullest = board.tasks[task]
    bands = (name for name in fullest.slices if name.startswith("distance_"))
    return [Column(name, band_label(name), fullest.headline) for name in bands]


def groups_of(board: Board, task: str) -> list[Column]:
    """The slices that the data names: its categories, and then any others."""
    own = {
        name
        for question in answer_key(board.suite.tasks[task]).questions
        for name in question.slices
    }
    fullest = board.tasks[task]
    categories = [
        Column(each.slice, each.label, each.metric) for each in categories_of(board, task)
    ]
    others = (name for name in fullest.slices if name in own)
    columns = categories + [Column(name, slice_label(name), fullest.headline) for name in others]
    scored = {
        (name, metric)
        for score in board.scores_in(task)
        for name, part in score.slices.items()
        for metric in filter(part.metrics.get, part.metrics)
    }
    return [column for column in columns if (column.slice, column.metric) in scored]


def categories_in(board: Board, tasks: Iterable[str]) -> dict[str, str]:
    """What the suite file says of the categories, and other named slices, that these tasks have."""
    names = {name.removeprefix(PREFIX) for task in tasks for name in board.tasks[task].slices}
    return {name: about for name, about in board.suite.categories.items() if name in names}


def retention_view(board: Board, task: str) -> dict[str, Any]:
    """The curves that the task's type declares. The entries that forget most come first."""
    gaps = {e.name: e.tasks[task].retention_gap for e in board.entries if task in e.tasks}
    order = sorted(gaps, key=lambda name: -(gap.value if (gap := gaps[name]) else -100))
    charts = (_chart(board, task, curve) for curve in board.suite.tasks[task].kind.curves)
    return {
        "charts": list(filter(None, charts)),
        "order": order,
        "at_first": order[:4],
        "which": ": those with the largest retention gap",
        "lack": task,
    }


def _chart(board: Board, name: str, curve: Curve) -> dict[str, Any] | None:
    task, axis = board.suite.tasks[name], AXES[curve.along]
    key, metric = answer_key(task), curve.metric or task.headline
    places = {
        label: place
        for label, part in board.tasks[name].slices.items()
        if (place := axis.place(label, part)) and part.has_enough_episodes(len(key.episodes))
    }
    if len(places) < 2:
        return None
    series = {
        entry.name: [
            {
                "x": x,
                "score": score,
                "text": f"{slice_label(label)}: {number(score.value)} ({interval(score)})",
            }
            for label, (x, _) in places.items()
            if (part := entry.tasks[name].slices.get(label)) and (score := part.metrics.get(metric))
        ]
        for entry in board.entries
        if name in entry.tasks
    }
    levels = []
    if curve.with_human and task.human_accuracy is not None:
        levels.append((f"human {number(task.human_accuracy)} (published)", task.human_accuracy))
    if (control := board.control_in(name)) and metric == task.headline:
        levels.append((f"control {number(value := control.tasks[name].score.value)}", value))
    return {
        "id": f"{name}-{curve.metric or curve.along}",
        "title": axis.title.format(metric=spaced(metric).capitalize()),
        "x_title": axis.x_title,
        "y_title": spaced(metric),
        "series": series,
        "ticks": axis.ticks(key) if axis.ticks else list(places.values()),
        "log_x": axis.log_x,
        "window": axis.window(key),
        "levels": levels,
        "about": curve.about,
    }


def _distance(name: str, part: Slice) -> tuple[float, str] | None:
    if not name.startswith("distance_"):
        return None
    return max(1, part.median_distance or 0), band_label(name)


def _delay(name: str, _: Slice) -> tuple[float, str] | None:
    return {"immediate": (0, name), "delayed": (1, name)}.get(name)


def _sessions(name: str, _: Slice) -> tuple[float, str] | None:
    read = name.removeprefix("sessions_")
    return (int(read), read) if read != name else None


def _window_in_sessions(key: AnswerKey) -> float | None:
    """The place just before the session that usually pushes the first one out of the window."""
    farthest: dict[int, dict[int, int]] = defaultdict(dict)
    for row, episode in enumerate(key.episodes):
        for question in episode:
            seen = farthest[question.sessions or 0]
            seen[row] = max(seen.get(row, 0), question.distance or 0)
    beyond = [read for read, each in farthest.items() if median(each.values()) > key.window_tokens]
    return min(beyond) - 0.5 if beyond else None


AXES = {
    "distance": _Axis(
        "{metric} by distance from the evidence",
        "tokens since the evidence (each band’s median)",
        _distance,
        lambda key: key.window_tokens,
        log_x=True,
        ticks=lambda key: [(edge, tokens(edge)) for edge in key.band_edges],
    ),
    "delay": _Axis("Asked at once, or after a later text", "", _delay),
    "sessions": _Axis("{metric} by sessions read", "sessions read", _sessions, _window_in_sessions),
}


def lengths_of(board: Board) -> dict[str, int]:
    """The tasks that have a `length` and a score, with that length, from short to long."""
    lengths = {name: size for name in board.tasks if (size := board.suite.tasks[name].length)}
    return dict(sorted(lengths.items(), key=lambda pair: pair[1]))


def kin_of(board: Board, boards: Sequence[Board]) -> list[Board]:
    """The boards that have the same tasks at other lengths."""
    suite = board.suite
    return [
        other
        for other in boards
        if lengths_of(other)
        and (other.suite.continues == suite.name or other.suite.name == suite.continues)
        and suite.tasks.keys().isdisjoint(other.suite.tasks)
    ]


def joined_with(board: Board, kin: Sequence[Board]) -> Board:
    """The board, in which each row also has the tasks of the same system's row on those boards."""
    for other in kin:
        twins = {_system_of(entry): entry.tasks for entry in other.entries if not entry.lower}
        entries = [replace(e, tasks=e.tasks | twins.get(_system_of(e), {})) for e in board.entries]
        suite = replace(board.suite, tasks=board.suite.tasks | other.suite.tasks)
        board = replace(board, suite=suite, entries=entries)
    return board


def _system_of(entry: Entry) -> tuple[object, ...]:
    return entry.name, entry.metadata.get("model"), entry.metadata.get("method"), entry.setup


def with_lengths(board: Board) -> list[Entry]:
    """The entries that have such a task, in the board's order."""
    tasks = lengths_of(board).keys()
    return [entry for entry in board.entries if tasks & entry.tasks.keys()]


def first_drawn(board: Board) -> list[Entry]:
    """The few that a chart opens with. The reference baseline and the control are among them."""
    entries, reference = with_lengths(board), board.suite.reference
    always = sorted(entries, key=lambda entry: not (entry.control or entry.name == reference))
    names = {entry.name for entry in always[:AT_FIRST]}
    return [entry for entry in entries if entry.name in names]


def kinds_by_length(board: Board) -> dict[str, dict[str, Category]]:
    """For each kind of question, by its label, its category in each task that has a length."""
    kinds: dict[str, dict[str, Category]] = {}
    for task in lengths_of(board):
        for category in categories_of(board, task):
            kinds.setdefault(category.label, {})[task] = category
    return kinds


def length_view(board: Board) -> dict[str, Any]:
    """The chart, laid out as the retention page's are, so that one script draws both."""
    lengths, entries = lengths_of(board), with_lengths(board)
    series = {
        entry.name: [
            {
                "x": size,
                "score": score,
                "text": f"{task}: {number(score.value)} ({interval(score)})",
            }
            for task, size in lengths.items()
            if (score := entry.score_in(task))
        ]
        for entry in entries
    }
    chart = {
        "id": "length",
        "title": "Score by context length",
        "x_title": "context length, in tokens",
        "y_title": " or ".join(dict.fromkeys(spaced(board.tasks[t].headline) for t in lengths)),
        "series": series,
        "ticks": [(size, tokens(size)) for size in lengths.values()],
        "log_x": True,
        "window": None,
        "levels": [],
        "about": "",
    }
    return {
        "charts": [chart],
        "order": list(series),
        "at_first": [entry.name for entry in first_drawn(board)],
        "lack": "a task that has a length",
        "which": ": the best, the control and any reference baseline",
    }
