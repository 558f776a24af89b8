"""A quick parser for the lines that have nothing wrong with them. `jsonl.py` explains the rest."""

from __future__ import annotations

from typing import Any

import msgspec

from . import limits

LEVELS = 6
"""How deep a line may nest here. The line and its `usage` take two levels, which leaves four for
a system's own costs."""


def _object_within(levels: int) -> Any:
    """The type of a JSON object that nests at most so many levels deep."""
    value = plain = str | int | float | bool | None
    for _ in range(levels - 1):
        value = plain | list[value] | dict[str, value]
    return dict[str, value]


_DECODER = msgspec.json.Decoder(_object_within(LEVELS))


def parse_quickly(line: str) -> dict[str, Any] | None:
    """Accepts only lines that the full check accepts, and gives None for any other line.

    msgspec refuses bad numbers, bad Unicode and deep nesting by itself. It does not refuse a key
    that stands twice, but such a line has fewer quotes once it is written again.
    """
    try:
        value = _DECODER.decode(encoded := line.encode())
    except (msgspec.DecodeError, UnicodeError):
        return None
    # A quote that is written by its code point would make up for one that was lost.
    has_coded_quote = r"\u0022" in line and r"\u0022" in line.replace("\\\\", "")
    if has_coded_quote or encoded.count(b'"') != msgspec.json.encode(value).count(b'"'):
        return None
    return value if len(encoded) <= limits.LINE_BYTES else None
