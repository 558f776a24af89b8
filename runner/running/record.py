"""`preds.jsonl.run.json`: what made a prediction file, for resuming it and for `bench submit`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import msgspec

from ...core.errors import BenchError
from ...core.storage import digest, replacing

CHECK = "check_truncation"
"""This option may change on resuming. Once it has been off, the record keeps saying so."""
PROMPT_VERSION = "prompt_version"
"""The revision that a shipped system raises when its prompts change. Without one, it is 1."""
SETUP = ("reader", "prompt", "context_tokens")
Pairs = dict[str, tuple[object, object]]
"""The earlier and the later value of each thing that is compared, by its name in a message."""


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
    """The instruction of each task whose suite file sets one."""
    prompts: dict[str, str] = field(default_factory=dict)
    """How each task's type words a question."""
    maker: str | None = None
    """A hash of the lambda, or the like, that made the system."""
    hashes: dict[str, list[str]] = field(default_factory=dict)
    """The hashes of the user's own code and objects. An object that a run changed has several."""
    allowed_changes: tuple[str, ...] = ()
    """What had changed when `--allow-changes` let the run go on."""
    former_fingerprints: dict[str, str] = field(default_factory=dict)
    """The fingerprint that earlier releases gave a task's data, where it was another."""
    longturn: str | None = None
    """The version of Longturn that last wrote answers. Earlier releases recorded none."""

    @property
    def code_hash(self) -> str | None:
        """One hash of all the user's own code. A shipped system has none."""
        code = {name: each for name, each in self.hashes.items() if name.startswith("the code ")}
        return digest(code) if code else None

    def data_differences(self, other: RunRecord) -> list[str]:
        """Why the two records' answers are not answers to the same questions."""
        pairs = {"suite": (self.suite, other.suite)}
        ours, theirs = self._fingerprints_as_in(other), other._fingerprints_as_in(self)
        return _told(pairs | _shared("the data of", ours, theirs))

    def system_differences(self, other: RunRecord) -> list[str]:
        """Why the two records' answers were not made in the same way."""
        pairs: Pairs = {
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
        pairs |= _shared("max_new_tokens of", self.max_new_tokens, other.max_new_tokens)
        pairs |= _shared("the prompt of", self.prompts, other.prompts)
        pairs |= _shared("the revision of", self._revisions, other._revisions)
        pairs["the version of the system's prompt"] = self._prompt_version, other._prompt_version
        pairs |= _shared("the setup's", self._setup, other._setup)
        told = {name for name, (ours, theirs) in pairs.items() if ours != theirs}
        edited = sorted(self._edited(other) - told)
        return _told(pairs) + [f"{name} has changed" for name in edited]

    def joined(self, later: RunRecord) -> RunRecord:
        """One record for the answers of both. Where they differ, the later one stands."""
        revisions = self.about.get("revisions", {}) | later.about.get("revisions", {})
        edited = self._edited(later)
        unedited = {name: each for name, each in self.hashes.items() if name not in edited}
        return replace(
            later,
            settings=later.settings | ({CHECK: False} if self.settings.get(CHECK) is False else {}),
            fingerprints=self.fingerprints | later.fingerprints,
            former_fingerprints=self.former_fingerprints | later.former_fingerprints,
            max_new_tokens=self.max_new_tokens | later.max_new_tokens,
            instructions=self._instructions_unless_in(later) | later.instructions,
            prompts=self.prompts | later.prompts,
            about=self.about | later.about | ({"revisions": revisions} if revisions else {}),
            hashes=_united(unedited, later.hashes),
            allowed_changes=tuple(dict.fromkeys(self.allowed_changes + later.allowed_changes)),
        )

    def also_accepting(self, hashes: Mapping[str, str]) -> RunRecord:
        more = {name: [hash] for name, hash in hashes.items()}
        return replace(self, hashes=_united(self.hashes, more))

    def limit(self, task: str) -> int:
        """The most tokens that an endpoint's answer could have."""
        return self.settings.get("max_tokens") or self.max_new_tokens.get(task, 0)

    def _fingerprints_as_in(self, other: RunRecord) -> dict[str, str]:
        """Replace a former fingerprint with the present one, where the other record has both."""
        return {
            task: other.fingerprints[task] if other.former_fingerprints.get(task) == own else own
            for task, own in self.fingerprints.items()
        }

    def _edited(self, other: RunRecord) -> set[str]:
        """Only what both records hash is compared. An earlier release's record hashes nothing."""
        shared = self.hashes.keys() & other.hashes.keys()
        return {name for name in shared if set(self.hashes[name]).isdisjoint(other.hashes[name])}

    def _instructions_unless_in(self, later: RunRecord) -> dict[str, str]:
        return {task: each for task, each in self.instructions.items() if task not in later.prompts}

    @property
    def _setup(self) -> dict[str, Any]:
        """The reader is left out where it is the model, since a change of that is told already."""
        setup = {key: self.about[key] for key in SETUP if key in self.about}
        return {key: each for key, each in setup.items() if each != self.about.get("model")}

    @property
    def _revisions(self) -> dict[str, str]:
        """The data's are left out: a dataset's commit may change while its fingerprint stays."""
        revisions = self.about.get("revisions", {})
        kept = (name for name in revisions if not name.startswith(("data/", PROMPT_VERSION)))
        return {name: revisions[name] for name in kept}

    @property
    def _prompt_version(self) -> str:
        return self.about.get("revisions", {}).get(PROMPT_VERSION, "1")


def _shared(label: str, ours: Mapping[str, object], theirs: Mapping[str, object]) -> Pairs:
    return {f"{label} {key}": (ours[key], theirs[key]) for key in ours if key in theirs}


def _told(pairs: Mapping[str, tuple[object, object]]) -> list[str]:
    return [f"{name} was {a!r} and is {b!r}" for name, (a, b) in sorted(pairs.items()) if a != b]


def _united(ours: dict[str, list[str]], theirs: dict[str, list[str]]) -> dict[str, list[str]]:
    names = sorted(ours.keys() | theirs.keys())
    return {name: sorted({*ours.get(name, ()), *theirs.get(name, ())}) for name in names}


def served_models(lines: Iterable[Mapping[str, Any]]) -> list[str]:
    """The models that the server said it ran. An alias such as `gpt-4o` can change its model."""
    named = (line.get("served_model") for line in lines)
    return sorted({model for model in named if isinstance(model, str)})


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
