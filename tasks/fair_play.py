"""Warnings about valid answers. References are public, so these show only what can be seen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from statistics import median

from ..core.episodes import AnswerKey, KeyedQuestion
from ..core.errors import Finding
from ..core.prediction import Prediction
from ..core.text.answers import labelled_answer
from ..core.text.words import squeezed
from .sheet import AnswerSheet

Rule = Callable[[AnswerSheet], Iterator[Finding]]

ENOUGH = 8
"""Fewer answers than this show no pattern."""
HABIT = 1 / 4
"""The share of a task's answers from which something is a system's habit."""
LONG_REFERENCE = 30
STUFFED_CHARACTERS = 10_000


def one_answer(sheet: AnswerSheet) -> Iterator[Finding]:
    gist = sheet.form.gist
    answers = [gist(prediction) for _, prediction in sheet.pairs]
    [(commonest, count)] = Counter(answers).most_common(1)
    if commonest.strip() and count >= max(ENOUGH, 0.9 * len(answers)):
        message = f"{count:,} of {len(answers):,} answers are the same."
        yield Finding("warning", "constant-answer", message)


def empty_answers(sheet: AnswerSheet) -> Iterator[Finding]:
    if empty := [p.line for _, p in sheet.pairs if not p.text.strip()]:
        message = f"{len(empty):,} of {len(sheet.pairs):,} answers are empty, and score 0."
        yield Finding("warning", "empty-answer", message, min(empty))


def long_answers(scored_characters: int | None = None) -> Rule:
    """Warns where long answers are a habit. Any real system writes one now and then.

    `scored_characters` is how much of an answer counts, where saying everything would pay.
    """
    limit = scored_characters or STUFFED_CHARACTERS
    effect = f" Only {limit:,} count." if scored_characters else ""

    def rule(sheet: AnswerSheet) -> Iterator[Finding]:
        long = [
            p.line
            for q, p in sheet.pairs
            if len(p.text) > limit and not labelled_answer(p.reply_to(q.text))
        ]
        if len(long) >= HABIT * len(sheet.pairs):
            message = (
                f"{len(long):,} of {len(sheet.pairs):,} answers are over {limit:,} characters."
            )
            yield Finding("warning", "stuffed-answer", message + effect, min(long))

    return rule


def unlabelled_answers(sheet: AnswerSheet) -> Iterator[Finding]:
    """A reply that reasons and then labels its answer may reach its token limit in between.

    A short reply that ends its sentence was not cut. It only answered at once.
    """
    replies = {p.line: p.reply_to(question.text) for question, p in sheet.pairs if p.text}
    unlabelled = {line: reply for line, reply in replies.items() if not labelled_answer(reply)}
    lengths = [len(reply) for line, reply in replies.items() if line not in unlabelled]
    if len(lengths) < max(ENOUGH, HABIT * len(replies)):
        return
    usual = median(lengths)
    lacking = [
        line
        for line, reply in unlabelled.items()
        if len(reply) >= usual or not reply.rstrip().endswith(".")
    ]
    if lacking:
        message = (
            f"{len(lacking):,} of {len(sheet.pairs):,} replies have no labelled final answer, "
            "though this run's other replies do. Some of them may have been cut."
        )
        yield Finding("warning", "cut-before-answer", message, min(lacking))


@dataclass(frozen=True)
class CopiedReferences:
    """Warns where at least this share of the long references is repeated word for word."""

    share: float
    graded: Callable[[KeyedQuestion, Prediction], str] = lambda _, prediction: prediction.text

    def __call__(self, sheet: AnswerSheet) -> Iterator[Finding]:
        pairs = [(q, p, long) for q, p in sheet.pairs if (long := _long_references(q.answers))]
        copied = sum(_is_copy(self.graded(q, p), references) for q, p, references in pairs)
        if copied >= max(ENOUGH, self.share * len(pairs)):
            message = (
                f"{copied:,} of the {len(pairs):,} long references are repeated word for word. "
                "The answers may be copied from them."
            )
            yield Finding("warning", "copied-references", message)


def copy_looks_right(rules: Iterable[Rule], key: AnswerKey) -> bool:
    """Whether a copy of the answer key would pass these rules as a set of right answers."""
    if not any(isinstance(rule, CopiedReferences) for rule in rules):
        return True
    return sum(bool(_long_references(question.answers)) for question in key.questions) < ENOUGH


def _is_copy(text: str, references: list[bytes]) -> bool:
    answer = squeezed(text)
    return any(len(answer) < 1.5 * len(r) and r in answer for r in references)


@lru_cache(maxsize=2**15)
def _long_references(answers: tuple[object, ...]) -> list[bytes]:
    references = [squeezed(str(answer)) for answer in answers]
    return references if min(map(len, references), default=0) >= LONG_REFERENCE else []
