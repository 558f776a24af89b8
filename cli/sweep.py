"""`--sweep KEY=A,B,C`: one run for each value of an option, or each combination of several."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import click

QUOTED_OR_MARK = re.compile(r"""(?<![^\s,=:\[{])(?:"(?:\\.|[^"\\])*"|'[^']*')|[\[\]{},]""")
"""A quoted string, a bracket or a comma. An apostrophe inside a word opens no string."""


@dataclass(frozen=True)
class Member:
    """One run of a sweep."""

    output: Path
    settings: dict[str, Any]
    fields: dict[str, Any]
    """The fields of its submission. It is submitted only if they have a `name`."""

    def family(self, sweeps: Sequence[str]) -> list[Member]:
        """A copy of this run for each combination of the swept values."""
        if not sweeps:
            return [self]
        members = [self._with(pairs) for pairs in product(*map(_pairs, sweeps))]
        if len({member.output.name.lower() for member in members}) < len(members):
            raise click.UsageError("Write --sweep KEY=A,B,C, with values that differ.")
        return members

    def _with(self, pairs: Sequence[str]) -> Member:
        from ..runner.options import parse_settings

        tag = "-".join(re.sub(r"[^A-Za-z0-9._+]+", "-", pair).strip("-") for pair in pairs)
        swept: dict[str, Any] = {}
        for pair in pairs:
            swept = _merged(swept, parse_settings([pair]), "two --sweep flags")
        fields = self.fields
        if name := fields["name"]:
            fields = fields | {"name": f"{name}-{tag}", "family": fields["family"] or name}
        output = self.output.with_name(f"{self.output.stem}.{tag}{self.output.suffix}")
        return Member(output, _merged(self.settings, swept, "both --set and --sweep"), fields)


def _pairs(sweep: str) -> list[str]:
    """`KEY=VALUE` for each value. A comma inside brackets or quotes belongs to its value."""
    key, _, listed = sweep.partition("=")
    values, start, depth = [], 0, 0
    for mark in QUOTED_OR_MARK.finditer(listed):
        depth += {"[": 1, "{": 1, "]": -1, "}": -1}.get(mark[0], 0)
        if mark[0] == "," and depth == 0:
            values.append(listed[start : mark.start()].strip())
            start = mark.end()
    values.append(listed[start:].strip())
    if depth:
        raise click.UsageError(f"The brackets of --sweep {key} do not match. Quote a lone one.")
    if not key or not all(values):
        raise click.UsageError("Write --sweep KEY=A,B,C.")
    return [f"{key}={value}" for value in values]


def _merged(settings: dict[str, Any], more: dict[str, Any], sources: str) -> dict[str, Any]:
    merged = dict(settings)
    for key, value in more.items():
        if key not in merged:
            merged[key] = value
        elif isinstance(value, dict) and isinstance(merged[key], dict):
            merged[key] = _merged(merged[key], value, sources)
        else:
            raise click.UsageError(f"{key} is given by {sources}. Use one.")
    return merged
