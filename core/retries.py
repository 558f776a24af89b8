"""Trying a request again where the server is busy, for as long as it asks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import httpx
import tenacity

LONGEST_WAIT_S = 60
RETRIES = 5

T = TypeVar("T")


def with_retries(send: Callable[[], httpx.Response], retries: int = RETRIES) -> httpx.Response:
    """Retry a failed connection, HTTP 408, 429 and 5xx. The last try's result or error stands."""
    is_busy = tenacity.retry_if_result(lambda r: r.status_code in (408, 429) or r.is_server_error)
    return _retried(send, tenacity.retry_if_exception_type(httpx.TransportError) | is_busy, retries)


def despite_rate_limits(call: Callable[[], T]) -> T:
    """Call a library that makes requests of its own, and again if HTTP 429 was why it raised."""
    return _retried(call, tenacity.retry_if_exception(lambda e: bool(_rate_limit(e))), RETRIES)


def _retried(call: Callable[[], T], when: Any, retries: int) -> T:
    return tenacity.Retrying(
        retry=when,
        stop=tenacity.stop_after_attempt(retries + 1),
        wait=_seconds_to_wait,
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )(call)


def _rate_limit(error: BaseException | None) -> Any:
    """The response with status 429 that led to an error, if one did."""
    while error and getattr(getattr(error, "response", None), "status_code", None) != 429:
        error = error.__cause__ or error.__context__
    return getattr(error, "response", None)


def _seconds_to_wait(state: tenacity.RetryCallState) -> float:
    outcome: Any = state.outcome
    response = _rate_limit(outcome.exception()) if outcome.failed else outcome.result()
    asked = response.headers.get("retry-after", "") if response else ""
    return min(LONGEST_WAIT_S, int(asked) if asked.isdecimal() else 2**state.attempt_number / 8)
