"""A model behind an OpenAI-compatible endpoint."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, ClassVar

from ...core.errors import BenchError
from ...core.reasoning import begins_in_reasoning, has_reasoning
from ..options import parse_value, require, require_count
from ..stopwatch import untimed
from .completions import CUT_EARLY, Reply, read_completion
from .connection import Connection, is_address
from .failures import NoReply, ServerError
from .truncation import Messages, TruncationCheck

CONNECTION = ("base_url", "api_key_env", "memory_key_env", "timeout", "max_retries")
"""These options say how to reach a model, not what it answers. No file holds their values."""
OUR_FIELDS = ("model", "messages", "stream", "temperature", "max_tokens", "max_completion_tokens")


@dataclass(kw_only=True)
class Endpoint:
    """The options of every system and command that talks to a model, and the client for it."""

    model: str | None = None
    base_url: str | None = None
    api_key_env: str = "OPENAI_API_KEY"
    timeout: float = 600
    max_retries: int = 4
    temperature: float | str = 0
    """With `"default"` no temperature is sent, for models that refuse one."""
    max_tokens: int | None = None
    """This replaces each prompt's own limit. A model that thinks first needs more."""
    max_tokens_field: str = "max_tokens"
    request: dict[str, Any] | str | None = None
    """More fields for each request, such as `seed`: a table, or its JSON or TOML."""
    check_truncation: bool = True

    notes_every_cut: ClassVar[bool] = False
    """Whether an answer that is not noted `cut` would be the same under a higher `max_tokens`."""
    address_options: ClassVar[tuple[str, ...]] = ()
    """Options that may hold an address. A run records only a hash of one, and publishes none."""

    def connect(self) -> None:
        """Check the options before any work."""
        self.base_url = self.base_url or os.environ.get("OPENAI_BASE_URL")
        wanted = "the endpoint's address, such as http://127.0.0.1:8000/v1"
        require(is_address(self.base_url), "base_url", wanted)
        require(self.model not in (None, ""), "model", "the model's name at the endpoint")
        require(
            type(self.model) in (str, int), "model", """text: quote it, as 'model="3.10"' does"""
        )
        self._endpoint = Connection(
            address=str(self.base_url),
            key_env=self.api_key_env,
            timeout=self.timeout,
            max_retries=self.max_retries,
            server="The endpoint",
            if_down="Check base_url, and that the server is running.",
            if_not_found="Check model and base_url, which often ends in /v1.",
        )
        require_count(self.max_tokens, "max_tokens")
        is_number = type(self.temperature) in (int, float)
        require(is_number or self.temperature == "default", "temperature", "a number, or default")
        require(isinstance(self.check_truncation, bool), "check_truncation", "true or false")
        has_key = self.api_key_env == Endpoint.api_key_env or self._endpoint.key
        require(has_key, "api_key_env", "the name of an environment variable that is set")
        self.model, self._fields = str(self.model), _request_fields(self.request)
        self._template_opens_reasoning = False
        self._check = TruncationCheck(lambda messages: self._post(messages, 1, {}))

    def complete(self, prompt: str | Messages, max_tokens: int, **fields: Any) -> Reply:
        """The reply to a user's message, or to a list of messages. `fields` join the request.

        Raises `NoReply` if this prompt failed, and `BenchError` if every prompt would.
        """
        if not hasattr(self, "_check"):
            self.connect()
        messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        limit = self.max_tokens or max_tokens
        try:
            response = self._post(messages, limit, fields)
            if self.check_truncation and isinstance(response, dict):
                with untimed():
                    self._check(messages, response)
            reply = read_completion(response, limit)
        except ServerError as error:
            if error.is_refusal:
                return Reply("", note="refused")
            raise self._explained(error, [*self._fields, *fields]) from None
        self._endpoint.has_answered = True
        # If the chat template opens the reasoning, a reply that is cut inside it has no tag at all.
        self._template_opens_reasoning |= begins_in_reasoning(reply.text)
        if reply.cut and self._template_opens_reasoning and not has_reasoning(reply.text):
            raise NoReply(CUT_EARLY)
        return reply

    def _post(self, messages: Messages, max_tokens: int, fields: dict[str, Any]) -> Any:
        body = {"model": self.model, "messages": list(messages), self.max_tokens_field: max_tokens}
        body |= {} if self.temperature == "default" else {"temperature": self.temperature}
        return self._endpoint.post("/chat/completions", body | fields | self._fields)

    def _explained(self, error: ServerError, more_fields: list[str]) -> Exception:
        sent = [self.max_tokens_field, "temperature", *more_fields]
        return self._endpoint.misdirected(error) or error.explained(self._endpoint.key, sent)


def _request_fields(request: object) -> dict[str, Any]:
    fields = parse_value(request) if isinstance(request, str) else request or {}
    require(isinstance(fields, dict), "request", "fields, as in --set request.seed=1")
    assert isinstance(fields, dict)
    if ours := [field for field in fields if field in OUR_FIELDS]:
        raise BenchError(
            f"request.{ours[0]} is Longturn's to set. Its options are model, temperature, "
            "max_tokens and max_tokens_field."
        )
    return fields
