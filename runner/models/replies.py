"""Reading what a model wrote: a yes or a no, or an answer."""

from __future__ import annotations

import re
from dataclasses import replace

from ...core.prediction import Answer
from ...core.reasoning import without_reasoning
from ..system import Question, form_of
from .completions import Reply

VERDICT = re.compile(
    r"(?:^|[.!?:>\n]|(?:answer|verdict) is)[^\w\n]{0,9}"
    r"(yes(?! or no|/)\b|no(?=\s*(?:[^\w\s/-]|\n|$)| -| (?:it|the|this|there)\b))"
)
LAST_WORD = re.compile(r"(?:answer|verdict)(?: is)?\W{1,9}(yes|no)\b|\b(yes|no)\W*(?:</\w+>\s*)?$")


def yes_or_no(reply: str) -> bool | None:
    """The yes or no that opens a sentence. A reply with both must end on one, or call one its
    answer. None where it does not say."""
    text = without_reasoning(reply).lower()
    verdicts = set(VERDICT.findall(text))
    if len(verdicts) > 1:
        verdicts = {"".join(last) for last in LAST_WORD.findall(text)[-1:]}
    return verdicts == {"yes"} if verdicts else None


def answer_from(reply: Reply | str, question: Question) -> Answer:
    """A model's reply in the form that the question takes. An unreadable one says nothing."""
    reply = Reply(reply) if isinstance(reply, str) else reply
    form, asked = form_of(question)
    reading = form.read(reply.text, asked, cut=reply.cut)
    note = reply.note or ("cut" if reply.cut else "unreadable" if reading is None else None)
    return replace(reading or form.nothing, usage=reply.usage, note=note, served_model=reply.model)
