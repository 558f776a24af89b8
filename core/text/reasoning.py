"""Separating a model's reasoning from its answer. Reasoning is never graded."""

from __future__ import annotations

import re

BLOCKS = {
    "<think>": "</think>",  # DeepSeek, Qwen and most others
    "<thinking>": "</thinking>",
    "<reasoning>": "</reasoning>",  # These two are what many prompts ask for.
    "<scratchpad>": "</scratchpad>",
    "<|begin_of_thought|>": "<|end_of_thought|>",  # OpenThinker and Sky-T1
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
    r"<\|(?:START|END)_(?:RESPONSE|TEXT)\|>|<\|(?:return|end)\|>|<\|start\|>assistant"
    r"|<\|(?:begin|end)_of_solution\|>"
)
"""What some models put around the answer that follows such a block."""
_MARKS = [*BLOCKS, *BLOCKS.values()]
_MARK = re.compile(f"({'|'.join(map(re.escape, _MARKS))})")
_IN_WORDS = re.compile(r"\s*(?:analysis(?=[A-Z])|(?P<granite>Here(?: is|'s) my thought process:))")


def without_reasoning(reply: str) -> str:
    """The reply outside its blocks of reasoning.

    A block that is never closed runs to the end. One that was never opened, since the chat template
    wrote its opening, runs from the start.
    """
    if not has_reasoning(reply):
        return reply
    return re.sub("</?answer>", "", outside_reasoning(reply)).lstrip()


def outside_reasoning(reply: str) -> str:
    """The same, with any tags that mark its answer."""
    return re.sub(WRAPPING, "", _outside_the_blocks(reply))


def _outside_the_blocks(reply: str) -> str:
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
    return "".join(answer)


def begins_in_reasoning(reply: str) -> bool:
    """Whether the reply closes a block of reasoning that it did not open."""
    first = _MARK.search(reply)
    return first is not None and first[0] not in BLOCKS


def has_reasoning(reply: str) -> bool:
    return bool(_MARK.search(reply)) or _closing_words(reply) is not None


def closing_of(text: str) -> str:
    """The mark that would close the block of reasoning that a text ends in, or else ""."""
    marks = _MARK.findall(text)
    return BLOCKS.get(marks[-1], "") if marks else ""


def _closing_words(reply: str) -> str | None:
    """The words that come before the answer, in a reply that marks its reasoning with words alone.

    Granite does so, and so does gpt-oss once its special tokens are taken out.
    """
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
