"""The quick way to read the usual line of predictions, if it has no fault.

It takes less than the schema allows, and never more. Any other line is read the careful way.
"""

from __future__ import annotations

from typing import Annotated, Any, TypedDict

import msgspec

from .limits import LINE_BYTES
from .schema import PREDICTION


def _number(rule: dict[str, Any]) -> Any:
    limits = msgspec.Meta(ge=int(rule["minimum"]), le=int(rule["maximum"]))
    whole = Annotated[int, limits]
    return whole if "integer" in rule["type"] else whole | Annotated[float, limits]


_COSTS = PREDICTION.document["properties"]["usage"]["properties"]
Usage = TypedDict("Usage", {key: _number(rule) for key, rule in _COSTS.items()}, total=False)  # type: ignore[misc]


class PlainLine(msgspec.Struct, forbid_unknown_fields=True):
    id: str
    prediction: str | list[Annotated[int, msgspec.Meta(ge=1)]]
    usage: Usage | None = None
    fingerprint: str | None = None
    note: str | None = None


_decode = msgspec.json.Decoder(PlainLine).decode


def plain_line(line: str) -> PlainLine | None:
    try:
        row = _decode(line)
    except (msgspec.DecodeError, UnicodeError):
        return None
    reply, usage = row.prediction, row.usage
    # A key that stood twice, or that `Usage` left out, shows as quotes that nothing accounts for.
    strings = 3 + 2 * (row.fingerprint is not None) + 2 * (row.note is not None)
    quotes = line.count('"') - 2 * (strings if usage is None else strings + 1 + len(usage))
    if isinstance(reply, list):
        is_whole = quotes == 0 and len(set(reply)) == len(reply)
    else:
        is_whole = quotes == 2 or (quotes == 2 + reply.count('"') and r"\u0022" not in line)
    return row if is_whole and 4 * len(line) <= LINE_BYTES else None
