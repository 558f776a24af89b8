"""An answer that lists which of some numbered statements are true.

A reply is read in one of four layouts: labelled lists ("True: 1, 4", also as JSON), a verdict after
each number ("1. True"), a bare list, or sentences ("1 and 4 are true"). Anything else is
unreadable, and is counted as such.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from ...core.episodes import BareQuestion, KeyedQuestion
from ...core.errors import Finding
from ...core.prediction import Answer, Prediction
from ...core.text.answers import final_answer
from ...core.text.run_on import without_run_on
from ...core.text.words import folded
from . import BREAK

HOW_TO_REPLY = (
    'Reply with two lines. After "True:", give the numbers of the statements that are true. '
    'After "Unsure:", give the numbers of those that you cannot judge.'
)


LABELS = {
    "unsure": r"unsure|uncertain|unknown|not sure|(?:cannot|can't|do not|don't) "
    r"(?:judge|tell|say|know|remember|recall)",
    "false": r"false|untrue|incorrect|unsupported|(?:not|isn't|aren't) (?:true|correct|supported)",
    "true": r"true|correct",
}
LABEL = rf"\b(?:{'|'.join(LABELS.values())})\b"
HEADING = re.compile(rf"({LABEL})[a-z ]{{0,30}}?(?:[:=]|\bare\b:?)")
VERDICT = re.compile(
    rf"(?:^|[,;])[^\w\n]*(\d{{1,9}})(?:[^\w\n]+|[.):] [^\n]*?[-–—:] ?)(?:is )?({LABEL}|yes|no)\b"
    r"(?! \w)",
    re.MULTILINE,
)
ITEM = re.compile(r"\W*((?:\d{1,9}\b(?:-\d{1,3}\b)? *)+)")
BOXED_LIST = re.compile(rf"({LABEL}[*_]*:)[*_ $]*\\boxed\{{([^{{}}]*)\}}\$?", re.IGNORECASE)
ITEM_WITH_WORDS = re.compile(r"\W*\d+[.):] +[a-z]")
"""A line of a numbered list, which is one item whatever numbers its words hold."""
REMARK = re.compile(r"\d (?:is|are|was|were|do|does|did|can|seems?|appears?)(?:n't|not|'t)?\b")
"""Finds a sentence about some facts, such as "2 and 5 were never mentioned", which is not a
list."""
OTHER_PUNCTUATION = str.maketrans("、。_", ",. ")
Labels = dict[int, str]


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

    def misjudged(self, question: KeyedQuestion, prediction: Prediction) -> Sequence[int]:
        return sorted(prediction.claimed ^ set(map(int, question.answers)))


def _numbered(facts: Sequence[str]) -> list[str]:
    return [f"{number}. {fact}" for number, fact in enumerate(facts, 1)]


def _listed(numbers: Iterable[object]) -> str:
    return ", ".join(map(str, numbers)) or "none"


FACTS = FactList()


def read_facts(reply: str, facts: Sequence[str]) -> Labels | None:
    """A label for each fact that the reply judges, or None if the reply is unreadable."""
    reply = BOXED_LIST.sub(r"\1 \2", reply)  # A box after "True:" is only that one list.
    answer = final_answer(reply := without_run_on(reply))
    if re.fullmatch(rf"\W*(?:{LABEL}|yes|no)\W*", answer.lower()):  # It labels each fact's verdict.
        answer = reply
    text, numbers = _bare(answer, facts), range(1, len(facts) + 1)
    if re.search(r"\b(?:except|all but|other than)\b[^\n]{0,20}\d", text):
        return None
    for layout in (_labelled_lists, _verdicts, _bare_list, _sentences):
        if (labels := layout(text, len(facts))) is not None:
            known = {number: labels[number] for number in numbers if number in labels}
            return known if known or not labels else None
    knows_none = re.search(LABELS["unsure"], text) and not re.search(r"\d", text)
    return dict.fromkeys(numbers, "unsure") if knows_none else None


def _bare(reply: str, facts: Sequence[str]) -> str:
    """The reply without its decoration, its asides and the facts that it quotes."""
    text = folded(reply).lower().translate(OTHER_PUNCTUATION)
    for fact in facts:
        text = text.replace(folded(fact).lower().translate(OTHER_PUNCTUATION).rstrip("."), "")
    text = re.sub(r'session \d+|\b(?:fact|statement)s?\b|```\w*|[*`"#]', "", text)
    text = re.sub(rf"\(({LABEL})\)", r": \1", text)
    text = re.sub(r"\((?=[^()\n]*[a-z])[^()\n]*\)", "", text)
    return re.sub(r"(?<=\d) ?(?:[-–]|to|through) ?(?=\d)", "-", text)


def _labelled_lists(text: str, facts: int) -> Labels | None:
    """Read lists under labels. A model may correct itself, so the last under each label counts."""
    _, *parts = HEADING.split(text)
    lists = [
        (_meaning(label), numbers)
        for label, body in zip(parts[::2], parts[1::2], strict=True)
        if (numbers := _list(body, facts)) is not None
    ]
    true = [numbers for label, numbers in lists if label == "true"]
    # "True: 1", "True: 3", "True: 4" may be one list or three.
    if not true or (true[1:] and all(len(numbers) == 1 for numbers in true)):
        return None
    last = {label: place for place, (label, _) in enumerate(lists)}
    return {n: lists[place][0] for place in sorted(last.values()) for n in lists[place][1]}


def _list(body: str, facts: int) -> list[int] | None:
    """The numbers of the list that a label's text opens with, or None if it opens with none."""
    if whole := re.match(r"\W*\b(?:(all)(?! \w)|none|n/a)\b|\s*\[\s*\]|[^\w\[]*$", body):
        return list(range(1, facts + 1)) if whole[1] else []
    numbers: list[int] = []
    for line in _lines_of_the_list(body):
        if ITEM_WITH_WORDS.match(line):
            items = [line]
        else:
            clauses = takewhile(lambda each: not REMARK.search(each), re.split(r";|\. +", line))
            items = re.split(r"[,&]|\band\b", ",".join(clauses))
        for run in filter(None, map(ITEM.match, items)):
            for first, last in re.findall(r"(\d+)(?:-(\d+))?", run[1]):
                numbers += range(int(first), int(last or first) + 1)
    return numbers or None


