"""Reading what a model wrote: a yes or a no, or an answer."""

from __future__ import annotations

import re

from ...suites.internal import without_reasoning
from ..system import Answer, Question, form_of
from .endpoint import Reply

OPENING = re.compile(
    r"\W*(?:answer\W+)?(yes(?! or no|/)\b|no(?=\s*(?:[^\w\s/]|\n|$)| (?:it|the|this|there)\b))"
)
CLOSING = re.compile(r"(?:[.:>\n]|answer is)\W*(yes|no)(?:\W*</\w+>)?\W*$")


def yes_or_no(reply: str) -> bool | None:
    """The word that a reply opens with or, failing that, ends on. None if it has neither."""
    text = without_reasoning(reply).lower()
    word = OPENING.match(text) or CLOSING.search(text)
    return word[1] == "yes" if word else None


def answer_from(reply: Reply | str, question: Question) -> Answer:
    """A model's reply in the form that the question takes. An unreadable one says nothing."""
    reply = Reply(reply, cut=False, usage={}) if isinstance(reply, str) else reply
    form, asked = form_of(question)
    reading = form.read(reply.text, asked, cut=reply.cut)
    note = "unreadable" if reading is None else "cut" if reply.cut else None
    return Answer(*(reading or form.nothing), reply.usage, note)
