"""An answer that lists which of some numbered statements are true."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from ...core.episodes import BareQuestion, KeyedQuestion
from ...core.finding import Finding
from ...core.prediction import Answer, Prediction
from .form import BREAK

HOW_TO_REPLY = (
    'Reply with two lines. After "True:", give the numbers of the statements that are true. '
    'After "Unsure:", give the numbers of those that you cannot judge.'
)


class FactList:
    name = "facts"
    nothing = Answer([])

    def prompt(self, instruction: str, asked: BareQuestion) -> str:
        return BREAK.join(
            [f"{instruction} {asked.text}", "\n".join(_numbered(asked.facts)), HOW_TO_REPLY]
        )

    def guess(self, asked: BareQuestion) -> Answer:
        """Believe every fact."""
        return Answer(list(range(1, len(asked.facts) + 1)))

    def lookups(self, asked: BareQuestion) -> Sequence[str]:
        return asked.facts

    def read(self, reply: str, asked: BareQuestion, *, cut: bool) -> Answer | None:
        from .fact_replies import read_facts

        # A cut may have fallen inside a number.
        labels = read_facts(reply.rstrip("0123456789") if cut else reply, asked.facts)
        if labels is None:
            return None
        true, unsure = (sorted(n for n in labels if labels[n] == k) for k in ("true", "unsure"))
        return Answer(true, unsure)

    def findings(
        self, asked: BareQuestion | KeyedQuestion, prediction: Prediction
    ) -> Iterator[Finding]:
        answer, line, facts = prediction.answer, prediction.line, len(asked.facts)
        if isinstance(answer, str):
            message = "This question takes a list of the facts believed true, such as [1, 4, 9]."
            yield Finding("error", "wrong-type", message, line)
        if not isinstance(answer, tuple):
            return
        if (highest := max((*answer, *prediction.unsure), default=0)) > facts:
            message = "There is no such fact. Number a question's facts from 1:"
            detail = f"{asked.id} has {facts} facts, not {str(highest)[:20]}"
            yield Finding("error", "fact-out-of-range", message, line, detail)
        if not set(answer).isdisjoint(prediction.unsure):
            message = 'A fact is in both "prediction" and "unsure". It counts as not claimed.'
            yield Finding("warning", "claimed-and-unsure", message, line)

    def references(self, question: KeyedQuestion, given: object) -> tuple[str | int, ...]:
        last = len(question.facts)
        if not isinstance(given, list) or not all(type(n) is int and 0 < n <= last for n in given):
            raise ValueError(f"the numbers of all the true facts, from 1 to {last}, as a list")
        return tuple(sorted(set(given)))

    def right_answers(self, question: KeyedQuestion) -> Sequence[tuple[int, ...]]:
        return [tuple(map(int, question.answers))]

    def agrees(self, question: KeyedQuestion, given: object) -> bool:
        return set(re.findall(r"\d+", str(given))) == set(map(str, question.answers))

    def gist(self, prediction: Prediction) -> str:
        return _listed(sorted(prediction.claimed))

    def shown_question(self, question: KeyedQuestion) -> list[tuple[str, list[str]]]:
        return [
            ("Facts", _numbered(question.facts)),
            ("Reference", [f"True: {_listed(question.answers)}"]),
        ]

    def shown_answer(self, prediction: Prediction) -> str:
        unsure = f". Unsure: {_listed(prediction.unsure)}" if prediction.unsure else ""
        return f"True: {self.gist(prediction)}{unsure}"


def _numbered(facts: Sequence[str]) -> list[str]:
    return [f"{number}. {fact}" for number, fact in enumerate(facts, 1)]


def _listed(numbers: Iterable[object]) -> str:
    return ", ".join(map(str, numbers)) or "none"


FACTS = FactList()
