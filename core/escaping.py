"""Escaping other people's text, so that it stays text in a terminal, a log or a spreadsheet."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Iterable
from itertools import islice

from .secrets import without_secrets

CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """The text on one line, with control characters spelled out and workflow commands broken up."""
    line = CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))
    return re.sub(r"^(\s*):(?=:)", r"\1: ", line.replace("##[", "## ["))


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([map(_cell, row) for row in rows])
    return out.getvalue()


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = " ".join("".join(c if c.isprintable() else " " for c in value).split())
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def quoted(value: object) -> str:
    """Write a participant's value as JSON, shortened to fit in a message."""
    written = without_secrets(json.dumps(value, ensure_ascii=False, default=str)[:1000])
    text = written.encode(errors="backslashreplace").decode()
    return text if len(text) <= 70 else f"{text[:69]}…"


def first_few(items: Iterable[str], most: int) -> str:
    """A list for a message, which ends in "…" where there are more."""
    first = list(islice(items, most + 1))
    return ", ".join(first[:most]) + (", …" if first[most:] else "")
