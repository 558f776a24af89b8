"""Separating a model's reasoning from its answer. Reasoning is never graded."""

from __future__ import annotations

import re

TAGS = {
    "<think>": "</think>",
}
"""What opens a block of reasoning, and what closes it."""
_TAG = re.compile("({})".format("|".join(map(re.escape, [*TAGS, *TAGS.values()]))))


def without_reasoning(reply: str) -> str:
    if reply.lstrip().startswith("<think>"):
        return reply.partition("</think>")[2].lstrip()
    return reply
