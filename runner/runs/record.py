"""`preds.jsonl.run.json`: what made a prediction file, and whether a run may go on in that file."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any, Literal

import msgspec

from ...core.episodes import BareQuestion, QuestionId
from ...core.errors import BenchError
from ...core.escaping import quoted
from ...core.retrieved import retrieved_path
from ...core.secrets import fields_without_secrets
from ...core.setups import NO_READER
from ...core.storage import digest, replacing
from ...suites.cache import outline
from ...suites.suite import Suite, find_suite
from ...suites.task import Task
from ...validator.metadata import check_fields
from ..endpoint.connection import is_address
from ..hosted import Hosted, described_error
from ..options import HASHED, Settings, flattened, recorded
from ..system import context_of
from .identity import storable
from .journal import Journal
from .plan import Plan

CHECK = "check_truncation"
"""This option may change on resuming. Once it has been off, the record keeps saying so."""
PROMPT_VERSION = "prompt_version"
"""The revision that a shipped system raises when what its model is shown changes."""
QUOTES_AN_OPTION = r"(?s)^(option (?!model )\S+) was .*['\"].*"
SETUP = ("reader", "prompt", "context_tokens")
Pairs = dict[str, tuple[object, object]]
"""The earlier and the later value of each thing that is compared, by its name in a message."""


NEW_RUN = "Give another -o, or add --restart to begin again and keep the old file aside."
GO_ON = "To go on in spite of that, add --allow-changes; the submission will say so."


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
    """How each task words a question."""
    maker: str | None = None
    """A hash of the lambda, or the like, that made the system."""
    hashes: dict[str, list[str]] = field(default_factory=dict)
    """The hashes of the user's own code and objects. An object that a run changed has several."""
    allowed_changes: tuple[str, ...] = ()
    """What had changed when `--allow-changes` let the run go on."""
    longturn: str | None = None
    """The version of Longturn that last wrote answers. Earlier releases recorded none."""
    sweep: dict[str, Sequence[Any]] = field(default_factory=dict)
    """The values of each option, among the runs with which this one shared its reading."""
    former_defaults: dict[str, Any] = field(default_factory=dict)
    """The options whose defaults have changed since the run began. It goes on with the old ones."""

    @property
    def is_of_first_release(self) -> bool:
        return self.longturn in (None, "0.1.0")

    @property
    def code_hash(self) -> str | None:
        """One hash of all the user's own code. A shipped system has none."""
        code = {name: each for name, each in self.hashes.items() if name.startswith("the code ")}
        return digest(code) if code else None

    def system_differences(self, other: RunRecord) -> list[str]:
        """Why the two records' answers were not made in the same way."""
        pairs: Pairs = {
            "system": (self.system, other.system),
            "the model": (self._latest_model, other._latest_model),
        }
        if self.maker and other.maker:
            pairs["the function that makes the system"] = self.maker, other.maker
        free = {CHECK, *self.connection, *other.connection}
        ours, theirs = (
            flattened({key: value for key, value in each.settings.items() if key not in free})
            for each in (self, other)
        )
        # A provider may be pinned late, since each answer is checked against the stored ones.
        keys = (key for key in ours | theirs if not key.startswith("request.provider."))
        pairs |= {f"option {key}": (ours.get(key), theirs.get(key)) for key in keys}
        if self.about.get("model") != NO_READER and self.about.get("reader") != NO_READER:
            pairs |= self._wordings(other)
        pairs |= _shared("max_new_tokens of", self.max_new_tokens, other.max_new_tokens)
        pairs |= _shared("the revision of", self._revisions, other._revisions)
        pairs["the version of the system's prompt"] = self._prompt_version, other._prompt_version
        pairs |= _shared("the setup's", self._setup, other._setup)
        told = {name for name, (ours, theirs) in pairs.items() if ours != theirs}
        edited = sorted(self._edited(other) - told)
        return _told(pairs) + [f"{name} has changed" for name in edited]

    def joined(self, later: RunRecord) -> RunRecord:
        """One record for the answers of both. Where they differ, the later one stands, except that
        both systems and both models are named."""
        named = {
            "method": [each.about.get("method") or each.system for each in (self, later)],
            "model": [each.about.get("model") or "" for each in (self, later)],
        }
        both = {
            key: _in_turn(*pair) for key, pair in named.items() if all(pair) and len({*pair}) > 1
        }
        revisions = self.about.get("revisions", {}) | later.about.get("revisions", {})
        edited = self._edited(later)
        unedited = {name: each for name, each in self.hashes.items() if name not in edited}
        return replace(
            later,
            settings=later.settings | ({CHECK: False} if self.settings.get(CHECK) is False else {}),
            fingerprints=self.fingerprints | later.fingerprints,
            max_new_tokens=self.max_new_tokens | later.max_new_tokens,
            instructions=self._instructions_unless_in(later) | later.instructions,
            prompts=self.prompts | later.prompts,
            about=self.about | later.about | both | ({"revisions": revisions} if revisions else {}),
            hashes=_united(unedited, later.hashes),
            allowed_changes=tuple(dict.fromkeys(self.allowed_changes + later.allowed_changes)),
        )

    def also_accepting(self, hashes: Mapping[str, str]) -> RunRecord:
        more = {name: [hash] for name, hash in hashes.items()}
        return replace(self, hashes=_united(self.hashes, more))

    def limit(self, task: str) -> int:
        """The most tokens that an endpoint's answer could have."""
        return self.settings.get("max_tokens") or self.max_new_tokens.get(task, 0)

    def _wordings(self, other: RunRecord) -> Pairs:
        """A suite file may give a type's earlier instruction, and the prompt is then the same."""
        pairs: Pairs = {}
        for task in self.fingerprints.keys() & other.fingerprints.keys():
            was, now = (each.prompts.get(task) for each in (self, other))
            ours, theirs = (each.instructions.get(task, "the type's") for each in (self, other))
            if ours != theirs and not (was and was == now):
                pairs[f"the instruction of {task}"] = ours, theirs
            elif was and now:
                pairs[f"the prompt of {task}"] = was, now
        return pairs

    def _edited(self, other: RunRecord) -> set[str]:
        """Only what both records hash is compared. An earlier release's record hashes nothing."""
        shared = self.hashes.keys() & other.hashes.keys()
        return {name for name in shared if set(self.hashes[name]).isdisjoint(other.hashes[name])}

    def _instructions_unless_in(self, later: RunRecord) -> dict[str, str]:
        return {task: each for task, each in self.instructions.items() if task not in later.prompts}

    @property
    def _latest_model(self) -> str | None:
        return self.about.get("model") and self.about["model"].rpartition(", then ")[2]

    @property
    def _setup(self) -> dict[str, Any]:
        """The reader is left out where it is the model, since a change of that is told already."""
        setup = {key: self.about[key] for key in SETUP if key in self.about}
        return {key: each for key, each in setup.items() if each != self._latest_model}

    @property
    def _revisions(self) -> dict[str, str]:
        """The data's are left out: a dataset's commit may change while its fingerprint stays."""
        revisions = self.about.get("revisions", {})
        kept = (name for name in revisions if not name.startswith(("data/", PROMPT_VERSION)))
        return {name: revisions[name] for name in kept}

    @property
    def _prompt_version(self) -> str:
        return self.about.get("revisions", {}).get(PROMPT_VERSION, "1")


