"""A model behind an OpenAI-compatible endpoint."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...suites import BenchError
from ...suites.internal import without_reasoning
from ..options import require, require_count

TOO_LONG = re.compile(r"long|length|context|tokens", re.IGNORECASE)
NEW_RUN = "which changes the answers, and so takes a new run."


class NoReply(Exception):
    """The endpoint gave no usable reply to this prompt; it may to others."""


@dataclass(frozen=True)
class Reply:
    text: str
    cut: bool
    usage: dict[str, int]
    """The server's own token counts, where it gives them."""


@dataclass(kw_only=True)
class Endpoint:
    """The options of every system and command that talks to a model."""

    model: str | None = None
    base_url: str | None = None
    api_key_env: str = "OPENAI_API_KEY"
    timeout: float = 600
    max_retries: int = 4
    temperature: float | str = 0
    """`"default"` sends none, for models that refuse one."""
    max_tokens: int | None = None
    """Replaces each prompt's own limit. A model that thinks first needs more."""
    max_tokens_field: str = "max_tokens"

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
        has_key = self.api_key_env == Endpoint.api_key_env or self._key
        require(has_key, "api_key_env", "the name of an environment variable that is set")
        self.model, self._has_answered = str(self.model), False

    def complete(
        self, prompt: str | Sequence[Mapping[str, Any]], max_tokens: int, **fields: Any
    ) -> Reply:
        """A user message or a list of messages, and one reply."""
        import openai

        if not hasattr(self, "_has_answered"):
            self.connect()
        options = {self.max_tokens_field: self.max_tokens or max_tokens}
        temperature = {} if self.temperature == "default" else {"temperature": self.temperature}
        try:
            response = self._client.chat.completions.create(
                model=self.model,
                messages=[{"role": "user", "content": prompt}]
                if isinstance(prompt, str)
                else prompt,
                extra_body=options | temperature | fields,
            )
        except openai.OpenAIError as error:
            raise self._failure(error) from None
        except ValueError:
            raise NoReply("the response is cut short, or is not JSON.") from None
        self._has_answered = True
        return _reply(response)

    @cached_property
    def _client(self) -> Any:
        from openai import OpenAI

        return OpenAI(
            base_url=self.base_url,
            api_key=self._key or "none",
            timeout=self.timeout,
            max_retries=self.max_retries,
        )

    @property
    def _key(self) -> str:
        return os.environ.get(str(self.api_key_env), "").strip()

    def _failure(self, error: Exception) -> Exception:
        """A fault that every prompt would meet stops the run."""
        import openai

        said = self._said(error)
        if isinstance(error, openai.APITimeoutError):
            return NoReply(f"no reply in {self.timeout} s. Raise it with --set timeout=SECONDS.")
        if isinstance(error, openai.BadRequestError) and TOO_LONG.search(said):
            return NoReply(f"{said} A prompt that is too long needs --set window=TOKENS, {NEW_RUN}")
        refused = openai.AuthenticationError | openai.PermissionDeniedError
        for kind, advice in (
            (refused, f"Put a valid key in {self.api_key_env}."),
            (openai.NotFoundError, "Check model and base_url, which often ends in /v1."),
            (openai.APIConnectionError, "Check base_url, and that the server is running."),
        ):
            if isinstance(error, kind) and not self._has_answered:
                return BenchError(f"The endpoint does not answer: {said} {advice}")
        return NoReply(said)

    def _said(self, error: Exception) -> str:
        """The server's own words, on one line, and without the key that it may echo."""
        body = getattr(error, "body", None)
        if isinstance(body, dict):
            body = body.get("message") or body.get("detail") or body
        status = getattr(error, "status_code", None)
        said = f"HTTP {status}: {body}" if status else str(error)
        said = said.replace(self._key, "***") if self._key else said
        return " ".join(said.split())[:300].rstrip(".") + "."


def _reply(response: Any) -> Reply:
    if not getattr(response, "choices", None):
        raise NoReply("the response is not a chat completion.")
    choice = response.choices[0]
    text, cut = choice.message and choice.message.content, choice.finish_reason == "length"
    if cut and not without_reasoning(text or "").strip():
        raise NoReply(f"the reply was cut before its answer. Raise --set max_tokens, {NEW_RUN}")
    if not isinstance(text, str):
        raise NoReply(f"the reply has no content (finish_reason: {choice.finish_reason}).")
    counts = {"input_tokens": "prompt_tokens", "output_tokens": "completion_tokens"}
    usage = {ours: getattr(response.usage, theirs, None) for ours, theirs in counts.items()}
    return Reply(text, cut, {name: count for name, count in usage.items() if count is not None})
