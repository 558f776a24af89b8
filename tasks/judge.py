"""What a task type declares so that a model can judge its replies."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ..core.episodes import KeyedQuestion
from ..core.prediction import Prediction
from ..core.storage import digest
from .metrics import Parts, mean_of
from .sheet import AnswerSheet

UNREADABLE = "unreadable"
REPLY_TAG = re.compile(r"<(?=/?reply)", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Judge:
    template: str
    """The prompt for one check. It has `{reply}`, `{check}`, and the keys that `material` gives."""
    material: Callable[[KeyedQuestion], Mapping[str, object]]
    checks: Mapping[str, str]
    """Each check's name, and the question that the model answers with yes or no."""
    outcomes: tuple[str, ...]
    """Each becomes a metric: the share of the replies with that outcome. The first is a pass."""
    outcome: Callable[[Mapping[str, bool | None]], str]
    """The outcome of a reply whose checks could all be read. It need not be one of `outcomes`."""
    reply: Callable[[Prediction], str] = lambda prediction: prediction.text
    """The part of a prediction that the model is shown."""

    @property
    def metrics(self) -> tuple[str, ...]:
        return (*self.outcomes, UNREADABLE)

    @property
    def prompt_digest(self) -> str:
        return digest(self.template, self.checks)

    def prompts(self, question: KeyedQuestion, prediction: Prediction) -> dict[str, str]:
        """The prompt for each check. A reply cannot close the tag that it stands in."""
        shown = {**self.material(question), "reply": REPLY_TAG.sub("&lt;", self.reply(prediction))}
        return {
            name: self.template.format(**shown, check=check) for name, check in self.checks.items()
        }

    def measure(self, sheet: AnswerSheet) -> dict[str, Parts]:
        verdicts = [sheet.verdicts[question.id] for question, _ in sheet.pairs]
        found = [self.outcome(each.checks) if each.is_readable else UNREADABLE for each in verdicts]
        return {name: mean_of([each == name for each in found]) for name in self.metrics}
