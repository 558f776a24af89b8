"""Posting JSON to a server, with time-outs and retries. Models and memories are reached so."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...core.errors import BenchError
from ..options import require, require_count
from ..stopwatch import Pause
from .failures import NoReply, Outage, ServerError

_before_the_last_try: ContextVar[Pause] = ContextVar("before_the_last_try")
"""Importing the client, failed tries and the waits between them are no part of a latency."""


def is_address(value: object) -> bool:
    return isinstance(value, str) and value.startswith(("http://", "https://"))


@dataclass(kw_only=True)
class Connection:
    address: str
    key_env: str
    timeout: float
    max_retries: int
    server: str
    """What a message calls the server."""
    if_down: str
    if_not_found: str
    """The advice for a server that is down, or gives HTTP 404, before it has ever answered."""
    has_answered: bool = False

    def __post_init__(self) -> None:
        require(type(self.timeout) in (int, float) and self.timeout > 0, "timeout", "seconds")
        require_count(self.max_retries, "max_retries", least=0)

    @property
    def key(self) -> str:
        return os.environ.get(str(self.key_env), "").strip()

    def post(self, path: str, body: dict[str, Any]) -> Any:
        """Return the response's JSON. The client retries 429, 5xx and silent time-outs."""
        _before_the_last_try.set(Pause())
        import openai

        try:
            return self._client.post(path, body=body, cast_to=object)
        except openai.APIStatusError as error:
            raise ServerError(error.status_code, error.body) from None
        except (openai.APIConnectionError, TimeoutError) as error:
            raise self._unanswered(error) from None
        except ValueError:
            raise Outage("the response is cut short, or is not JSON.") from None

    def misdirected(self, error: ServerError) -> BenchError | None:
        """The error that stops a run whose key or address was wrong from the start."""
        key = f"Put a valid key in {self.key_env}."
        advice = {401: key, 403: key, 404: self.if_not_found}
        if self.has_answered or error.status not in advice:
            return None
        said = error.words(self.key)
        return BenchError(f"{self.server} refused the request: {said} {advice[error.status]}")

    def begin_try(self, request: Any) -> None:
        _before_the_last_try.get().extend_to_now()
        request.extensions["deadline"] = time.monotonic() + self.timeout

    def _unanswered(self, error: Exception) -> Exception:
        import openai

        timed_out = openai.APITimeoutError | TimeoutError
        # The client's HTTP library depends on its version, so the error is known by its name.
        has_connected = type(error.__cause__).__name__ != "ConnectTimeout"
        if has_connected and any(isinstance(each, timed_out) for each in (error, error.__cause__)):
            return NoReply(f"no reply in {self.timeout} s. Raise it with --set timeout=SECONDS.")
        if self.has_answered:
            return Outage("the connection failed.")
        return BenchError(f"{self.server} does not answer. {self.if_down}")

    @cached_property
    def _client(self) -> Any:
        from openai import DefaultHttpxClient, OpenAI

        hooks = {"request": [self.begin_try], "response": [_end_at_deadline]}
        return OpenAI(
            base_url=self.address,
            api_key=self.key or "none",
            timeout=self.timeout,
            max_retries=self.max_retries,
            http_client=DefaultHttpxClient(event_hooks=hooks),
        )


def _end_at_deadline(response: Any) -> None:
    """The client's own time-out starts again with each byte, and some servers trickle spaces."""
    chunks = response.iter_raw

    def until_the_deadline() -> Iterator[bytes]:
        for chunk in chunks():
            if time.monotonic() > response.request.extensions["deadline"]:
                raise TimeoutError
            yield chunk

    response.iter_raw = until_the_deadline
