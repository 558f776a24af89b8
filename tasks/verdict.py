"""A line of `verdicts.jsonl`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from ..core.episodes import KeyedQuestion
from ..core.prediction import Prediction
from ..core.storage import digest


@dataclass(frozen=True)
class Verdict:
    """What a judging model said of one reply."""

    id: str
    judge: str
    """The model's name."""
    prompt: str
    """A hash of the judge's prompts."""
    prediction: str
    """A hash of what the judge was shown: see `judged_digest`."""
    checks: Mapping[str, bool | None]
    """Each check that the task type's judge declares. None means that it could not be read."""

    @property
    def is_readable(self) -> bool:
        return None not in self.checks.values()

    def as_line(self) -> dict[str, Any]:
        """In the file, each check is a key of the line itself."""
        line = asdict(self)
        checks = line.pop("checks")
        return {"format": 1, **line, **checks}


def judged_digest(question: KeyedQuestion, prediction: Prediction) -> str:
    """The hash that ties a verdict to the reply, the question and the references."""
    return digest(prediction.text, question.text, question.answers)
