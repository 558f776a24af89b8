"""An answer that lists which of some numbered statements are true."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from ..answered import Fault, Prediction
from ..episodes import Asked, Query
from .form import BREAK, Reading

HOW_TO_REPLY = (
    'Reply with two lines. After "True:", give the numbers of the statements that are true. '
    'After "Unsure:", give the numbers of those that you cannot judge.'
)


class FactList:
    name = "facts"
    nothing = Reading(())

    def prompt(self, instruction: str, asked: Asked) -> str:
        return BREAK.join(
            [f"{instruction} {asked.text}", "\n".join(_numbered(asked.facts)), HOW_TO_REPLY]
        )

    def lookups(self, asked: Asked) -> Sequence[str]:
        return asked.facts

    def read(self, reply: str, asked: Asked, *, cut: bool) -> Reading | None:
        from .fact_replies import read_facts

        # A cut may have fallen inside a number.
        labels = read_facts(reply.rstrip("0123456789") if cut else reply, asked.facts)
        if labels is None:
            return None
        true, unsure = (sorted(n for n in labels if labels[n] == k) for k in ("true", "unsure"))
        return Reading(true, unsure)

    def faults(self, asked: Asked | Query, prediction: Prediction) -> Iterator[Fault]:
        answer, line, facts = prediction.answer, prediction.line, len(asked.facts)
        if isinstance(answer, str):
            message = "This question takes a list of the facts believed true, such as [1, 4, 9]."
            yield Fault("error", "wrong-type", message, line)
        if not isinstance(answer, tuple):
            return
        if (highest := max((*answer, *prediction.unsure), default=0)) > facts:
            message = "There is no such fact. Number a question's facts from 1:"
            detail = f"{asked.id} has {facts} facts, not {str(highest)[:20]}"
            yield Fault("error", "fact-out-of-range", message, line, detail)
        if not set(answer).isdisjoint(prediction.unsure):
            message = 'A fact is in both "prediction" and "unsure". It counts as not claimed.'
            yield Fault("warning", "claimed-and-unsure", message, line)

    def references(self, query: Query, given: object) -> tuple[str | int, ...]:
        last = len(query.facts)
        if not isinstance(given, list) or not all(type(n) is int and 0 < n <= last for n in given):
            raise ValueError(f"the numbers of all the true facts, from 1 to {last}, as a list")
        return tuple(sorted(set(given)))

    def right_answers(self, query: Query) -> Sequence[tuple[int, ...]]:
        return [tuple(map(int, query.answers))]

    def agrees(self, query: Query, given: object) -> bool:
        return set(re.findall(r"\d+", str(given))) == set(map(str, query.answers))

    def gist(self, prediction: Prediction) -> str:
        return _listed(sorted(prediction.claimed))

    def shown_question(self, query: Query) -> list[tuple[str, list[str]]]:
        return [
            ("Facts", _numbered(query.facts)),
            ("Reference", [f"True: {_listed(query.answers)}"]),
        ]

    def shown_answer(self, prediction: Prediction) -> str:
        unsure = f". Unsure: {_listed(prediction.unsure)}" if prediction.unsure else ""
        return f"True: {self.gist(prediction)}{unsure}"


def _numbered(facts: Sequence[str]) -> list[str]:
    return [f"{number}. {fact}" for number, fact in enumerate(facts, 1)]


def _listed(numbers: Iterable[object]) -> str:
    return ", ".join(map(str, numbers)) or "none"


FACTS = FactList()
