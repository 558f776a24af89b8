"""Reading a list of facts from what a model wrote."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..reasoning import without_reasoning

LABELS = {
    "unsure": r"unsure|uncertain|unknown|not sure|(?:cannot|can't) (?:judge|tell|say)"
    r"|(?:do not|don't) (?:know|remember|recall)",
    "false": r"false|untrue|incorrect|unsupported|(?:not|isn't|aren't) (?:true|correct|supported)",
    "true": r"true|correct",
}
LABEL = rf"\b(?:{'|'.join(LABELS.values())})\b"
NUMBERS = r"\b\d{1,9}\b(?:(?:\W|and|to|facts?|statements?){1,20}\d{1,9}\b){0,200}"
VERDICT = re.compile(
    # "1 and 4 are true", "2. False", "none of 1, 2 is true"
    rf"(?P<denied>(?:none of|neither)\D{{1,20}})?(?P<before>{NUMBERS})\W{{1,9}}(?:(?:is|are) )?"
    rf"(?P<label>{LABEL}|(?:yes|no)\b(?! \w))"
    # "True: 1, 4", "the true ones are 1 and 4", or a heading for the lines below
    rf"|(?P<heading>{LABEL})(?:[a-z \"']{{0,30}}(?:[:=]|\bare\b))?"
    rf"(?:(?:\W|facts?|statements?){{0,20}}(?P<after>{NUMBERS}))?"
)
BARE_LIST = re.compile(rf"(?:\W|answer|facts?|statements?)*({NUMBERS})\W*")
LIST_ITEM = re.compile(rf"\W*(\d{{1,9}})[.)] .*?(?:[-–—:(] ?({LABEL})\W*)?")


def read_facts(reply: str, facts: Sequence[str]) -> dict[int, str] | None:
    """A label for each fact that the reply judges, or None if the reply is unreadable.

    It takes "True: 1, 4", "1 and 4 are true", a verdict on each line, JSON, and a bare list. A
    fact's first verdict stands, so an explanation after the lists changes nothing.
    """
    text = without_reasoning(reply).lower().replace("’", "'")
    for fact in facts:  # The words and numbers of a fact that is quoted are no verdict.
        text = text.replace(fact.lower().rstrip("."), "")
    text = re.sub(r"session \d+|[*`]", "", text).replace("_", " ")
    if re.search(r"\b(?:except|all but|other than)\b[^\n]{0,20}\d", text):
        return None
    text = re.sub(r"(?<=:) *all\b(?! \w)", f" 1-{len(facts)}", text)

    labels: dict[int, str] = {}
    for numbers, label in _verdicts(text):
        for first, last in re.findall(r"(\d+)(?: ?(?:[-–]|to) ?(\d{1,3})\b)?", numbers):
            for number in range(int(first), int(last or first) + 1):
                labels.setdefault(number, label)
    if labels:
        return {n: label for n, label in labels.items() if 1 <= n <= len(facts)} or None
    if re.search(r"\bnone\b|\[\s*\]|true\W*:\W*(unsure\W*)?$", text):
        return {}
    is_unsure = re.search(LABELS["unsure"], text)
    return dict.fromkeys(range(1, len(facts) + 1), "unsure") if is_unsure else None


def _verdicts(text: str) -> Iterator[tuple[str, str]]:
    """Each run of numbers, with its label."""
    heading = None
    for line in text.splitlines():
        found, item = list(VERDICT.finditer(line)), LIST_ITEM.fullmatch(line)
        if bare := BARE_LIST.fullmatch(line):
            yield bare[1], heading or "true"
        elif item and not any(match["before"] for match in found):
            if label := _meaning(item[2]) if item[2] else heading:
                yield item[1], label
        else:
            for match in found:
                if match["before"]:
                    yield match["before"], "false" if match["denied"] else _meaning(match["label"])
                else:
                    heading = _meaning(match["heading"])
                    yield match["after"] or "", heading


def _meaning(word: str) -> str:
    named = (label for label, words in LABELS.items() if re.fullmatch(words, word))
    return next(named, "true" if word == "yes" else "false")
