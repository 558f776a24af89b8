"""Turning prediction files into a submission's folder."""

from __future__ import annotations

import datetime
import shlex
import tempfile
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from ..core.errors import BenchError
from ..core.jsonl import line_of
from ..core.retrieved import without_retrieved
from ..core.secrets import WITHHELD, fields_without_secrets
from ..core.setups import TASK_PROMPT
from ..core.storage import digest, naming, replacing
from ..suites.cache import answer_key
from ..suites.suite import SUBMISSIONS, Suite, find_suite, load_suite
from ..validator.layout import METADATA, NOT_ON_WINDOWS, PREDICTIONS
from ..validator.metadata import check_fields
from ..validator.predictions import named_suite, read_predictions
from ..validator.problems import Findings, Lines, Problem
from ..validator.schema import SUBMISSION
from ..validator.validation import InvalidSubmission, Report, validate
from .lines import served_by
from .options import as_flags, flattened, merged, published, without
from .runs.changes import HOW_TO_ALLOW, joined, system_changes
from .runs.record import RunRecord
from .runs.record_file import read_record


def submit(
    files: Sequence[Path | str],
    fields: Mapping[str, Any],
    *,
    into: Path | str = SUBMISSIONS,
    suite: Suite | Path | str | None = None,
    force: bool = False,
    allow_changes: bool = False,
) -> Report:
    """Join prediction files into `<into>/<suite>/<name>/`, if together they are valid.

    `fields` are those of `submission.yaml`; what they leave out is taken from the runs' records.
    `allow_changes` joins files that were made in different ways, and says so in the description.
    Returns the report on the new folder, with its warnings.
    """
    paths, into = without_retrieved(files), Path(into)
    record = _joined_record(paths, allow_changes)
    if record:  # A shard may have had no rows.
        paths = [path for path in paths if not path.exists() or path.stat().st_size] or paths
    reports = _validated(paths, suite or (record and record.suite_file), into)
    chosen = reports[0].suite
    assert chosen
    tasks = {name: task for report in reports for name, task in report.tasks.items()}
    fingerprints = {name: tasks[name].key.fingerprint for name in chosen.tasks if name in tasks}
    lines = [line for path in paths for _, line in Lines(path, Findings(path))]
    data = {f"data/{name}": task.key.revision for name, task in tasks.items() if task.key.revision}
    model = record.settings.get("model") if record else fields.get("model")
    served = {key: name for key, name in served_by(lines).items() if name != model}
    fields = {**fields, "revisions": data | served | (fields.get("revisions") or {})}
    metadata = _metadata(fields, record, chosen, fingerprints)
    folder = _new_folder(into, chosen, metadata["name"], force)

    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch)
        text = yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True, width=2**20)
        for name, content in ((METADATA, text), (PREDICTIONS, "".join(map(line_of, lines)))):
            with replacing(draft / name) as file:
                file.write(content.encode())
        if errors := validate(draft, chosen).errors:
            source = ", ".join(map(str, paths))
            raise InvalidSubmission([replace(error, file=source, line=None) for error in errors])
        _install(draft, folder)

    report = validate(folder, chosen)
    warnings = _warnings_of_no_fingerprint(reports) + _warnings_of_withheld_options(report)
    return replace(report, problems=report.problems + warnings)


def check_submittable(
    fields: Mapping[str, Any], record: RunRecord, suite: Suite, into: Path, force: bool
) -> None:
    """Before a run, raise any error that `submit` would raise after it."""
    for name in record.fingerprints.keys() & suite.tasks.keys():
        answer_key(suite.tasks[name])
    _new_folder(into, suite, _metadata(fields, record, suite, record.fingerprints)["name"], force)


def is_submitted(file: Path, folder: Path) -> bool:
    """Whether the folder already holds this file, as it does when a command is repeated."""
    held = folder / PREDICTIONS
    return file.is_file() and held.is_file() and file.read_bytes() == held.read_bytes()


