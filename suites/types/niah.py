"""Needles in a haystack, scored by RULER's rule (Hsieh et al. 2024), with a cap on the length."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..answered import Answered, Fault
from .fair_play import ENOUGH, empty_answers, long_answers, one_answer
from .parts import Parts, mean_of
from .task_type import TaskType

SCORED_CHARACTERS = 1000


def recall(answer: str, references: Sequence[object]) -> float:
    scored = answer[:SCORED_CHARACTERS].lower()
    return sum(str(reference).lower() in scored for reference in references) / len(references)


def measure(task: Answered) -> dict[str, Parts]:
    return {"recall": mean_of([recall(p.text, query.answers) for query, p in task.pairs])}


def many_guesses(task: Answered) -> Iterator[Fault]:
    """Many values in one answer: a list of every needle holds the right one."""
    many = sum(
        sum(any(map(str.isdigit, word)) for word in prediction.text.replace(",", " ").split())
        > 4 * len(query.answers) + 4
        for query, prediction in task.pairs
        if 40 < len(prediction.text) <= SCORED_CHARACTERS
    )
    if many >= max(ENOUGH, len(task.pairs) / 4):
        message = f"{many:,} answers list far more values than were asked for."
        yield Fault("warning", "stuffed-answer", message)


NIAH = TaskType(
    about="Find the values that were hidden in long texts.",
    instruction="Answer from the text above. Give only the value or values asked for.",
    max_new_tokens=128,
    quotes_context=True,
    measure=measure,
    headlines=("recall",),
    version=2,
    fair_play=(one_answer, empty_answers, long_answers(SCORED_CHARACTERS), many_guesses),
)
