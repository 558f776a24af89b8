"""A model behind an OpenAI-compatible endpoint."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import msgspec

from ...core.episodes import CHARACTERS_PER_TOKEN
from ...core.errors import BenchError
from ...core.options import Count, check_options
from ...core.text.reasoning import begins_in_reasoning, has_reasoning
from ..options import parse_value, require
from ..stopwatch import untimed
from .connection import ModelConnection, is_address
from .failures import WINDOW, NoReply, ServerError
from .replies import CUT_EARLY, Reply, read_completion, usage_of

OUR_FIELDS = ("model", "messages", "stream", "temperature", "max_tokens", "max_completion_tokens")


OLLAMA = (
    "In Ollama, raise OLLAMA_CONTEXT_LENGTH, or num_ctx if the Modelfile sets it, and restart it."
)
OTHERS = (
    "In SGLang, raise --context-length and drop --allow-auto-truncate. On OpenRouter, turn "
    "context compression off (docs/running.md)."
)
LEAST_PADDING = 8

Messages = Sequence[Mapping[str, Any]]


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

    connection_options: ClassVar = (
        "base_url",
        "api_key_env",
        "memory_key_env",
        "timeout",
        "max_retries",
    )
    """These say how to reach a server, not what it answers. No file holds their values."""
    address_options: ClassVar[tuple[str, ...]] = ()
    """Options that may hold an address. A run records only a hash of one, and publishes none."""
    notes_every_cut: ClassVar[bool] = False
    """Whether an answer that is not noted `cut` would be the same under a higher `max_tokens`."""

    def reply_limit(self, asked: int | None) -> int | None:
        return self.max_tokens or asked

    def new_endpoint(self) -> Endpoint:
        endpoint = Endpoint(
            **{each.name: getattr(self, each.name) for each in dataclasses.fields(ModelOptions)}
        )
        endpoint.connect()
        self.model = endpoint.model
        return endpoint


class Endpoint(ModelOptions):
    """The client for a model."""

    def connect(self) -> None:
        """Check the options before any work."""
        check_options(self, ModelOptions)
        self.base_url = self.base_url or os.environ.get("OPENAI_BASE_URL")
        wanted = "the endpoint's address, such as http://127.0.0.1:8000/v1"
        require(is_address(self.base_url), "base_url", wanted)
        require(self.model not in (None, ""), "model", "the model's name at the endpoint")
        require(
            type(self.model) in (str, int), "model", """text: quote it, as 'model="3.10"' does"""
        )
        self._connection = ModelConnection(
            str(self.base_url), self.api_key_env, self.timeout, self.max_retries
        )
        has_key = self.api_key_env == Endpoint.api_key_env or self._connection.key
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
        self._connection.has_answered = True
        # If the chat template opens the reasoning, a reply that is cut inside it has no tag at all.
        self._template_opens_reasoning |= begins_in_reasoning(reply.text)
        if reply.cut and self._template_opens_reasoning and not has_reasoning(reply.text):
            raise NoReply(CUT_EARLY)
        return reply

    def _post(self, messages: Messages, max_tokens: int, fields: dict[str, Any]) -> Any:
        body = {"model": self.model, "messages": list(messages), self.max_tokens_field: max_tokens}
        body |= {} if self.temperature == "default" else {"temperature": self.temperature}
        return self._connection.post("/chat/completions", body | fields | self._fields)

    def _explained(self, error: ServerError, more_fields: list[str]) -> Exception:
        sent = [self.max_tokens_field, "temperature", *more_fields]
        return self._connection.misdirected(error) or error.explained(self._connection.key, sent)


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


def estimate(messages: Messages) -> int:
    contents = (message.get("content") or "" for message in messages)
    texts = (c if isinstance(c, str) else "".join(p.get("text", "") for p in c) for c in contents)
    return sum(map(len, texts)) // CHARACTERS_PER_TOKEN


@dataclass
class TruncationCheck:
    ask: Callable[[Messages], Any]
    """Sends messages for a reply of one token, and returns the response."""
    fits: int = 0
    """The most tokens that the server has been seen to hold."""

    def __call__(self, messages: Messages, response: Mapping[str, Any]) -> None:
        """Raise `BenchError` if the prompt was cut, since later prompts would be cut too."""
        usage, is_ollama = usage_of(response), response.get("system_fingerprint") == "fp_ollama"
        if not (counted := int(usage.get("input_tokens", 0))):
            return
        written = int(usage.get("output_tokens", 0))
        if 2 * counted < estimate(messages) or (
            is_ollama and self._overflows(messages, counted, written)
        ):
            raise BenchError(
                f"The prompt and its reply did not fit: the server kept {counted:,} tokens of a "
                f"prompt of about {estimate(messages):,}. The reply is not stored, and the run "
                f"stops here.\n{OLLAMA} {'' if is_ollama else OTHERS}\n"
                f"Or send less, with {WINDOW}\n"
                "If it merely counts differently, add --set check_truncation=false, which the "
                "submission records."
            )

    def _overflows(self, messages: Messages, counted: int, written: int) -> bool:
        """Whether the prompt and its reply overflowed Ollama's context, which it does not report.

        The prompt is sent again, longer by the length of the reply. If Ollama does not count the
        extra tokens, it has cut something. It never cuts a prompt to under half of its context,
        so a prompt of under half the longest that has fitted needs no test.
        """
        padding, (*earlier, last) = max(LEAST_PADDING, written), messages
        if counted + padding < self.fits / 2 or not isinstance(last.get("content"), str):
            return False
        padded = [*earlier, {**last, "content": last["content"] + " a" * padding}]
        again = int(usage_of(self.ask(padded)).get("input_tokens", 0))
        if 0 < again < counted + padding - 2:  # Tokens may merge where the padding starts.
            return True
        self.fits = max(self.fits, again)
        return False
