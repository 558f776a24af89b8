"""Reading `rerun.json`: who ran a submission's system again, and which answers that checked."""

from __future__ import annotations

import datetime
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from ..core import limits
from ..core.escaping import quoted
from ..core.prediction import Prediction
from ..core.storage import digest
from .metadata import Metadata
from .problems import Findings

CLAIM = ("model", "method", "reader", "prompt", "context_tokens", "settings", "command")
"""The fields of `submission.yaml` that say which system made the answers."""
QUOTES_TEXT = re.compile(r'(?s)^(option "[^"]*") is .*".*')
AGAIN = "A maintainer can record a new one with `bench verify`."


class RerunRecord(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    format: Literal[1]
    by: Annotated[str, msgspec.Meta(pattern=r"\S", max_length=200)]
    date: datetime.date
    answers: str
    """A hash of the submission's answers."""
    claim: str
    """A hash of the submission's fields that name its system."""
    departures: tuple[str, ...] = ()
    """The known differences between that system and the rerun's."""
    lower: bool = False
    """Whether the rerun was lower. No change to the submission's answers undoes that."""


def answers_digest(predictions: Mapping[str, Prediction]) -> str:
    """Costs, line ends and the order of the lines do not count, since no score depends on them."""
    return digest(
        {id: [p.written["prediction"], p.written.get("unsure")] for id, p in predictions.items()}
    )


def claim_digest(metadata: Mapping[str, Any]) -> str:
    return digest([metadata.get(key) for key in CLAIM])


def read_rerun(
    path: Path, predictions: Mapping[str, Prediction], metadata: Metadata, findings: Findings
) -> RerunRecord | None:
    """The record of a rerun. Its `answers` are empty if the submission's have changed since."""
    if path.stat().st_size > limits.METADATA_BYTES:
        return findings.error("file-too-large", f"The file is over the limit of 64 KiB. {AGAIN}")
    try:
        record = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=RerunRecord)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        return findings.error("bad-value", f"This is not a rerun's record: {error}. {AGAIN}")
    # Release 0.1.0 hashed a claim with its secrets, and quoted any option's text as a departure.
    is_same = record.claim == claim_digest(metadata.as_written)
    return msgspec.structs.replace(
        record,
        answers=record.answers if record.answers == answers_digest(predictions) else "",
        claim=claim_digest(metadata.fields) if is_same else record.claim,
        departures=tuple(QUOTES_TEXT.sub(r"\1 differs", each) for each in record.departures),
    )


def stale_rerun(record: RerunRecord, reason: str) -> str:
    return f"The rerun by {quoted(record.by)} on {record.date} no longer counts: {reason}. {AGAIN}"
