"""Reading what a model wrote: a yes or a no, or an answer."""

from __future__ import annotations

import re
from dataclasses import replace

from ...core.prediction import Answer
from ...core.reasoning import final_answer
from ..system import Question, form_of
from .completions import Reply

VERDICT = re.compile(
    r"(?:^|[.!?:>\n]|(?:answer|verdict) is)[^\w\n]{0,9}"
    r"(yes(?! or no|/)\b|no(?=\s*(?:[^\w\s/-]|\n|$)| -| (?:it|the|this|there)\b))"
)
CALLED_ITS_ANSWER = re.compile(
    r"(?:answer|verdict)(?: (?:\w+ ){0,2}?(?:is|be))?\W{1,9}(yes|no)\b(?! \w|/)"
)
CLOSING = re.compile(r"(?:^|[.!?:>\n])\W*(yes|no)\W*(?:</\w+>\s*)?$")
STANDING_ALONE = re.compile(r"\byes\b(?! or no|/)|(?<!yes or )(?<!/)\bno(?=\s*(?:[^\w\s/-]|$))")
SECOND_THOUGHTS = re.compile(r"\b(?:at first|initially|on (?:reflection|second thought)|wait)\b")


def yes_or_no(reply: str) -> bool | None:
    """The verdict of a reply, or None where it gives none for certain.

    A yes or a no that opens a sentence is the verdict. But if the reply also says the other, or has
    second thoughts, it must end on its verdict, or call one its answer.
    """
    text = final_answer(reply).lower()
    called = CALLED_ITS_ANSWER.findall(text)
    verdicts = {*VERDICT.findall(text), *called}
    if len({*verdicts, *STANDING_ALONE.findall(text)}) > 1 or SECOND_THOUGHTS.search(text):
        verdicts = set(CLOSING.findall(text) or called[-1:])
    return verdicts == {"yes"} if verdicts else None


def answer_from(reply: Reply | str, question: Question) -> Answer:
    """A model's reply in the form that the question takes. An unreadable one says nothing."""
    reply = Reply(reply) if isinstance(reply, str) else reply
    form, asked = form_of(question)
    reading = form.read(reply.text, asked, cut=reply.cut)
    note = reply.note or ("cut" if reply.cut else "unreadable" if reading is None else None)
    return replace(reading or form.nothing, usage=reply.usage, note=note, served_model=reply.model)