def _in_turn(earlier: str, later: str) -> str:
    return earlier if earlier.endswith(f", then {later}") else f"{earlier}, then {later}"[-200:]


def _shared(label: str, ours: Mapping[str, object], theirs: Mapping[str, object]) -> Pairs:
    return {f"{label} {key}": (ours[key], theirs[key]) for key in ours if key in theirs}


def _told(pairs: Mapping[str, tuple[object, object]]) -> list[str]:
    def told(name: str, was: object, now: object) -> str:
        if HASHED in f"{was}{now}":
            return f"{name} has changed"
        was, now = ("not set" if each is None else repr(each) for each in (was, now))
        return f"{name} was {was} and is {now}"

    return [told(name, was, now) for name, (was, now) in sorted(pairs.items()) if was != now]


def _united(ours: dict[str, list[str]], theirs: dict[str, list[str]]) -> dict[str, list[str]]:
    names = sorted(ours.keys() | theirs.keys())
    return {name: sorted({*ours.get(name, ()), *theirs.get(name, ())}) for name in names}


def served_models(lines: Iterable[Mapping[str, Any]], key: str = "served_model") -> list[str]:
    """The models that the server said it ran, or its providers. An alias can change its model."""
    named = (line.get(key) for line in lines)
    return sorted({model for model in named if isinstance(model, str)})


