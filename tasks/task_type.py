"""What a task type declares."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..core.episodes import KeyedQuestion
from ..core.prediction import Prediction
from .fair_play import Rule
from .forms import Form
from .forms.free_text import FREE_TEXT
from .judge import Judge
from .metrics import Parts
from .needs import Holds, holds_words
from .sheet import AnswerSheet


class Curve(NamedTuple):
    """A chart of the retention page: a metric along `distance`, `delay` or `sessions`."""

    along: str
    metric: str | None = None
    """Without a metric, the chart shows the task's headline."""
    with_human: bool = False
    """Whether the chart has a line at the task's `human_accuracy`."""
    about: str = ""


class Outcomes(NamedTuple):
    """What the site calls one answer, by its score."""

    high: str
    middle: str
    low: str
    high_from: float
    low_under: float


EXACT = Outcomes("right", "partly right", "wrong", 100, 0.05)
OVERLAP = Outcomes("high overlap", "some overlap", "low overlap", 80, 30)
"""A metric that counts shared words cannot know that an answer is right, or that it is wrong."""


@dataclass(frozen=True, kw_only=True)
class TaskType:
    about: str
    """A sentence for readers."""
    instruction: str
    """What a model is told with each question."""
    wording: int = 1
    """Raise this when the instruction changes. It is part of a row's setup."""
    max_new_tokens: int
    form: Form = FREE_TEXT
    shapes: tuple[str, ...] = ("sequence", "flat")
    """The shapes that its rows may have, by their names in `suites/shapes`. Rows are read as the
    first shape that they fit, or else as the last."""
    quotes_context: bool = False
    """Whether the references stand in the context, and so locate the evidence."""
    may_be_unanswerable: bool = False
    """Whether a row may have `[]` as its answers."""
    value_kinds: tuple[str, ...] = ()
    """If there are any, each row must name one as its `value_kind`."""

    measure: Callable[[AnswerSheet], dict[str, Parts]]
    headlines: tuple[str, ...]
    """The metrics that can be ranked, since more is better."""
    extra_metrics: Mapping[str, Callable[[AnswerSheet], Parts]] = field(default_factory=dict)
    """Metrics that a task has only if its suite file asks for them."""
    need_a_reader: tuple[str, ...] = ()
    """The metrics that mean nothing for a system that only quotes what it retrieved."""
    version: int
    """Raise the version whenever a score can change. It is part of every signature."""
    judge: Judge | None = None
    fair_play: tuple[Rule, ...]

    holds: Holds = holds_words
    """Whether some texts hold what a question's answer needs."""
    is_answerable: Callable[[KeyedQuestion], bool] = lambda _: True
    full_marks: Mapping[str, Callable[[KeyedQuestion, Prediction], bool]] = field(
        default_factory=dict
    )
    """How to tell a right answer, for each headline that may give one a little under 100."""

    curves: tuple[Curve, ...] = (Curve("distance"), Curve("delay"))
    asks_again: bool = False
    """Whether the same things are asked about from near and from far."""
    outcomes: Outcomes | None = OVERLAP
    """This is None where an answer, such as a summary or a list, can only score more or less."""
    graded: Callable[[KeyedQuestion, Prediction], str] = lambda _, prediction: prediction.text
    """The part of a reply that the headline grades."""
    meanings: Mapping[str, str]
    """What each metric measures, and what it cannot see, for readers."""

    @property
    def headline(self) -> str:
        """The metric that is ranked, unless a suite file chooses another of `headlines`."""
        return self.headlines[0]
