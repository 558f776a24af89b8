"""`bench run --sweep`: the runs that it stands for, and which of them can share their reading."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import click

from ..core.secrets import is_secret
from ..runner.options import flattened, hidden_values, merged, parse_settings

QUOTED_OR_MARK = re.compile(r"""(?<![^\s,=:\[{])(?:"(?:\\.|[^"\\])*"|'[^']*')|[\[\]{},]""")
"""A quoted string, a bracket or a comma. An apostrophe inside a word opens no string."""
PLAIN_WORD = re.compile(r"[\w.+-]{1,24}")


@dataclass(frozen=True)
class Member:
    """One run of a sweep."""

    output: Path
    settings: dict[str, Any]
    fields: dict[str, Any]
    """The fields of its submission. It is submitted only if they have a `name`."""

    def family(self, sweeps: Sequence[str], system: object) -> list[Member]:
        """A copy of this run for each combination of the swept values.

        A value that the system would not use is left out, so such combinations are run once.
        """
        if not sweeps:
            return [self]
        combinations = list(product(*(enumerate(_pairs(sweep), 1) for sweep in sweeps)))
        members = list(map(self._with, combinations))
        if len({member.output.name.lower() for member in members}) < len(members):
            raise click.UsageError("Write --sweep KEY=A,B,C, with values that differ.")
        unused_in = getattr(system, "unused_options", lambda _: ())
        distinct = dict.fromkeys(
            tuple(p for p in pairs if p[1].partition("=")[0] not in unused_in(member.settings))
            for pairs, member in zip(combinations, members, strict=True)
        )
        return [self._with(pairs) if pairs else self for pairs in distinct]

    def _with(self, pairs: Sequence[tuple[int, str]]) -> Member:
        """A swept value names its row, and so is published. If it could be a secret, as an address
        could, its place in the sweep names the row instead. It fills any `{KEY}` in the name."""
        swept, stated, tags = {}, {}, {}
        for place, pair in pairs:
            option, (key, _, value) = parse_settings([pair]), pair.partition("=")
            swept = _joined(swept, option, "two --sweep flags")
            hidden = hidden_values(option).values()
            is_shown = all(map(PLAIN_WORD.fullmatch, hidden)) and not is_secret(key, value)
            stated = merged(stated, option) if is_shown else stated
            tag = re.sub(r"[^A-Za-z0-9._+]+", "-", pair if is_shown else f"{key}-{place}")
            tags[key] = tag.strip("-")
        fields: dict[str, Any] = self.fields | {"settings": stated}
        if name := fields["name"]:
            rest = [tag for key, tag in tags.items() if f"{{{key}}}" not in name]
            for key, tag in tags.items():
                name = name.replace(f"{{{key}}}", tag.removeprefix(f"{key}-"))
            family = fields["family"] or (name if rest else None)
            fields |= {"name": "-".join([name, *rest]), "family": family}
        tag = "-".join(tags.values())
        output = self.output.with_name(f"{self.output.stem}.{tag}{self.output.suffix}")
        return Member(output, _joined(self.settings, swept, "both --set and --sweep"), fields)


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


def _joined(settings: dict[str, Any], more: dict[str, Any], sources: str) -> dict[str, Any]:
    for key, other in product(flattened(more), flattened(settings)):
        if f"{key}.".startswith(f"{other}.") or other.startswith(f"{key}."):
            raise click.UsageError(f"{key} is given by {sources}. Use one.")
    return merged(settings, more)


def reading_alike(members: list[Member], system: object) -> list[list[Member]]:
    """Group the runs that differ only in options which do not change how the system reads."""
    answering = getattr(system, "answering_options", ())
    groups: dict[str, list[Member]] = {}
    for member in members:
        reading = {key: value for key, value in member.settings.items() if key not in answering}
        groups.setdefault(repr(reading), []).append(member)
    return list(groups.values())


def shared_sweep(group: list[Member]) -> dict[str, list[Any]]:
    """The values of each option that differs in a group. None is given that may be a secret."""
    values: dict[str, list[Any]] = {}
    for key, value in (pair for member in group for pair in member.settings.items()):
        if value not in values.setdefault(key, []):
            values[key].append(value)
    swept = {key: each for key, each in values.items() if each[1:]}
    return {} if hidden_values(swept) else swept
