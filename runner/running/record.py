"""`preds.jsonl.run.json`: what made a prediction file, for resuming it and for `bench submit`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import msgspec

from ...core.errors import BenchError
from ...core.storage import replacing

CHECK = "check_truncation"
"""An option that changes no answer. Once it has been off, the record says so."""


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
    """Of the tasks whose suite file sets one."""
    prompts: dict[str, str] = field(default_factory=dict)
    """How each task's type words a question."""
    maker: str | None = None
    """A hash of the lambda, or the like, that made the system."""

    def differences(self, other: RunRecord) -> list[str]:
        """Why answers made under the two records cannot stand in one submission."""
        pairs: dict[str, tuple[object, object]] = {
            "suite": (self.suite, other.suite),
            "system": (self.system, other.system),
            "the model": (self.about.get("model"), other.about.get("model")),
        }
        if self.maker and other.maker:
            pairs["the function that makes the system"] = self.maker, other.maker
        free = {CHECK, *self.connection, *other.connection}
        for key in (self.settings | other.settings).keys() - free:
            pairs[f"option {key}"] = self.settings.get(key), other.settings.get(key)
        for task in self.fingerprints.keys() & other.fingerprints.keys():
            ours, theirs = (each.instructions.get(task, "the type's") for each in (self, other))
            pairs[f"the instruction of {task}"] = ours, theirs
        for name, ours, theirs in (
            ("the data of", self.fingerprints, other.fingerprints),
            ("max_new_tokens of", self.max_new_tokens, other.max_new_tokens),
            ("the prompt of", self.prompts, other.prompts),
            ("the revision of", self._revisions, other._revisions),
        ):
            pairs |= {f"{name} {key}": (ours[key], theirs[key]) for key in ours if key in theirs}
        return [
            f"{name} was {a!r} and is {b!r}" for name, (a, b) in sorted(pairs.items()) if a != b
        ]

    @property
    def _revisions(self) -> dict[str, str]:
        """Without the data's: a dataset's commit may change while its fingerprint stays."""
        revisions = self.about.get("revisions", {})
        return {name: each for name, each in revisions.items() if not name.startswith("data/")}

    def joined(self, later: RunRecord) -> RunRecord:
        revisions = self.about.get("revisions", {}) | later.about.get("revisions", {})
        return replace(
            later,
            settings=later.settings | ({CHECK: False} if self.settings.get(CHECK) is False else {}),
            fingerprints=self.fingerprints | later.fingerprints,
            max_new_tokens=self.max_new_tokens | later.max_new_tokens,
            instructions=self.instructions | later.instructions,
            prompts=self.prompts | later.prompts,
            about=self.about | later.about | ({"revisions": revisions} if revisions else {}),
        )

    def limit(self, task: str) -> int:
        """The most tokens that an endpoint's answer could have."""
        return self.settings.get("max_tokens") or self.max_new_tokens.get(task, 0)


def served_models(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """What the server said that it ran. An alias such as `gpt-4o` can move to another model."""
    return sorted({row["served_model"] for row in rows if isinstance(row.get("served_model"), str)})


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
