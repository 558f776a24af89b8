"""Any question with a short answer.

`answer_recall` is `Σ gain(answer) / Σ gain(reference)`. A text's gain is the share of a question's
wanted stems that it holds, minus its mean share on the other questions of the same episode and
category. Unlike F1 it does not punish an answer for its length, and a text that is the same for
every question earns nothing. It cannot see negation, and a quoted passage earns it.
"""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from functools import lru_cache

from ...core.episodes import KeyedQuestion
from ...core.words import FUNCTION_WORDS, WORD, stem
from ..fair_play import empty_answers, long_answers, one_answer
from ..metrics import locomo_f1
from ..metrics.parts import Parts, mean_of, token_f1
from ..metrics.wanted import Pool, Wanted, share_held
from ..sheet import AnswerSheet
from ..task_type import TaskType

SCORED_CHARACTERS = 1000
ARTICLES = ("a", "an", "the")
TYPOGRAPHIC = str.maketrans("‘’‚‛ʼ“”„‟«»‐‑‒–—―−", "'''''" + '""""""' + "-------")
HAN_AND_KANA = "[\u3005\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f]"


def measure(sheet: AnswerSheet) -> dict[str, Parts]:
    gains = _gains(sheet.key.episodes)
    tokens = [(_tokens(p.text), [_tokens(str(r)) for r in q.answers]) for q, p in sheet.pairs]
    return {
        "answer_recall": (
            [gains.of(prediction.text, question.id) for question, prediction in sheet.pairs],
            [gains.of_reference[question.id] for question, _ in sheet.pairs],
        ),
        "f1": mean_of([max(token_f1(given, each) for each in right) for given, right in tokens]),
        "exact": mean_of([given in right for given, right in tokens]),
    }


def _folded(text: str) -> str:
    """In lower case, with plain punctuation, and Chinese and Japanese a character a word."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(TYPOGRAPHIC)
        text = re.sub(HAN_AND_KANA, r" \g<0> ", text)
    return text.lower()


def _tokens(text: str) -> list[str]:
    """After SQuAD's normalisation, unless that leaves nothing, as of the answer "A"."""
    pieces = _folded(text).split()
    words = list(filter(None, map(_without_punctuation, pieces)))
    return [word for word in words if word not in ARTICLES] or words or pieces


@lru_cache(maxsize=2**16)
def _without_punctuation(word: str) -> str:
    return "".join(c for c in word if unicodedata.category(c)[0] not in "PS")


def _words(text: str) -> list[str]:
    return WORD.findall(folded := _folded(text)) or folded.split()


def _content(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in _words(text) if word not in FUNCTION_WORDS)


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, _words(text)))


def _wanted(question: KeyedQuestion) -> Wanted:
    asked = _content(question.text)
    references = map(str, question.answers)
    return tuple(_content(each) - asked or _content(each) or _stems(each) for each in references)


class _Gains:
    def __init__(self, episodes: tuple[tuple[KeyedQuestion, ...], ...]) -> None:
        questions = [
            (row, question) for row, episode in enumerate(episodes) for question in episode
        ]
        self._wanted = {question.id: _wanted(question) for _, question in questions}
        # A question is set against its category in its episode, else its episode, else the task.
        circles = {
            question.id: [(row, question.category), (row,), ()] for row, question in questions
        }
        members: dict[tuple[object, ...], list[Wanted]] = defaultdict(list)
        for id, widening in circles.items():
            for circle in widening:
                members[circle].append(self._wanted[id])
        chosen = {id: next((c for c in each if members[c][1:]), ()) for id, each in circles.items()}
        pools = {circle: Pool(members[circle]) for circle in set(chosen.values())}
        self._pool = {id: pools[circle] for id, circle in chosen.items()}
        self.of_reference = {q.id: self.of(str(q.answers[0]), q.id) for _, q in questions}

    def of(self, text: str, id: str) -> float:
        held, pool = _stems(text[:SCORED_CHARACTERS]), self._pool[id]
        own = share_held(held, self._wanted[id])
        return own - (pool.total(held) - own) / max(1, pool.size - 1)


_gains = lru_cache(maxsize=8)(_Gains)

QA = TaskType(
    about="Answer questions about what was read.",
    instruction="Answer from the text above, in as few words as you can.",
    max_new_tokens=128,
    measure=measure,
    headlines=("answer_recall", "f1", "exact"),
    extra_metrics={"official_f1": locomo_f1.measure},
    version=1,
    fair_play=(one_answer, empty_answers, long_answers(SCORED_CHARACTERS)),
    caveats={
        "answer_recall": "Answer recall counts the reference’s words in an answer. It cannot see "
        "negation, and longer answers gain."
    },
)
