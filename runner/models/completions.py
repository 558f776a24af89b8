"""What servers put in a chat completion."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from ...core.reasoning import has_reasoning, without_reasoning
from .failures import NoReply, ServerError

CUT = ("length", "model_length", "max_tokens", "repetition")
FILTERED = r"content_filter|safety|refusal|recitation|prohibited_content|blocklist"
BROKEN = r"error|abort|cancel|insufficient_system_resource"
"""Finish reasons that leave half an answer."""
REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")
TEXT_PARTS = ("text", "output_text", None)
REASONING_PARTS = {"thinking", "reasoning"}
USAGE = {"input_tokens": "prompt_tokens", "output_tokens": "completion_tokens", "cost_usd": "cost"}
CUT_EARLY = "the reply was cut before its answer. Raise --set max_tokens; whole replies are kept."


@dataclass(frozen=True)
class Reply:
    text: str
    cut: bool = False
    """Whether a token limit ended it."""
    usage: dict[str, float] = field(default_factory=dict)
    """The server's own token counts and price, where it gives them."""
    note: str | None = None
    """Why it holds no answer: `refused`, or `reasoning-only`."""
    model: str | None = None
    """What the server says that it ran."""


def read_completion(body: Any) -> Reply:
    """Raises `ServerError` for an error inside an HTTP 200, and `NoReply` for any other fault."""
    choices = _table(body).get("choices")
    choice = _table(choices[0] if isinstance(choices, list) and choices else None)
    if error := _table(body).get("error") or choice.get("error"):
        raise ServerError(None, error)
    if not choice:
        raise NoReply("the response is not a chat completion.")
    finish, message = str(choice.get("finish_reason")).lower(), _table(choice.get("message"))
    if re.match(BROKEN, finish):
        raise NoReply(f"the server ended the reply early (finish_reason: {finish[:40]}).")

    usage, model = usage_of(body), body["model"] if isinstance(body.get("model"), str) else None
    content = message.get("content")
    parts = list(map(_table, content)) if isinstance(content, list) else []
    kinds = {part.get("type") for part in parts}
    if parts:
        content = "".join(str(p.get("text") or "") for p in parts if p.get("type") in TEXT_PARTS)
    if message.get("refusal") or "refusal" in kinds or re.match(FILTERED, finish):
        return Reply("", usage=usage, note="refused", model=model)

    text, cut = content if isinstance(content, str) else "", finish in CUT
    if without_reasoning(text).strip():
        return Reply(text, cut, usage, model=model)
    if cut:
        raise NoReply(CUT_EARLY)
    if any(map(message.get, REASONING_FIELDS)) or kinds & REASONING_PARTS or has_reasoning(text):
        return Reply(text, usage=usage, note="reasoning-only", model=model)
    if not isinstance(content, str) or message.get("tool_calls"):
        raise NoReply(f"the reply has no content (finish_reason: {finish[:40]}).")
    return Reply(text, usage=usage, model=model)


def usage_of(body: Any) -> dict[str, float]:
    """A count that is no count is dropped. No prompt has 0 tokens, so that is unknown too."""
    given = _table(_table(body).get("usage"))
    usage = {
        ours: value
        for ours, theirs in USAGE.items()
        if type(value := given.get(theirs)) in (int, float) and value is not None
        if 0 <= value <= 1e9 and (ours == "cost_usd" or value == int(value))
    }
    return {name: value for name, value in usage.items() if value or name != "input_tokens"}


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
