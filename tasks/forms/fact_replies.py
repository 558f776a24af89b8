"""Reading which facts a model's reply believes.

A reply is read in one of three layouts: labelled lists ("True: 1, 4", also as JSON), a verdict
after each number ("1. True"), or a bare list. Anything else is unreadable, and is counted as such.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...core.reasoning import without_reasoning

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

Labels = dict[int, str]


def read_facts(reply: str, facts: Sequence[str]) -> Labels | None:
    """A label for each fact that the reply judges, or None if the reply is unreadable."""
    text, numbers = _bare(without_reasoning(reply), facts), range(1, len(facts) + 1)
    if re.search(r"\b(?:except|all but|other than)\b[^\n]{0,20}\d", text):
        return None
    for layout in (_labelled_lists, _verdicts, _bare_list):
        if (labels := layout(text, len(facts))) is not None:
            known = {number: labels[number] for number in numbers if number in labels}
            return known if known or not labels else None
    knows_none = re.search(LABELS["unsure"], text) and not re.search(r"\d", text)
    return dict.fromkeys(numbers, "unsure") if knows_none else None


def _bare(reply: str, facts: Sequence[str]) -> str:
    """Without the words and numbers that are no verdict: quoted facts, asides and decoration."""
    text = reply.lower().replace("’", "'").replace("_", " ")
    for fact in facts:
        text = text.replace(fact.lower().replace("’", "'").rstrip("."), "")
    text = re.sub(r'session \d+|\b(?:fact|statement)s?\b|```\w*|[*`"#]', "", text)
    text = re.sub(rf"\(({LABEL})\)", r": \1", text)
    text = re.sub(r"\((?=[^()\n]*[a-z])[^()\n]*\)", "", text)
    return re.sub(r"(?<=\d) ?(?:[-–]|to|through) ?(?=\d)", "-", text)


def _labelled_lists(text: str, facts: int) -> Labels | None:
    """A model that thinks aloud corrects itself, so the last list under each label stands."""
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
    """The numbers that start a text's items, up to its first line that is no item."""
    if whole := re.match(r"\W*\b(?:(all)(?! \w)|none|n/a)\b|\s*\[\s*\]|[^\w\[]*$", body):
        return list(range(1, facts + 1)) if whole[1] else []
    numbers: list[int] = []
    for line in filter(re.compile(r"\w").search, body.splitlines()):
        if not ITEM.match(line) or re.search(rf"\d (?:is|are) (?:{LABEL}|wrong)", line):
            break
        # A line of a numbered list is one item, whatever its words hold.
        items = (
            [line] if re.match(r"\W*\d+[.):] +[a-z]", line) else re.split(r"[,;&]|\band\b", line)
        )
        for run in filter(None, map(ITEM.match, items)):
            for first, last in re.findall(r"(\d+)(?:-(\d+))?", run[1]):
                numbers += range(int(first), int(last or first) + 1)
    return numbers or None


def _verdicts(text: str, facts: int) -> Labels | None:
    """Every number that a line starts with needs its verdict."""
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


def _meaning(word: str) -> str:
    named = (label for label, words in LABELS.items() if re.fullmatch(words, word))
    return next(named, "true" if word == "yes" else "false")
