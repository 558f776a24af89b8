"""`--sweep KEY=A,B,C`: one run for each value of an option."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click


@dataclass(frozen=True)
class Member:
    output: Path
    settings: dict[str, Any]
    fields: dict[str, Any]
    """Of its submission, if it has a `name`."""

    def family(self, sweep: str | None) -> list[Member]:
        """This run alone, or its copies for the sweep's values."""
        from ..runner.options import parse_settings

        if sweep is None:
            return [self]
        key, _, listed = sweep.partition("=")
        values = [value.strip() for value in listed.split(",")]
        tags = [re.sub(r"[^A-Za-z0-9._+]+", "-", f"{key}-{value}").strip("-") for value in values]
        if not key or not all(values) or len({tag.lower() for tag in tags}) < len(tags):
            raise click.UsageError("Write --sweep KEY=A,B,C, with values that differ.")
        name, members = self.fields["name"], []
        for value, tag in zip(values, tags, strict=True):
            named = {"name": f"{name}-{tag}", "family": self.fields["family"] or name}
            members.append(
                Member(
                    self.output.with_name(f"{self.output.stem}.{tag}{self.output.suffix}"),
                    _merged(self.settings, parse_settings([f"{key}={value}"])),
                    self.fields | (named if name else {}),
                )
            )
        return members


def _merged(settings: dict[str, Any], swept: dict[str, Any]) -> dict[str, Any]:
    [(key, value)] = swept.items()
    if key not in settings:
        return settings | swept
    if not (isinstance(value, dict) and isinstance(settings[key], dict)):
        raise click.UsageError(f"{key} is given by both --set and --sweep. Use one.")
    return settings | {key: _merged(settings[key], value)}
