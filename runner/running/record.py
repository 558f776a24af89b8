"""`preds.jsonl.run.json`: what made a prediction file, for resuming it and for `bench submit`."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import msgspec

from ...suites import BenchError
from ...suites.internal import replacing


@dataclass(frozen=True)
class RunRecord:
    format: Literal[1]
    suite: str
    system: str
    settings: dict[str, Any]
    fingerprints: dict[str, str]
    max_new_tokens: dict[str, int] = field(default_factory=dict)
    shard: tuple[int, int] | None = None
    suite_file: str | None = None
    """Where the suite was, if its name alone does not find it."""
    connection: tuple[str, ...] = ()
    """The names of the options whose values are not kept, such as `base_url`."""
    about: dict[str, Any] = field(default_factory=dict)
    """Fields of `submission.yaml` that the system and the data gave."""
    instructions: dict[str, str] = field(default_factory=dict)

    def differences(self, other: RunRecord) -> list[str]:
        """Why answers made under the two records cannot stand in one submission."""
        pairs: dict[str, tuple[object, object]] = {
            "suite": (self.suite, other.suite),
            "system": (self.system, other.system),
        }
        for key in self.settings | other.settings:
            pairs[f"option {key}"] = self.settings.get(key), other.settings.get(key)
        for name, ours, theirs in (
            ("the data of", self.fingerprints, other.fingerprints),
            ("max_new_tokens of", self.max_new_tokens, other.max_new_tokens),
            ("the instruction of", self.instructions, other.instructions),
        ):
            pairs |= {
                f"{name} {task}": (ours[task], theirs[task]) for task in ours if task in theirs
            }
        return [f"{name} was {a!r} and is {b!r}" for name, (a, b) in pairs.items() if a != b]

    def joined(self, later: RunRecord) -> RunRecord:
        revisions = self.about.get("revisions", {}) | later.about.get("revisions", {})
        return replace(
            later,
            fingerprints=self.fingerprints | later.fingerprints,
            max_new_tokens=self.max_new_tokens | later.max_new_tokens,
            instructions=self.instructions | later.instructions,
            about=self.about | later.about | ({"revisions": revisions} if revisions else {}),
        )


def record_path(predictions: Path) -> Path:
    return predictions.with_name(f"{predictions.name}.run.json")


def read_record(predictions: Path) -> RunRecord | None:
    path = record_path(predictions)
    if not path.exists():
        return None
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=RunRecord)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BenchError(f"{path} is not a run's record: {error}. Restore or remove it.") from None


def write_record(predictions: Path, record: RunRecord) -> None:
    with replacing(record_path(predictions)) as file:
        file.write(msgspec.json.format(msgspec.json.encode(record)) + b"\n")
