"""Finding the answer in a reply. Every type of task grades what this module finds.

A reply here is one from `without_run_on`. The prompt says where the answer goes, so a label
decides: the last that holds something, up to the end of its paragraph or of the list under it. A
reply with no label is read by its layout, and a long one on 1,000 characters of its first and last
paragraphs. Where one value is wanted, what stands in brackets is an aside, unless it offers another
guess.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from itertools import groupby, takewhile

from .markup import without_markup
from .refusals import DECLINING, is_refusal
from .values import Value, readable, values_in, without_values

LONGEST_ANSWER, MOST_LABELS = 10_000, 5
"""No more characters of an answer, and no more labels, are read, so no reply can slow a board."""
SHORT_REPLY, GRADED_CHARACTERS = 400, 1000

BOX = re.compile(
    r"\${0,2}\\boxed\s*\{((?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+)\}?\${0,2}"
    r"|<\|begin_of_box\|>((?:[^<]++|<(?!\|))*+)(?:<\|end_of_box\|>)?"
)
BETWEEN_TAGS = re.compile(r"(?i)</answer>((?:\W|\b(?:and|or)\b|\b\d[.)] ){0,20}?)<answer>")
LABEL = re.compile(
    r"(?P<tag><answer>)"
    r"|(?:(?:^[^\w\n]{0,9}_{0,2}|(?<=[.!?] )[*_]{0,3}(?=(?-i:A)))"
    r"(?:answers?|réponse|respuesta|antwort|ответ)|答案"
    r"|(?<![a-z])final(?: \w+)? answer)[*_\" ]{0,5}[:：][*_]{0,3}"
    r"|^[#*_ ]{0,9}(?:final )?answer[*_ ]{0,5}$"
    r"|\bfinal answer is\b(?! (?:\w+ly )?(?:\w+(?:ed|en|wn) (?:on|by|from|in)|correct|from)\b):?",
    re.IGNORECASE | re.MULTILINE,
)
HOLDS_NOTHING = re.compile(r"(?i)[\W_]*(?:(?:see|as|same as)(?: \w+){0,2} above[\W_]*)?")
ITEM = re.compile(r"(?i)[ \t]*(?:[-*•+] |\d+[.)] |\||[*_]*(?:true|false|unsure)[*_]*:)")

SENTENCE_END = re.compile(r"[!?。\n]|(?<![a-z])\.\s|(?<!\b(?:dr|mr|ms|st))\.[\"']?\s(?!\d)")
"""The full stop of "9 Mar. 2018" or of "Dr. Lee" ends no sentence."""
LIST_NUMBER = re.compile(r"(?<![^\s:])\(?(\d\d?)[.)][ \t]+(?=\S)")
CITATION = re.compile(
    r"(?i)\b(?:session|turn|line|message)"
    r"(?:s #?\d+(?:(?:,? and |, | & |-| to )\d+\b(?!\.\d))*|[ _]#?\d+)"
)
BRACKETS = re.compile(
    r"(?!\(\+?\d{1,3}\)[ .-]?\(?\d{3})\((?:[^()]|\([^()]*\))*+\)|\[[^][]*+\]|【[^【】]*+】"
)
"""The area code of a phone number is part of a value."""
REJECTED = re.compile(
    r"(?i)(?<=\S) ?(?:\((?:not|previously|formerly|originally|rather than|instead of) [^()]{1,80}\)"
    r"|(?:(?:,| -| —) not|,? (?:rather than|instead of|up from|down from))"
    r" (?:(?! but )[^,;.\n]|[.,](?= ?\d)){1,40}(?=[.;\n]|$))"
    r"|^(?:rather than|instead of|not) (?:[^,;.\n]|[.,](?=\d)){1,40}?(?:,| but) "
)
"""What a reply names only to set it aside, as in "Porto, not Leeds"."""
ANOTHER_GUESS = re.compile(
    r"^\W*(?:or|and|also|plus)\b|\b(?:maybe|perhaps|possibly|alternatively|otherwise)\b"
    r"|\b(?:could|might|may) (?:\w+ )?be\b"
)
BESIDE_VALUES = re.compile(r"\b(?:and|or|on|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b")


def labelled_answer(reply: str, kind: str | None = None) -> str | None:
    """What the last label holds, up to the end of its paragraph or of the list under it.

    A label that holds nothing is passed over, and so is one that neither declines nor holds a value
    of the `kind` that is wanted. Boxes or tags side by side are one answer.
    """
    text = BOX.sub(lambda box: f"<answer>{box[1] or box[2] or ''}</answer>", reply)
    text = BETWEEN_TAGS.sub(r" \1 ", text)
    end = len(text)
    for label in reversed(deque(LABEL.finditer(text), MOST_LABELS)):
        held = re.split("(?i)</answer>", text[label.end() : end][:LONGEST_ANSWER])[0]
        answer = without_markup(held if label["tag"] else next(_paragraphs(held), "")).strip()
        is_empty = kind and not (values_in(answer, kind) or declines(answer))
        if not (is_empty or HOLDS_NOTHING.fullmatch(answer)):
            return answer
        end = label.start()
    return None


def final_answer(reply: str) -> str:
    """The reply's labelled answer, or else all of it."""
    return labelled_answer(reply) or reply


