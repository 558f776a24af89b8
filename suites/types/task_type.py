"""What a task type declares."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..answered import Answered
from ..formats import FLAT, SEQUENCE, Shape
from ..forms import FREE_TEXT, Form
from .fair_play import Rule
from .parts import Parts


class Judge(NamedTuple):
    """Questions about a reply, which a model answers with yes or no."""

    case: str
    """The prompt, with `{preference}`, `{request}`, `{reply}` and `{check}`."""
    checks: Mapping[str, str]


class Curve(NamedTuple):
    """A chart of the retention page: a metric along `distance`, `delay` or `sessions`."""

    along: str
    metric: str | None = None
    """None is the task's headline."""
    with_human: bool = False
    """Whether the task's `human_accuracy` is a line on it."""
    about: str = ""


@dataclass(frozen=True, kw_only=True)
class TaskType:
    about: str
    """A sentence for readers."""
    instruction: str
    """What a model is told before each question."""
    max_new_tokens: int
    form: Form = FREE_TEXT
    shapes: tuple[Shape, ...] = (SEQUENCE, FLAT)
    """The shapes that its rows may have. The first that fits is read, or else the last."""
    quotes_context: bool = False
    """Whether the references stand in the context, and so locate the evidence."""

    measure: Callable[[Answered], dict[str, Parts]]
    headlines: tuple[str, ...]
    """The metrics that can be ranked, since more is better. The first is the default."""
    extra_metrics: Mapping[str, Callable[[Answered], Parts]] = field(default_factory=dict)
    """Those that a task has only if it asks for them."""
    chance: Mapping[str, float] = field(default_factory=dict)
    """What guessing scores, where that is not 0. `reach` is measured above it."""
    version: int
    """Raise it when a score can change. It is part of every signature."""
    judge: Judge | None = None
    fair_play: tuple[Rule, ...]

    curves: tuple[Curve, ...] = (Curve("distance"), Curve("delay"))
    asks_again: bool = False
    """Whether it asks about the same things from near and from far."""
    caveats: Mapping[str, str] = field(default_factory=dict)
    """What a reader must know of a headline, by its name."""