def record_path(predictions: Path) -> Path:
    return predictions.with_name(f"{predictions.name}.run.json")


def read_record(predictions: Path) -> RunRecord | None:
    path = record_path(predictions)
    if not path.exists():
        return None
    try:
        record = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=RunRecord)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BenchError(f"{path} is not a run's record: {error}. Restore or remove it.") from None
    record = _migrated(record) if record.is_of_first_release else record
    return replace(record, settings=recorded(record.settings))


def _migrated(record: RunRecord) -> RunRecord:
    """Release 0.1.0 quoted options' values among the allowed changes, kept the type's prompt even
    for a task with an instruction of its own, and had other defaults."""
    changes = (re.sub(QUOTES_AN_OPTION, r"\1 has changed", each) for each in record.allowed_changes)
    former: dict[str, Any] = {}
    if record.system in ("bm25", "text-ivf"):
        former = {"whole_sessions": False}
    elif record.system in ("kv-ivf", "kvpress") and record._revisions.get("dtype") == "float32":
        former = {"dtype": "float32"}
    return replace(
        record,
        settings=former | record.settings,
        former_defaults={key: v for key, v in former.items() if key not in record.settings},
        allowed_changes=tuple(changes),
        prompts={task: p for task, p in record.prompts.items() if task not in record.instructions},
    )


