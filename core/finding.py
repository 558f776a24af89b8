"""What a check finds, before it is reported."""

from __future__ import annotations

from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]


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