def _validated(paths: list[Path], suite: Suite | Path | str | None, into: Path) -> list[Report]:
    """Validate each file alone, so that a problem is reported with its own file and line."""
    roots = [into, SUBMISSIONS]
    if suite is None and paths[0].is_file():
        ids = read_predictions(paths[0], Findings(paths[0])).predictions
        suite = find_suite(named_suite(ids) or "", roots)
    chosen = None if suite is None else load_suite(suite, roots)
    reports = [validate(path, chosen, partial=len(paths) > 1) for path in paths]
    if errors := [error for report in reports for error in report.errors] or _repeated_ids(reports):
        raise InvalidSubmission(errors)
    return reports


def _repeated_ids(reports: list[Report]) -> list[Problem]:
    seen: dict[str, str] = {}
    problems = []
    for report in reports:
        findings = Findings(report.path)
        for id, prediction in (
            pair for t in report.tasks.values() for pair in t.predictions.items()
        ):
            if id in seen:
                message = "An id is in two of the files. Give each part once:"
                findings.error("duplicate-id", message, prediction.line, f"{id} is in {seen[id]}")
            seen[id] = f"{report.path}, line {prediction.line}"
        problems += findings.problems
    return problems


def _warnings_of_no_fingerprint(reports: list[Report]) -> list[Problem]:
    message = (
        "Some lines have no fingerprint, so nothing proves which data they answer. "
        "They are taken to answer the suite as it is now."
    )
    return [
        Problem("warning", "no-fingerprint", str(report.path), None, message)
        for report in reports
        if any(p.fingerprint is None for task in report.tasks.values() for _, p in task.pairs)
    ]


def _warnings_of_withheld_options(report: Report) -> list[Problem]:
    stated = flattened({key: value for key, value in report.metadata.items() if key != "command"})
    names = [name.removeprefix("settings.") for name in stated if WITHHELD in str(stated[name])]
    message = (
        f"These may hold a secret, so they are withheld: {', '.join(names)}. To publish an "
        "option that is no secret, repeat its --set in `bench submit --force`."
    )
    file = str(report.path / METADATA)
    return [Problem("warning", "withheld", file, None, message)] if names else []


def _joined_record(paths: list[Path], allow_changes: bool) -> RunRecord | None:
    records = {path: record for path in paths if (record := read_record(path))}
    if len(records) < len(set(paths)):  # One run's settings say nothing of the other files.
        return None
    (first, whole), *others = records.items()
    for path, record in others:
        refusal = f"{first} and {path} are not parts of one run"
        if whole.suite != record.suite:
            raise BenchError(f"{refusal}: they answer {whole.suite} and {record.suite}.")
        changes = system_changes(whole, record)
        if changes and not allow_changes:
            raise BenchError(f"{refusal}: {changes[0]}.\n{HOW_TO_ALLOW}")
        whole = joined(whole, record, changes)
    return whole


def _metadata(
    fields: Mapping[str, Any], record: RunRecord | None, suite: Suite, fingerprints: dict[str, str]
) -> dict[str, Any]:
    known: dict[str, Any] = {"date": datetime.date.today().isoformat()}
    if record:
        record = replace(record, settings=published(record.settings, fields.get("settings") or {}))
        known |= {"model": record.settings.get("model")} | record.stated
        known |= {"settings": record.settings, "command": _command(record, suite, fingerprints)}
        known |= {"longturn": record.longturn, "code_hash": record.code_hash}
        known["prompt"] = _prompt(record)
    for key, value in fields.items():
        if value is not None:
            known[key] = merged(known.get(key, {}), value) if isinstance(value, dict) else value
    if prompt := known.get("prompt"):
        known["prompt"] = prompt + _wording(prompt, record, suite)
    if record and record.allowed_changes:
        changes = textwrap.shorten("; ".join(record.allowed_changes), 1000, placeholder="…")
        notice = f"Made with --allow-changes, so its answers were not all made alike: {changes}."
        known["description"] = f"{known.get('description', '')} {notice}".strip()
    known |= {"format": 1, "suite": suite.name, "fingerprints": fingerprints}
    known = {key: value for key, value in known.items() if value not in (None, {}, [])}
    if lacking := [key for key in ("name", "model", "method", "authors") if key not in known]:
        flags = " and ".join(f"--{key.removesuffix('s')}" for key in lacking)
        raise BenchError(
            f"Give {flags}, since these answers have no record of the run that made them."
        )
    check_fields(known := fields_without_secrets(known))
    return {key: known[key] for key in SUBMISSION.document["properties"] if key in known}


