"""A model behind an OpenAI-compatible endpoint."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from ...core.errors import BenchError
from ...core.reasoning import begins_in_reasoning, has_reasoning
from ..options import parse_value, require, require_count
from ..stopwatch import Pause, untimed
from .completions import CUT_EARLY, Reply, read_completion
from .failures import NoReply, Outage, ServerError
from .truncation import Messages, TruncationCheck

CONNECTION = ("base_url", "api_key_env", "timeout", "max_retries")
"""These options say how to reach a model, not what it answers. No file holds their values."""
OUR_FIELDS = ("model", "messages", "stream", "temperature", "max_tokens", "max_completion_tokens")
_before_the_last_try: ContextVar[Pause] = ContextVar("before_the_last_try")
"""Importing the client, failed tries and the waits between them are no part of a latency."""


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

    def connect(self) -> None:
        """Check the options before any work."""
        self.base_url = self.base_url or os.environ.get("OPENAI_BASE_URL")
        is_url = str(self.base_url).startswith(("http://", "https://"))
        require(is_url, "base_url", "the endpoint's address, such as http://127.0.0.1:8000/v1")
        require(self.model not in (None, ""), "model", "the model's name at the endpoint")
        require(
            type(self.model) in (str, int), "model", """text: quote it, as 'model="3.10"' does"""
        )
        require(type(self.timeout) in (int, float) and self.timeout > 0, "timeout", "seconds")
        require_count(self.max_retries, "max_retries", least=0)
        require_count(self.max_tokens, "max_tokens")
        is_number = type(self.temperature) in (int, float)
        require(is_number or self.temperature == "default", "temperature", "a number, or default")
        require(isinstance(self.check_truncation, bool), "check_truncation", "true or false")
        has_key = self.api_key_env == Endpoint.api_key_env or self._key
        require(has_key, "api_key_env", "the name of an environment variable that is set")
        self.model, self._fields = str(self.model), _request_fields(self.request)
        self._has_answered = self._template_opens_reasoning = False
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
        self._has_answered = True
        # If the chat template opens the reasoning, a reply that is cut inside it has no tag at all.
        self._template_opens_reasoning |= begins_in_reasoning(reply.text)
        if reply.cut and self._template_opens_reasoning and not has_reasoning(reply.text):
            raise NoReply(CUT_EARLY)
        return reply

    def _post(self, messages: Messages, max_tokens: int, fields: dict[str, Any]) -> Any:
        """Return the response's JSON. The client retries 429, 5xx and silent time-outs."""
        _before_the_last_try.set(Pause())
        import openai

        body = {"model": self.model, "messages": list(messages), self.max_tokens_field: max_tokens}
        body |= {} if self.temperature == "default" else {"temperature": self.temperature}
        try:
            return self._client.post(
                "/chat/completions", body=body | fields | self._fields, cast_to=object
            )
        except openai.APIStatusError as error:
            raise ServerError(error.status_code, error.body) from None
        except (openai.APIConnectionError, TimeoutError) as error:
            raise self._unanswered(error) from None
        except ValueError:
            raise Outage("the response is cut short, or is not JSON.") from None

    def _unanswered(self, error: Exception) -> Exception:
        import openai

        timed_out = openai.APITimeoutError | TimeoutError
        # The client's HTTP library depends on its version, so the error is known by its name.
        has_connected = type(error.__cause__).__name__ != "ConnectTimeout"
        if has_connected and any(isinstance(each, timed_out) for each in (error, error.__cause__)):
            return NoReply(f"no reply in {self.timeout} s. Raise it with --set timeout=SECONDS.")
        if self._has_answered:
            return Outage("the connection failed.")
        return BenchError(
            "The endpoint does not answer. Check base_url, and that the server is running."
        )

    def _explained(self, error: ServerError, more_fields: list[str]) -> Exception:
        key = f"Put a valid key in {self.api_key_env}."
        advice = {401: key, 403: key, 404: "Check model and base_url, which often ends in /v1."}
        if error.status in advice and not self._has_answered:
            said = error.words(self._key)
            return BenchError(f"The endpoint does not answer: {said} {advice[error.status]}")
        return error.explained(self._key, [self.max_tokens_field, "temperature", *more_fields])

    @cached_property
    def _client(self) -> Any:
        from openai import DefaultHttpxClient, OpenAI

        hooks = {"request": [self._begin_try], "response": [_end_at_deadline]}
        return OpenAI(
            base_url=self.base_url,
            api_key=self._key or "none",
            timeout=self.timeout,
            max_retries=self.max_retries,
            http_client=DefaultHttpxClient(event_hooks=hooks),
        )

    def _begin_try(self, request: Any) -> None:
        _before_the_last_try.get().extend_to_now()
        request.extensions["deadline"] = time.monotonic() + self.timeout

    @property
    def _key(self) -> str:
        return os.environ.get(str(self.api_key_env), "").strip()


def _end_at_deadline(response: Any) -> None:
    """The client's own time-out starts again with each byte, and some servers trickle spaces."""
    chunks = response.iter_raw

    def until_the_deadline() -> Iterator[bytes]:
        for chunk in chunks():
            if time.monotonic() > response.request.extensions["deadline"]:
                raise TimeoutError
            yield chunk

    response.iter_raw = until_the_deadline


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
