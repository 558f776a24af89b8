"""Counting all that a system spends through `Endpoint`, whichever part of it makes the call."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar

Usage = Mapping[str, float]

_calls: ContextVar[list[Usage] | None] = ContextVar("calls", default=None)
_stray_calls: deque[Usage] = deque(maxlen=2**16)
"""Calls from threads that a system started. They count toward the next answer of any worker."""


@contextmanager
def metering() -> Iterator[None]:
    token = _calls.set([])
    try:
        yield
    finally:
        _calls.reset(token)


def count_call(usage: Usage) -> None:
    calls = _calls.get()
    (_stray_calls if calls is None else calls).append(usage)


def calls_counted() -> int:
    return len(_calls.get() or ()) + len(_stray_calls)


def take_calls() -> list[Usage]:
    """The calls since this was last asked."""
    calls = _calls.get() or []
    taken, calls[:] = list(calls), []
    with suppress(IndexError):
        while True:
            taken.append(_stray_calls.popleft())
    return taken


def total_of(calls: Sequence[Usage]) -> dict[str, float]:
    """A cost that some call does not give is unknown. No count of cached tokens means none."""
    names = dict.fromkeys(name for call in calls for name in call)
    known = (n for n in names if n == "cached_tokens" or all(n in call for call in calls))
    return {name: sum(call.get(name, 0) for call in calls) for name in known}


def with_all_calls(stated: Usage, calls: Sequence[Usage]) -> dict[str, float]:
    """An answer's own usage, with what was counted where that is more."""
    counted, partial = total_of(calls), {name for call in calls for name in call}
    kept = {name: value for name, value in stated.items() if name in counted or name not in partial}
    return kept | {name: max(value, stated.get(name) or 0) for name, value in counted.items()}
