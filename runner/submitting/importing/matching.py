"""Matching a file's rows to a suite's questions: by id, else by question, else by order."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from ....core.episodes import KeyedQuestion
from ....core.errors import BenchError
from ....core.words import squeezed
from ....validator.problems import quoted
from ....validator.references import References
from .rows import Row

SHOWN = 5
MOST_CHANGED = 0.2
"""The share of rows, matched by their question, whose reference may have been fixed."""


@dataclass
class Matching:
    by: str
    pairs: dict[str, Row] = field(default_factory=dict)
    """By the question's id."""
    doubts: list[str] = field(default_factory=list)
    advice: str = ""
    repeats: int = 0
    """Rows whose question the suite asks more than once."""
    agreeing: int = 0
    changed: int = 0
    """Rows whose reference is the suite's, and rows with another."""

    def place(self, row: Row, id: str) -> None:
        if (first := self.pairs.setdefault(id, row)) is not row:
            self.doubts.append(f"row {row.number} repeats row {first.number}: both answer {id}")

    def require_certain(self) -> None:
        if self.doubts:
            lines = [f"  {doubt}" for doubt in self.doubts[:SHOWN]]
            raise BenchError(
                "\n".join(
                    [
                        f"Matching by {self.by} leaves {len(self.doubts):,} in doubt. The first:",
                        *lines,
                        f"Nothing was written. {self.advice}".strip(),
                    ]
                )
            )


def matched(rows: list[Row], known: References, *, trust_order: bool) -> Matching:
    if any(str(row.get("id")).count("/") == 3 for row in rows):
        matching = _by_id(rows, known)
    elif any(row.question for row in rows):
        matching = _by_question(rows, known, trust_order)
    else:
        return _by_order(rows, known, trust_order)
    _check_references(matching, known)
    answered = {task.name for task in known.covering(matching.pairs)}
    matching.doubts += [
        f"no row answers {id}: {quoted(question.text)}"
        for id, question in known.questions.items()
        if id not in matching.pairs and known.tasks[id].name in answered and known.is_scored(id)
    ]
    return matching


def _by_id(rows: list[Row], known: References) -> Matching:
    matching = Matching("id")
    for row in rows:
        question = known.questions.get(id := str(row.get("id")))
        if question is None:
            matching.doubts.append(f"row {row.number}: there is no question {quoted(id)}")
        elif row.question and squeezed(question.text) not in squeezed(row.question):
            matching.doubts.append(
                f"row {row.number} asks {quoted(row.question)}, but {id} is {quoted(question.text)}"
            )
        else:
            matching.place(row, id)
    return matching


def _by_question(rows: list[Row], known: References, trust_order: bool) -> Matching:
    matching = Matching("question", advice="Check --suite, --task and --question.")
    alike: dict[bytes, list[KeyedQuestion]] = defaultdict(list)
    for question in known.questions.values():
        alike[squeezed(question.text)].append(question)
    guessed: list[Row] = []
    for row in rows:
        if not (questions := alike.get(squeezed(row.question or ""))):
            matching.doubts.append(f"row {row.number}: there is no question {quoted(row.question)}")
            continue
        matching.repeats += len(questions) > 1
        questions = [
            question for question in questions if known.agrees(question.id, row.reference)
        ] or questions
        guessed += [row] * (len({question.answers for question in questions}) > 1)
        matching.place(
            row, next((q for q in questions if q.id not in matching.pairs), questions[0]).id
        )

    numbers = [matching.pairs[id].number for id in known.questions if id in matching.pairs]
    is_in_order = len(guessed) < len(rows) and all(a < b for a, b in pairwise(numbers))
    if guessed and not (is_in_order or trust_order):
        matching.advice = "Add ids or references to the file, or vouch for it with --trust-order."
        matching.doubts += [
            f"row {row.number}: only its place tells which {quoted(row.question)} it answers"
            for row in guessed
        ]
    return matching


def _by_order(rows: list[Row], known: References, trust_order: bool) -> Matching:
    """Against the task, or the whole suite, that the rows fit best."""
    if all(type(row.get("doc_id")) is int for row in rows):  # lm-eval's own order
        rows = sorted(rows, key=lambda row: row.get("doc_id"))
    by_task: dict[str, list[str]] = defaultdict(list)
    for id, task in known.tasks.items():
        by_task[task.name].append(id)
    choices = [*by_task.values(), list(known.questions)]
    choices += [[id for id in ids if known.is_scored(id)] for ids in choices]

    def fit(ids: list[str]) -> tuple[int, bool]:
        pairs = zip(ids, rows, strict=False)
        agreeing = sum(bool(known.agrees(id, row.reference)) for id, row in pairs)
        return agreeing, len(ids) == len(rows)

    ids = max(choices, key=fit)
    if len({each[0] for each in choices if each and fit(each) == fit(ids)}) > 1:
        raise BenchError(f"Say which task the file answers, with --task: {', '.join(by_task)}.")
    matching = Matching("order", dict(zip(ids, rows, strict=False)))
    if not trust_order:
        matching.advice = "If you know that the order is the suite's, add --trust-order."
        _check_references(matching, known)
        matching.doubts += [
            f"row {row.number} has no id, question or reference"
            for row in rows
            if row.reference is None
        ]
    if len(rows) != len(ids):
        matching.advice = f"The file has {len(rows):,} rows for {len(ids):,} questions."
        matching.doubts += [f"no row answers {id}" for id in ids[len(rows) :]]
        matching.doubts += [f"row {row.number} has no question left" for row in rows[len(ids) :]]
    return matching


def _check_references(matching: Matching, known: References) -> None:
    verdicts = {id: known.agrees(id, row.reference) for id, row in matching.pairs.items()}
    changed = {id: matching.pairs[id] for id, agrees in verdicts.items() if agrees is False}
    matching.agreeing, matching.changed = sum(map(bool, verdicts.values())), len(changed)
    is_few = len(changed) <= MOST_CHANGED * len(verdicts)
    matching.doubts[:0] = [
        f"row {row.number} has the reference {quoted(row.reference)}, but {id} has "
        f"{quoted(known.questions[id].answers)}"
        for id, row in changed.items()
        if not (row.question and is_few)
    ]
