"""Trying a request again where the server is busy, for as long as it asks."""

from __future__ import annotations

from collections.abc import Callable

import httpx
import tenacity

LONGEST_WAIT_S = 60


def with_retries(send: Callable[[], httpx.Response], retries: int) -> httpx.Response:
    """Retry a failed connection, HTTP 408, 429 and 5xx. The last try's result or error stands."""
    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(httpx.TransportError)
        | tenacity.retry_if_result(lambda r: r.status_code in (408, 429) or r.is_server_error),
        stop=tenacity.stop_after_attempt(retries + 1),
        wait=_seconds_to_wait,
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )(send)


def _seconds_to_wait(state: tenacity.RetryCallState) -> float:
    response = state.outcome.result() if state.outcome and not state.outcome.failed else None
    asked = response.headers.get("retry-after", "") if response else ""
    return min(LONGEST_WAIT_S, int(asked) if asked.isdecimal() else 2**state.attempt_number / 4)