def stated_by(record: RunRecord, suite: Suite) -> dict[str, Any]:
    """What a submission of a run would say of its system and its setup."""
    prompt = (plain := _prompt(record)) and plain + _wording(plain, record, suite)
    known = record.stated | {"prompt": prompt}
    return fields_without_secrets({key: each for key, each in known.items() if each is not None})


def _prompt(record: RunRecord) -> str | None:
    """A suite file's instructions are part of the prompt. A run that mixes ways states none."""
    if not (prompt := record.about.get("prompt")) or record.allowed_changes:
        return None
    instructions = sorted(set(record.instructions.values()))
    return f"{prompt[:140]}, with instructions {digest(instructions)}" if instructions else prompt


def _wording(prompt: str, record: RunRecord | None, suite: Suite) -> str:
    """The suffix for a prompt whose type's instruction has changed since release 0.1.0."""
    is_ours = not record.is_of_first_release if record else prompt == TASK_PROMPT
    tasks = (task for task in suite.tasks.values() if task.instruction == task.kind.instruction)
    wording = max((task.kind.wording for task in tasks), default=1)
    return f" (wording {wording})" if is_ours and wording > 1 else ""


def _command(record: RunRecord, suite: Suite, tasks: Mapping[str, str]) -> str:
    words = ["bench", "run", "--suite", suite.name, "--system", record.system, "-o", "preds.jsonl"]
    if len(tasks) < len(suite.tasks):
        words += [word for task in tasks for word in ("--task", task)]
    address = {"base_url": "URL"} if "base_url" in record.connection else {}
    fixed = without(record.settings, record.sweep)
    swept = (f"{key}={','.join(map(str, values))}" for key, values in record.sweep.items())
    sweeps = "".join(f" --sweep {shlex.quote(each)}" for each in swept)
    return shlex.join(words) + as_flags(fixed | address) + sweeps


def _new_folder(into: Path, suite: Suite, name: str, force: bool) -> Path:
    parent = into / suite.name
    for other in parent.iterdir() if parent.is_dir() else ():
        if other.name != name and other.name.lower() == name.lower():
            raise BenchError(f"{other} exists, and names must differ by more than letter case.")
    folder = parent / name
    if name.lower() == "suite.toml" or folder.is_symlink() or folder.is_file():
        raise BenchError(f"{folder} cannot be a submission's folder. Choose another name.")
    if NOT_ON_WINDOWS.fullmatch(name) and not folder.exists():
        raise BenchError(f"Windows cannot check out a folder named {name}. Choose another name.")
    if folder.exists() and not force:
        who = "a maintainer may " if suite.keeps(name) else ""
        raise BenchError(f"{folder} exists. Choose another name, or {who}replace it with --force.")
    return folder


def _install(draft: Path, folder: Path) -> None:
    """Make a new folder all at once. In a folder that exists, a judge's verdicts are kept."""
    if folder.exists():
        for name in (PREDICTIONS, METADATA):
            with replacing(folder / name) as file:
                file.write((draft / name).read_bytes())
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as beside:
        staged = Path(beside, folder.name)
        staged.mkdir()
        for name in (PREDICTIONS, METADATA):
            with naming(folder / name):
                (staged / name).write_bytes((draft / name).read_bytes())
        staged.rename(folder)
