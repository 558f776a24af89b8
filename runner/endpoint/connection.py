"""Posting JSON to a server, with time-outs and retries. Models and memories are reached so."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from ...core.errors import BenchError
from ..stopwatch import Pause
from .failures import NoReply, Outage, ServerError
from .replies import joined_chunks

_before_the_last_try: ContextVar[Pause] = ContextVar("before_the_last_try")
"""Importing the client, failed tries and the waits between them are no part of a latency."""


def is_address(value: object) -> bool:
    return isinstance(value, str) and value.startswith(("http://", "https://"))


@dataclass
class Connection:
    address: str
    key_env: str
    timeout: float
    max_retries: int
    has_answered: bool = False

    server: ClassVar[str]
    """What a message calls the server."""
    if_down: ClassVar[str]
    if_not_found: ClassVar[str]
    """The advice for a server that is down, or gives HTTP 404, before it has ever answered."""

    @property
    def key(self) -> str:
        return os.environ.get(self.key_env, "").strip()

    @property
    def hooks(self) -> dict[str, list[Any]]:
        """The event hooks of an HTTP client, which time each try."""
        return {"request": [self._begin_try], "response": [_end_at_deadline]}

    def post(self, path: str, body: dict[str, Any]) -> Any:
        """Return the response's JSON. A 429, a 5xx and a silent time-out are retried."""
        _before_the_last_try.set(Pause())
        try:
            return self.send(path, body)
        except TimeoutError:
            raise NoReply(
                f"no reply in {self.timeout} s. Raise it with --set timeout=SECONDS."
            ) from None
        except ConnectionError:
            if self.has_answered:
                raise Outage("the connection failed.") from None
            raise BenchError(f"{self.server} does not answer. {self.if_down}") from None
        except ValueError:
            raise Outage("the response is cut short, or is not JSON.") from None

    def send(self, path: str, body: dict[str, Any]) -> Any:
        """Raises `ServerError`, `TimeoutError`, `ConnectionError` or `ValueError`."""
        raise NotImplementedError

    def misdirected(self, error: ServerError) -> BenchError | None:
        """The error that stops a run whose key or address was wrong from the start."""
        key = f"Put a valid key in {self.key_env}."
        advice = {401: key, 403: key, 404: self.if_not_found}
        if self.has_answered or error.status not in advice:
            return None
        said = error.words(self.key)
        return BenchError(f"{self.server} refused the request: {said} {advice[error.status]}")

    def _begin_try(self, request: Any) -> None:
        _before_the_last_try.get().extend_to_now()
        request.extensions["deadline"] = time.monotonic() + self.timeout


class ModelConnection(Connection):
    server = "The endpoint"
    if_down = "Check base_url, or else OPENAI_BASE_URL, and that the server is running."
    if_not_found = "Check model and base_url, which often ends in /v1."

    def send(self, path: str, body: dict[str, Any]) -> Any:
        import openai

        try:
            if body.get("stream"):
                return self._streamed(path, body)
            return self._client.post(path, body=body, cast_to=object)
        except openai.APIStatusError as error:
            raise ServerError(error.status_code, error.body) from None
        except openai.APIConnectionError as error:
            timed_out, cause = openai.APITimeoutError | TimeoutError, error.__cause__
            # The client's HTTP library depends on its version, so the error is known by its name.
            has_connected = type(cause).__name__ != "ConnectTimeout"
            is_slow = has_connected and any(isinstance(each, timed_out) for each in (error, cause))
            raise (TimeoutError if is_slow else ConnectionError) from None

    def _streamed(self, path: str, body: dict[str, Any]) -> Any:
        import openai

        kinds = {"cast_to": object, "stream_cls": openai.Stream[object]}
        with self._client.post(path, body=body, stream=True, **kinds) as chunks:
            try:
                return joined_chunks(chunks)
            except openai.APIConnectionError:
                raise
            except openai.APIError as error:
                raise ServerError(None, error.body) from None
            except Exception as error:  # The client's HTTP library raises its own errors here.
                is_slow = "Timeout" in type(error).__name__
                raise (TimeoutError if is_slow else ValueError) from None

    @cached_property
    def _client(self) -> Any:
        from openai import DefaultHttpxClient, OpenAI

        return OpenAI(
            base_url=self.address,
            api_key=self.key or "none",
            timeout=self.timeout,
            max_retries=self.max_retries,
            http_client=DefaultHttpxClient(event_hooks=self.hooks),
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
