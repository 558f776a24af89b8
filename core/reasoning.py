"""Separating a model's reasoning from its answer. Reasoning is never graded."""

from __future__ import annotations

import re

BLOCKS = {
    "<think>": "</think>",  # DeepSeek, Qwen and most others
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",  # EXAONE
    "<seed:think>": "</seed:think>",
    "<mm:think>": "</mm:think>",  # MiniMax
    "[THINK]": "[/THINK]",  # Magistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|START_THINKING|>": "<|END_THINKING|>",  # Cohere
    "<|channel>thought": "<channel|>",  # Gemma
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",  # gpt-oss
}
"""What opens a block of reasoning, and what closes it."""
WRAPPING = (
    r"</?answer>|<\|(?:START|END)_(?:RESPONSE|TEXT)\|>|<\|(?:return|end)\|>|<\|start\|>assistant"
)
"""What some models put around the answer that follows such a block."""
_MARK = re.compile(f"({'|'.join(map(re.escape, [*BLOCKS, *BLOCKS.values()]))})")
_IN_WORDS = re.compile(r"\s*(?:analysis(?=[A-Z])|(?P<granite>Here(?: is|'s) my thought process:))")


def without_reasoning(reply: str) -> str:
    """The reply outside its blocks of reasoning.

    A block that is never closed runs to the end. One that was never opened, since the chat template
    wrote its opening, runs from the start.
    """
    if not has_reasoning(reply):
        return reply
    first, *rest = _MARK.split(_with_marks(reply))
    answer, closing = [first], None
    for mark, text in zip(rest[::2], rest[1::2], strict=True):
        if closing is None and mark in BLOCKS:
            closing = BLOCKS[mark]
        elif closing is None:
            answer = [text]
        elif mark == closing:
            closing = None
            answer.append(text)
    return re.sub(WRAPPING, "", "".join(answer)).lstrip()


def begins_in_reasoning(reply: str) -> bool:
    """Whether it closes a block that it did not open."""
    first = _MARK.search(reply)
    return first is not None and first[0] not in BLOCKS


def has_reasoning(reply: str) -> bool:
    may_be_marked = "<" in reply or "[" in reply or "◁" in reply  # Far quicker than the pattern.
    return bool(may_be_marked and _MARK.search(reply)) or _closing_words(reply) is not None


def closing_of(text: str) -> str:
    """What closes the block that a text ends in, or "" if it ends in none."""
    marks = _MARK.findall(text)
    return BLOCKS.get(marks[-1], "") if marks else ""


def _closing_words(reply: str) -> str | None:
    """What the answer follows, where only words mark the reasoning: gpt-oss without its special
    tokens, and Granite."""
    if "assistantfinal" in reply:
        return "assistantfinal"
    if opening := _IN_WORDS.match(reply):
        return " my response:" if opening["granite"] else "assistantfinal"
    return None


def _with_marks(reply: str) -> str:
    if not (closing := _closing_words(reply)):
        return reply
    _, closed, answer = reply.rpartition(closing)
    return f"</think>{answer}" if closed else "<think>"
