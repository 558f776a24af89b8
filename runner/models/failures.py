"""What a server's error means, and what to do about it."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any

from ...core.errors import BenchError

WINDOW = "--set window=TOKENS, which changes the answers, and so takes a new run."
FILTERED = (
    r"content.?(?:filter|policy|management)|ResponsibleAIPolicy|was flagged|flagged_input"
    r"|requires moderation|Content Exists Risk|data_inspection_failed|inappropriate content"
)
TOO_LONG = (
    r"context.?(?:length|size|window)|too (?:long|large)|max_model_len|token count"
    r"|(?:exceeds?|longer than).{0,40}(?:tokens|limit)|maximum.{0,20}length"
)
UNSUPPORTED = (
    r"unsupported|not support|unrecognized|unknown (?:param|field)|extra.{0,20}(?:permit|forb)"
)
CONTEXT_SETTINGS = {
    r"exceed_context_size|available context size": "Start llama-server with a larger --ctx-size",
    r"than the model's context length|Requested token count": "Raise SGLang's --context-length",
    r"currently available|input length exceeds": "Raise OLLAMA_CONTEXT_LENGTH, or num_ctx",
    r"": "Raise the server's limit if you run it (vLLM: --max-model-len)",
}
"""By the server's wording."""
OUTAGES = (401, 402, 403, 429, 502, 503, 504)


class NoReply(Exception):
    """The endpoint gave no usable reply to this prompt; it may to others."""


class Outage(NoReply):
    """The fault is the server's or the account's, and says nothing of this prompt."""


@dataclass
class ServerError(Exception):
    status: int | None
    """None for an error inside an HTTP 200."""
    body: Any

    @property
    def code(self) -> object:
        return self.status or (self.body.get("code") if isinstance(self.body, dict) else None)

    @property
    def is_refusal(self) -> bool:
        return self.code not in (429, 500, *OUTAGES[4:]) and self._says(FILTERED)

    def words(self, key: str) -> str:
        """The server's own, on one line, and without the key that it may echo."""
        body = self.body
        if isinstance(body, dict):
            # OpenRouter's message may be only "Provider returned error".
            inner = body["metadata"].get("raw") if isinstance(body.get("metadata"), dict) else None
            body = f"{body.get('message') or body.get('detail') or body} {inner or ''}"
        said = f"HTTP {self.status or 200}: {body}"
        return " ".join((said.replace(key, "***") if key else said).split())[:400].rstrip(".") + "."

    def explained(self, key: str, sent: list[str]) -> Exception:
        """`sent` names the request's fields. One that no prompt could get past stops the run."""
        said = self.words(key)
        if self.code in OUTAGES:
            return Outage(said)
        if self._says(UNSUPPORTED) and (fields := [f for f in sent if self._names(f)]):
            field = min(fields, key=lambda field: self._text.index(field))
            return BenchError(f"The endpoint refuses {field}: {said} {_without(field)}")
        if self._says(TOO_LONG):
            setting = next(advice for says, advice in CONTEXT_SETTINGS.items() if self._says(says))
            return NoReply(f"{said} {setting}. Or send less, with {WINDOW}")
        return NoReply(said)

    @property
    def _text(self) -> str:
        return json.dumps(self.body, ensure_ascii=False, default=str)

    def _says(self, pattern: str) -> bool:
        return re.search(pattern, self._text, re.IGNORECASE) is not None

    def _names(self, field: str) -> bool:
        return re.search(rf"\b{re.escape(field)}\b", self._text) is not None


def _without(field: str) -> str:
    return {
        "max_tokens": "Add --set max_tokens_field=max_completion_tokens.",
        "max_completion_tokens": "Use --set max_tokens_field=max_tokens.",
        "temperature": "Add --set temperature=default.",
    }.get(field, f"Change or leave out --set request.{field}.")
