"""Finding the answer in a reply. Every type of task grades what this module finds.

The prompt says where the answer goes, so a label decides. A reply with no label is read by its
layout. `docs/tasks.md` states the rules.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from itertools import groupby, takewhile

from .markup import without_markup
from .reasoning import outside_reasoning, without_reasoning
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

DECLINING = re.compile(
    r"\b(?:unknown|unanswerable|unspecified|unavailable|n/a|no idea|insufficient)\b|^\W*none\b"
    r"|(?:\bnot|n't|\bnever|\bcannot|\bunable to|\bnone of [\w ]{1,30}?) (?:\w+ ){0,2}?"
    r"(?:know|say|said|tell|told|find|found|see|give|provide|mention|state|specif|list|include"
    r"|contain|appear|determine|answer|available|share|c[ao]me up|record|recall|enough"
    r"|have (?:\w+ ){0,3}?(?:information|record|access|details?|number))"
    r"|\bno (?:\w+ ){0,2}?(?:info|information|mention(?:ed)?|record|data|evidence|indication"
    r"|details?|number|fare|date|answer)s?\b|未知|不知道|未提|没有提|不明"
)
ANSWERS_ANYWAY = re.compile(r"\b(?:directly|explicitly|for (?:sure|certain))\b.*\bbut\b")

OFFERS_HELP = re.compile(
    r"\W*(?:if (?:you|there)|please|could you|would you|let me know|feel free)\b"
)
CHOICE = re.compile(r"^(?:wh|did|do|is|was).*[,:] ([^,:]+?),? or ([^,:]+?)\W*$")
RANKING_WORD = re.compile(r"\b(?:first|last|earlier|later|more|most|less|least)\b")

SENTENCE_END = re.compile(r"[!?。\n]|(?<![a-z])\.\s|(?<!\b(?:dr|mr|ms|st))\.\s(?!\d)")
"""The full stop of "9 Mar. 2018" or of "Dr. Lee" ends no sentence."""
LIST_NUMBER = re.compile(r"(?<![^\s:])\(?(\d\d?)[.)][ \t]+(?=\S)")
CITATION = re.compile(
    r"(?i)\b(?:session|turn|line|message)"
    r"(?:s #?\d+(?:(?:,? and |, | & |-| to )\d+\b(?!\.\d))*| #?\d+)"
)
BRACKETS = re.compile(
    r"(?!\(\+?\d{1,3}\)[ .-]?\(?\d{3})\((?:[^()]|\([^()]*\))*+\)|\[[^][]*+\]|【[^【】]*+】"
)
"""The area code of a phone number is part of a value."""
REJECTED = re.compile(
    r"(?i)(?<=\S) ?(?:\((?:not|previously|formerly|originally|rather than|instead of) [^()]{1,80}\)"
    r"|(?:,| -| —) not (?:(?! but )[^,;.\n]|[.,](?= ?\d)){1,40}(?=[.;\n]|$))"
)
"""What a reply names only to set it aside, as in "Porto, not Leeds"."""
ANOTHER_GUESS = re.compile(
    r"^\W*(?:or|and|also|plus)\b|\b(?:maybe|perhaps|possibly|alternatively|otherwise)\b"
    r"|\b(?:could|might|may) (?:\w+ )?be\b"
)
FEW_WORDS = r"[^\s,;.]+(?: [^\s,;.]+){0,2}?"
GUESSES = re.compile(
    rf"(?!yes\b|no\b)(?:(?:it (?:is|was) )?either )?"
    rf"({FEW_WORDS}(?:, {FEW_WORDS}){{0,30}},?(?: or {FEW_WORDS})+)(?:[.;?\n]|$)"
)
BESIDE_VALUES = re.compile(r"\b(?:and|or|on|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b")


def labelled_answer(reply: str, kind: str | None = None) -> str | None:
    """What the last label holds, up to the end of its paragraph or of the list under it.

    A label that holds nothing is passed over, and so is one that neither declines nor holds a value
    of the `kind` that is wanted. Boxes or tags side by side are one answer.
    """
    text = BOX.sub(
        lambda box: f"<answer>{box[1] or box[2] or ''}</answer>", outside_reasoning(reply)
    )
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
    """The reply's labelled answer, or else all that stands outside its reasoning."""
    return labelled_answer(reply) or without_reasoning(reply)


def short_answer(reply: str) -> str:
    """The part of a reply that answers a question in a few words.

    A long reply with no label answers in its first paragraph or in its last.
    """
    if labelled := labelled_answer(reply):
        return labelled[:GRADED_CHARACTERS]
    if len(text := without_reasoning(reply).strip()) <= SHORT_REPLY:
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


def wordings_of(reference: str) -> list[str]:
    """A reference without its brackets is right too, and so is an alternative inside them."""
    inside = re.findall(r"\((?:or ([^(),]+)[^()]*|([A-Z]{2,6}))\)", reference)
    alternatives = [BRACKETS.sub("", reference).strip(), *map("".join, inside)]
    return list(dict.fromkeys([reference, *filter(None, alternatives)]))


def guesses_in(answer: str) -> list[str]:
    """The alternatives with which an answer in words opens, as in "Porto, Leeds or York"."""
    listed = GUESSES.match(readable(answer[:SHORT_REPLY]))
    return re.split(",? or |, ", listed[1]) if listed else []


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
    opening = next(filter(str.strip, SENTENCE_END.split(readable(answer[:LONGEST_ANSWER]))), "")
    if not (said := DECLINING.search(opening)) or ANSWERS_ANYWAY.search(opening):
        return False
    return not (kind and values_in(CITATION.sub("", opening[: said.start()]), kind))


def declines_to_answer(answer: str) -> bool:
    """Whether an answer in words opens by declining, or declines after it has said what it knows.

    An offer of more help may follow that. An aside, or a closing "but …", only qualifies an answer.
    """
    text = BRACKETS.sub("", answer).strip() or answer
    said = [each for each in _sentences(text) if not OFFERS_HELP.match(each)]
    return declines(text) or (bool(said) and declines(said[-1].partition(", but ")[0]))


def options_in(question: str) -> list[str]:
    """The two options of a question such as "Which came first, the move or the wedding?"."""
    offered = CHOICE.search(readable(question))
    return list(offered.groups()) if offered else []


def choosing_sentences(answer: str, question: str) -> list[str]:
    """The sentences of an answer, with those first that are likeliest to make its choice."""
    cues = set(RANKING_WORD.findall(readable(question)))
    sentences = _sentences(answer)
    return [s for s in reversed(sentences) if cues & set(RANKING_WORD.findall(s))] + sentences


def _sentences(answer: str) -> list[str]:
    return [each for each in SENTENCE_END.split(readable(answer)) if re.search(r"\w", each)]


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
