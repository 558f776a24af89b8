"""Escaping other people's text, so that neither a terminal nor an Actions log obeys it."""

from __future__ import annotations

import re

CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: object) -> str:
    """The text on one line, with control characters spelled out and workflow commands broken up."""
    line = CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))
    return re.sub(r"^(\s*):(?=:)", r"\1: ", line.replace("##[", "## ["))
