"""The one error that is shown to a user without a traceback."""

from __future__ import annotations


class BenchError(Exception):
    """Bad usage, or data that cannot be had. The message names the cause and what to do."""


def cause_of(error: BaseException) -> str:
    """The first line of a library's error, or its type if it has no message."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__
