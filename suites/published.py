"""A `[published.NAME]` table: a run that other people made public, to be imported as a row."""

from __future__ import annotations

import datetime
from typing import Annotated

import msgspec

Address = Annotated[str, msgspec.Meta(pattern=r"^https?://")]


class Published(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """`docs/formats.md` describes each key."""

    address: Address
    sha256: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}$")]
    file: str | None = None

    task: str | None = None
    records: str | None = None
    prediction: str | None = None
    question: str | None = None
    reference: str | None = None
    trust_order: bool = False

    model: str
    method: str
    date: datetime.date
    url: Address | None = None
    description: str | None = None
    context_window: int | None = None
    budget: float | None = None
    query_aware: bool | None = None

    run_by: str
    by_competitor: bool = False
    by_makers: bool = False
    prompt: str = "Not stated."
    licence: str
    reported: str | None = None
