"""A model behind an OpenAI-compatible endpoint."""

from __future__ import annotations

import dataclasses
import os
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import msgspec

from ...core.errors import BenchError
from ...core.options import Count, check_options
from ..options import parse_value, require
from ..stopwatch import untimed
from .caching import BREAKPOINTS, default_cache, openai_cache_fields
from .connection import ModelConnection, is_address
from .failures import CACHE_FIELDS, ServerError
from .meter import count_call
from .prices import Cap, Prices
from .replies import FILTERED_OUT, Reply, ReplyReader
from .truncation import Messages, TruncationCheck

OWN_FIELDS = ("model", "messages", "stream", "temperature", "max_tokens", "max_completion_tokens")


@dataclass(kw_only=True)
class ModelOptions:
    """The options of every system and command that may talk to a model."""

    model: Any = None
    base_url: str | None = None
    api_key_env: str = "OPENAI_API_KEY"
    timeout: Annotated[float, msgspec.Meta(gt=0)] = 600
    max_retries: Annotated[int, msgspec.Meta(ge=0)] = 4
    temperature: float | Literal["default"] = 0
    """With `"default"` no temperature is sent, for models that refuse one."""
    max_tokens: Count | None = None
    """This replaces each prompt's own limit. A model that thinks first needs more."""
    max_tokens_field: str = "max_tokens"
    request: dict[str, Any] | str | None = None
    """More fields for each request, such as `seed`: a table, or its JSON or TOML."""
    check_truncation: bool = True
    cache: Literal["openai", "anthropic", "none"] | None = None
    """Whose kind of cache breakpoint is sent. By default, it follows the host and the model."""
    stream: bool = False
    prices: str | None = None
    """The provider whose list prices give a cost where the server gives none. By default, it
    follows the host."""

    connection_options: ClassVar = (
        "base_url",
        "api_key_env",
        "memory_key_env",
        "timeout",
        "max_retries",
        "memory_auth",
        "cache",
        "stream",
        "prices",
    )
    """These say how to reach a server, and not what it answers. No file holds their values."""
    _endpoint = None

    def reply_limit(self, asked: int) -> int:
        return self.max_tokens or asked

    def priced(self, sent: int, cached: int, stored: int, written: int) -> float | None:
        return self._endpoint and self._endpoint.priced(sent, cached, stored, written)

    def new_endpoint(self) -> Endpoint:
        endpoint = Endpoint(
            **{each.name: getattr(self, each.name) for each in dataclasses.fields(ModelOptions)}
        )
        endpoint.connect()
        self.model, self._endpoint = endpoint.model, endpoint
        return endpoint


class Endpoint(ModelOptions):
    """The client for a model."""

    def connect(self) -> None:
        """Check the options before any work."""
        check_options(self, ModelOptions)
        self.base_url = self.base_url or os.environ.get("OPENAI_BASE_URL")
        wanted = "the endpoint's address, such as http://127.0.0.1:8000/v1"
        if not self.base_url:
            raise BenchError(f"No server was given. Set base_url, or OPENAI_BASE_URL, to {wanted}.")
        require(is_address(self.base_url), "base_url", wanted)
        require(self.model not in (None, ""), "model", "the model's name at the endpoint")
        require(
            type(self.model) in (str, int), "model", """text: quote it, as 'model="3.10"' does"""
        )
        self._connection = ModelConnection(
            str(self.base_url), self.api_key_env, self.timeout, self.max_retries, stream=self.stream
        )
        has_key = self.api_key_env == Endpoint.api_key_env or self._connection.key
        require(has_key, "api_key_env", "the name of an environment variable that is set")
        self.model, self._request_fields = str(self.model), _parse_request(self.request)
        self._reader = ReplyReader()
        self._cache = self.cache or default_cache(str(self.base_url), self.model)
        self._truncation = TruncationCheck(model=(self.base_url, self.model))
        self._prices = Prices.of(self.prices, str(self.base_url), self.model)
        if Cap.current:
            Cap.current.cover(self.model, self._prices)

    def priced(self, sent: int, cached: int, stored: int, written: int) -> float | None:
        """Only a server that needs breakpoints charges for what it puts into its cache."""
        stored *= self._cache in BREAKPOINTS
        return self._prices and self._prices.dollars(sent, cached, stored, written)

    def with_breakpoint(self, context: str, prompt: str) -> Messages:
        """One user message, with a cache breakpoint after the context if the server needs one."""
        if not (context and self._cache in BREAKPOINTS):
            return [{"role": "user", "content": context + prompt}]
        cached = {"type": "text", "text": context} | BREAKPOINTS[self._cache]
        return [{"role": "user", "content": [cached, {"type": "text", "text": prompt}]}]

    def body_for(self, messages: Messages, max_tokens: int, **fields: Any) -> dict[str, Any]:
        """The body of the request, for a run or a batch."""
        body = {"model": self.model, "messages": list(messages)}
        body[self.max_tokens_field] = max_tokens
        body |= {} if self.temperature == "default" else {"temperature": self.temperature}
        body |= openai_cache_fields(messages) if self._cache == "openai" else {}
        return body | fields | self._request_fields

    def complete(self, prompt: str | Messages, max_tokens: int, **fields: Any) -> Reply:
        """The reply to a user's message, or to a list of messages. `fields` are sent with it.

        Raises `NoReply` if this prompt failed, and `BenchError` if every prompt would.
        """
        if not hasattr(self, "_truncation"):
            self.connect()
        messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        limit, cap = self.max_tokens or max_tokens, Cap.current
        if cap:
            cap.require_room()

        def post(messages: Messages, limit: int) -> Any:
            body = self.body_for(messages, limit, **fields)
            response = self._connection.post("/chat/completions", body)
            response = self._prices.added_to(response) if self._prices else response
            if cap:
                cap.count(response)
            return response

        def completion() -> Any:
            response = post(messages, limit)
            if self.check_truncation and isinstance(response, dict):
                with untimed():
                    self._truncation.check(post, messages, limit, response)
            return response

        try:
            reply = self._reader.read(completion, limit, may_call_tools="tools" in fields)
        except ServerError as error:
            raise self._explained(error, [*self._request_fields, *fields]) from None
        if reply is not FILTERED_OUT:
            self._connection.has_answered = True
            count_call(reply.usage)
        return reply

    def _explained(self, error: ServerError, more_fields: list[str]) -> Exception:
        sent = [self.max_tokens_field, *more_fields]
        sent += [] if self.temperature == "default" else ["temperature"]
        sent += [*CACHE_FIELDS, "prompt_cache_key"] if self._cache != "none" else []
        sent += ["stream", "stream_options"] if self.stream else []
        failure = error.explained(self._connection.key, sent)
        if isinstance(failure, BenchError):
            return failure
        return self._connection.wrong_key_or_address(error) or failure


def _parse_request(request: object) -> dict[str, Any]:
    fields = parse_value(request) if isinstance(request, str) else request or {}
    require(isinstance(fields, dict), "request", "fields, as in --set request.seed=1")
    assert isinstance(fields, dict)
    if reserved := [field for field in fields if field in OWN_FIELDS]:
        raise BenchError(
            f"request.{reserved[0]} is Longturn's to set. Use its options model, temperature, "
            "max_tokens, max_tokens_field and stream instead."
        )
    return fields