def short_answer(reply: str) -> str:
    """The part of a reply that answers a question in a few words.

    A long reply with no label answers in its first paragraph or in its last.
    """
    if labelled := labelled_answer(reply):
        return labelled[:GRADED_CHARACTERS]
    if len(text := reply.strip()) <= SHORT_REPLY:
        return text
    first, *rest = _paragraphs(text)
    if not rest and len(first) <= GRADED_CHARACTERS:
        return first
    last = rest[-1] if rest else first
    first = first[: max(GRADED_CHARACTERS // 2, GRADED_CHARACTERS - len(last)) - 2]
    return f"{first}\n\n{last[len(first) + 2 - GRADED_CHARACTERS :]}"


def without_side_remarks(answer: str) -> str:
    """An answer in words, without what it rejects, its citations, and the numbers of its list."""
    text = BRACKETS.sub(lambda aside: CITATION.sub("", aside[0]), REJECTED.sub("", answer))
    return _with_bullets(re.sub(r"(?<=\S) ?\[\d\d?\]", "", text), "number")


def _paragraphs(text: str) -> Iterator[str]:
    """A list belongs to the line that leads into it, and blank lines do not part its items."""
    parts: list[str] = []
    for part in re.split(r"\n\s*\n", text.strip()):
        last = parts[-1].rpartition("\n")[2].rstrip("*_ \r") if parts else ":"
        if not (last.endswith(":") or (ITEM.match(last) and ITEM.match(part))):
            yield "\n".join(parts)
            parts = []
        parts.append(part)
    yield "\n".join(parts)


def declines(answer: str, kind: str | None = None) -> bool:
    """Whether an answer opens by saying that it has none, before it gives a value of this kind."""
    opening = next(iter(sentences_of(readable(answer[:LONGEST_ANSWER]))), "")
    if not (said := DECLINING.search(opening)) or not is_refusal([opening]):
        return False
    return not (kind and values_in(CITATION.sub("", opening[: said.start()]), kind))


def sentences_of(text: str) -> list[str]:
    return [each for each in SENTENCE_END.split(text) if re.search(r"\w", each)]


def answer_with_values(reply: str, kind: str) -> str:
    """The part of a reply in which values of this kind are looked for."""
    return (labelled_answer(reply, kind) or final_answer(reply))[:LONGEST_ANSWER]


def values_given(reply: str, kind: str, wanted: int) -> list[Value]:
    """The values of one kind that a reply gives as its answer, where `wanted` are asked for.

    Each step leaves out a part that is not the answer, unless too few values would remain.
    """
    if declines(answer := answer_with_values(reply, kind), kind):
        return []
    text = _with_bullets(readable(answer), kind)
    if kind == "money" or (kind == "number" and values_in(CITATION.sub("", text), kind)):
        text = CITATION.sub("", text)
    for step in (_without_asides, _opening_values):
        if len(values_in(shorter := step(text), kind)) >= max(1, wanted):
            text = shorter
    return values_in(text, kind)


def _with_bullets(text: str, kind: str) -> str:
    """A list's own numbers are not values. They count up from 1, and the first opens a line."""
    marks: list[re.Match[str]] = []
    for mark in LIST_NUMBER.finditer(text):
        opens = text[: mark.start()].rstrip(" \t")[-1:] in ("", "\n", ":")
        if int(mark[1]) == len(marks) + 1 and (marks or opens):
            marks.append(mark)
    if kind == "number" and len(marks) == 1 and text[marks[0].end()].isalpha():
        return text  # As in "1. She has a cat."
    for mark in reversed(marks):
        text = f"{text[: mark.start()]}\n- {text[mark.end() :]}"
    return text


def _without_asides(text: str) -> str:
    text = BRACKETS.sub(lambda aside: aside[0] if ANOTHER_GUESS.search(aside[0]) else "", text)
    return REJECTED.sub("", text)


def _opening_values(text: str) -> str:
    """The sentences or the list with which a reply opens, as far as they hold nothing but values.

    Any later sentence that offers another guess counts too.
    """

    def is_only_values(part: str) -> bool:
        return not re.search(r"[^\W\d]", BESIDE_VALUES.sub("", without_values(part)))

    lead_in, *led = re.split(r":[ \t]*\n", text)
    if len(led) == 1 and not re.search(r"[\d\n]", lead_in):
        text = led[0]
    parts = _sentences_and_lists(text)
    opening = list(takewhile(is_only_values, parts))
    guesses = filter(ANOTHER_GUESS.search, parts[len(opening) :])
    return "\n".join([*opening, *guesses]) if any(map(str.strip, opening)) else ""


def _sentences_and_lists(text: str) -> list[str]:
    parts: list[str] = []
    for is_list, lines in groupby(filter(str.strip, text.split("\n")), _is_item):
        joined = "\n".join(lines)
        parts += [joined] if is_list else SENTENCE_END.split(joined)
    return parts


def _is_item(line: str) -> bool:
    return line.lstrip().startswith(("- ", "• ", "+ ", "|"))
