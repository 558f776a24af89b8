"""What goes wrong: the error that a user is shown, and what a check finds."""

from __future__ import annotations

from typing import Literal, NamedTuple

from .secrets import masked

Severity = Literal["error", "warning"]


class BenchError(Exception):
    """Bad usage, or data that cannot be had. The message names the cause and what to do."""


def cause_of(error: BaseException) -> str:
    """The first line of a library's error, or its type if it has no message."""
    lines = masked(str(error)[:10_000]).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__


class Finding(NamedTuple):
    """One thing that is wrong. The validator joins like findings into one `Problem` of a file."""

    severity: Severity
    code: str
    message: str
    line: int | None = None
    detail: str = ""
    """What differs between findings that share a message, such as the value that was found."""
    field: str | None = None
    """The top-level field that is wrong, where a schema found it."""
