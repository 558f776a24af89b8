"""Finding what a file's records call their prediction, their question and their reference."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ....core.errors import BenchError
from ....validator.references import REFERENCE_KEYS
from .records import Record, search

PREDICTION_KEYS = (
    *("prediction", "pred", "predictions", "predicted_answer", "response", "generated_answer"),
    *("model_answer", "output", "generation", "completion", "hypothesis", "filtered_resps"),
)
QUESTION_KEYS = ("question", "query", "doc.question", "doc.query", "doc.input")
EITHER = "answer"
"""A prediction in some files, and a reference in others."""


@dataclass(frozen=True)
class Keys:
    prediction: str | None = None
    question: str | None = None
    reference: str | None = None

    def found_in(self, records: list[Record]) -> Keys:
        """Those that were not given take the usual names."""
        for role, key in vars(self).items():
            if key and not _present([key], records):
                raise BenchError(f"--{role} {key}: no record has it. {_listed(records)}")
        taken = set(vars(self).values())
        references = _present([key for key in REFERENCE_KEYS if key not in taken], records)
        either = _present({EITHER} - taken, records)
        is_a_prediction = bool(self.reference or references)
        predictions = _present([key for key in PREDICTION_KEYS if key not in taken], records)
        predictions += either * is_a_prediction
        if not self.prediction and len(predictions) != 1:
            doubt = f"{' or '.join(predictions)} could be" if predictions else "No usual key is"
            raise BenchError(
                f"{doubt} the prediction. Name its key with --prediction. {_listed(records)}"
            )
        return Keys(
            self.prediction or predictions[0],
            self.question or next(iter(_present(QUESTION_KEYS, records)), None),
            self.reference or next(iter(references + either * (not is_a_prediction)), None),
        )


@dataclass(frozen=True)
class Row:
    number: int
    """Its place in the file, from 1."""
    record: Record
    prediction: Any
    question: str | None
    reference: Any

    @classmethod
    def of(cls, number: int, record: Record, keys: Keys) -> Row:
        prediction, question = _value(record, keys.prediction), _value(record, keys.question)
        # lm-eval wraps each reply in a list or two.
        while isinstance(prediction, list) and [type(p) for p in prediction] in ([str], [list]):
            [prediction] = prediction
        question = None if question is None else str(question)
        return cls(number, record, prediction, question, _value(record, keys.reference))

    def get(self, key: str) -> Any:
        return _value(self.record, key)


def _value(record: Record, key: str | None) -> Any:
    """A key as it stands, in any letter case, or else as a dotted path."""
    if key is None or key in record:
        return record.get(key or "")
    for name, value in record.items():
        if str(name).strip().lower() == key:
            return value
    return search(key, record, "The key") if set(key) & set(".[") else None


def _present(keys: Iterable[str], records: list[Record]) -> list[str]:
    return [key for key in keys if any(_value(each, key) is not None for each in records[:100])]


def _listed(records: list[Record]) -> str:
    return f"The first record has: {', '.join(str(key)[:40] for key in records[0])}."