def write_record(predictions: Path, record: RunRecord) -> None:
    with replacing(record_path(predictions)) as file:
        file.write(msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def record_of(suite: Suite, tasks: list[Task], system: Hosted, settings: Settings) -> RunRecord:
    about, outlines = _described(system), {task.name: outline(task) for task in tasks}
    if revisions := {f"data/{name}": o.revision for name, o in outlines.items() if o.revision}:
        about["revisions"] = about.get("revisions", {}) | revisions
    unkept = system.declared("connection_options", ("base_url",))
    addresses = _addresses(system, settings)
    settings = {**settings, **dict.fromkeys(addresses, "URL")}
    by_name, sample = find_suite(suite.name), BareQuestion("", "{question}", ("{fact}",))
    is_found = by_name and by_name.path.samefile(suite.path)
    return RunRecord(
        format=1,
        suite=suite.name,
        system=system.name,
        settings=recorded({k: storable(v) for k, v in settings.items() if k not in unkept}),
        fingerprints={name: each.fingerprint for name, each in outlines.items()},
        max_new_tokens={task.name: task.max_new_tokens for task in tasks},
        suite_file=None if is_found else str(suite.path.resolve()),
        connection=tuple(key for key in settings if key in unkept),
        about=about,
        hashes={f"the address in option {key}": [hash] for key, hash in addresses.items()},
        longturn=version("longturn"),
        instructions={t.name: t.instruction for t in tasks if t.instruction != t.kind.instruction},
        prompts={
            t.name: context_of(["{text}"]) + t.kind.form.prompt(t.instruction, sample)
            for t in tasks
        },
    )


def _addresses(system: Hosted, settings: Settings) -> dict[str, str]:
    """A hash of each address among the options, without the password that it may hold."""
    return {
        key: digest(re.sub(r"//[^/]*@", "//", settings[key]).rstrip("/"))
        for key in system.declared("address_options", ())
        if is_address(settings.get(key))
    }


def _described(system: Hosted) -> dict[str, Any]:
    try:
        given = json.loads(json.dumps(dict(system.call("describe") or {}), default=str))
    except Exception as error:  # A system may raise anything.
        raise BenchError(f"{system.name}.describe() failed: {described_error(error)}") from error
    about = {key: value for key, value in given.items() if value is not None}
    check_fields(about, f"{system.name}.describe(): ")
    return fields_without_secrets(about)


def holds_answers(out: Path) -> bool:
    return out.exists() and out.stat().st_size > 0


def continued(
    out: Path, record: RunRecord, plan: Plan, *, may_raise_limit: bool, allow_changes: bool
) -> tuple[RunRecord, Journal]:
    """The record to keep and the answers that stay. Raises if something else made the file."""
    if not holds_answers(out):
        return record, Journal(out)
    earlier = read_record(out)
    if earlier is None:
        raise BenchError(
            f"{out} exists without {record_path(out).name} to say what made it. {NEW_RUN}"
        )
    journal = Journal(out)
    if odd := [id for id in journal.lines if not QuestionId.parse(id)]:
        raise BenchError(f"{out} has a line with the id {quoted(odd[0])}. Delete that line.")
    served, model = served_models(journal.lines.values()), record.settings.get("model")
    if served == [model]:
        # The model that an alias stood for is now asked for by its own name.
        named = {"model": model}
        earlier = replace(earlier, settings=earlier.settings | named, about=earlier.about | named)
    if may_raise_limit:
        earlier = _with_higher_limits(earlier, record, journal)

    never_allowed, changes = _other_data(earlier, plan.tasks), earlier.system_differences(record)
    shards = [each.shard and "{}/{}".format(*each.shard) for each in (earlier, record)]
    never_allowed += _told({"the shard": (shards[0], shards[1])})
    if served and model != earlier.settings.get("model"):
        never_allowed.append(f"the server ran {served[0]!r}, and a run cannot mix two models")
    if never_allowed or (changes and not allow_changes):
        advice = NEW_RUN if never_allowed else f"{NEW_RUN}\n{GO_ON}"
        raise BenchError(
            f"{out} was made otherwise: {'; '.join(never_allowed + changes)}.\n{advice}"
        )
    if changes and journal.lines.keys() >= set(plan.all_ids):  # Nothing new will be answered.
        return earlier, journal
    return earlier.joined(replace(record, allowed_changes=tuple(changes))), journal


def _other_data(earlier: RunRecord, tasks: list[Task]) -> list[str]:
    """Why the earlier answers are not answers to the questions of these tasks."""
    pairs: Pairs = {"suite": (earlier.suite, tasks[0].suite)}
    for task in tasks:
        was, now = earlier.fingerprints.get(task.name), outline(task)
        if was and was not in now.aliases:
            pairs[f"the data of {task.name}"] = was, now.fingerprint
    return _told(pairs)


def place_aside(out: Path) -> Path:
    """The first free name among `preds.jsonl.old-1`, `preds.jsonl.old-2` and so on."""
    places = (out.with_name(f"{out.name}.old-{number}") for number in count(1))
    return next(place for place in places if not (place.exists() or record_path(place).exists()))


def move_aside(out: Path, place: Path) -> None:
    """The answers go last, so that a kill never leaves them without the files beside them."""
    for beside in (record_path, retrieved_path):
        if beside(out).exists():
            with beside(out).open("rb") as old, replacing(beside(place)) as file:
                shutil.copyfileobj(old, file)
    out.rename(place)


def _with_higher_limits(earlier: RunRecord, later: RunRecord, journal: Journal) -> RunRecord:
    """Give the earlier record the later one's token limits, and forget the replies that were cut.

    A reply that ended by itself would have been the same under a higher limit, so it stays. If a
    task that has answers would get a lower limit, nothing changes.
    """
    settings = {key: value for key, value in earlier.settings.items() if key != "max_tokens"}
    settings |= {key: value for key, value in later.settings.items() if key == "max_tokens"}
    limits = earlier.max_new_tokens | later.max_new_tokens
    raised = replace(earlier, settings=settings, max_new_tokens=limits)
    tasks = {id: QuestionId.of(id).task for id in journal.lines}
    if any(raised.limit(task) < earlier.limit(task) for task in tasks.values()):
        return earlier
    journal.forget(
        id
        for id, task in tasks.items()
        if raised.limit(task) > earlier.limit(task)
        and _may_be_cut(journal.lines[id], earlier.limit(task))
    )
    return raised


def _may_be_cut(line: dict[str, Any], limit: int) -> bool:
    if line.get("note") == "unreadable":  # An earlier release gave a cut list of facts this note.
        return (line.get("usage") or {}).get("output_tokens", 0) >= limit
    return line.get("note") in ("cut", "unfinished", "failed")
