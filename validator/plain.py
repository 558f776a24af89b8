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


class PlainLine(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    id: str
    prediction: str | list[Annotated[int, msgspec.Meta(ge=1)]]
    usage: Usage | None = None
    fingerprint: str | None = None
    note: str | None = None


_decode = msgspec.json.Decoder(PlainLine).decode


def plain_line(line: str) -> PlainLine | None:
    try:
        row = _decode(data := line.encode())
    except (msgspec.DecodeError, UnicodeError):
        return None
    reply = row.prediction
    if len(data) > LINE_BYTES or (isinstance(reply, list) and len(set(reply)) < len(reply)):
        return None
    # Without a key that stood twice, or that `Usage` left out, it is written with fewer quotes.
    is_whole = msgspec.json.encode(row).count(b'"') == data.count(b'"') and rb"\u0022" not in data
    return row if is_whole else None