def _lines_of_the_list(body: str) -> list[str]:
    """The lines that belong to a list, and not to the reasons that often follow it.

    Reasons start with numbers too. So a list goes on only in lines that are laid out like its
    first, and only until it would name a fact a second time.
    """
    lines = [line for line in body.splitlines() if re.search(r"\w", line)]
    kept: dict[str, str] = {}
    for line in lines:
        item = ITEM.match(line)
        if not item or item[1].strip() in kept or (kept and not _goes_on(lines[0], line)):
            break
        kept[item[1].strip()] = line
    return list(kept.values())


def _goes_on(first: str, line: str) -> bool:
    """Whether a line continues the list that starts with `first`.

    A bullet continues a list of bullets, and bare numbers continue any list. A number with words
    continues only a list whose first line is one number with words.
    """
    if bullet := re.match(r"\s*[-•+] ", first):
        return line.lstrip().startswith(bullet[0].lstrip())
    has_words = re.search("[a-z]", re.sub(r"\band\b", "", line))
    return not has_words or bool(re.match(r"\W*\d+\W+(?!and\b)[a-z]", first))


def _verdicts(text: str, facts: int) -> Labels | None:
    """Read a verdict after each number. Every number that opens a line must have one."""
    labels = {int(number): _meaning(word) for number, word in VERDICT.findall(text)}
    opening = {int(number) for number in re.findall(r"(?m)^[^\w\n]*(\d{1,9})\b", text)}
    return labels if labels and opening and opening <= labels.keys() else None


def _bare_list(text: str, facts: int) -> Labels | None:
    claimed, *rest = HEADING.split(re.sub(r"^\W*(?:final )?answer\b", "", text))
    if re.search(r"[a-z]", re.sub(r"\b(?:and|none)\b", "", claimed)):
        return None
    if not re.search(r"\d|none|\[", claimed) or any(_meaning(each) == "true" for each in rest[::2]):
        return None
    return _labelled_lists(f"true: {claimed}\n" + ":".join(rest), facts)


def _sentences(text: str, facts: int) -> Labels | None:
    """Read sentences such as "1 and 4 are true". The reply must open with one."""
    sentence = rf"(?:^|(?<=[.;\n]))\s*(?:only )?(\d(?:[\d ,&-]|and)*) (?:is|are) ({LABEL})"
    said = re.findall(sentence, text) if re.match(sentence, text) else []
    labels = {n: _meaning(label) for listed, label in said for n in _list(listed, facts) or ()}
    return labels if "true" in labels.values() else None


def _meaning(word: str) -> str:
    named = (label for label, words in LABELS.items() if re.fullmatch(words, word))
    return next(named, "true" if word == "yes" else "false")
