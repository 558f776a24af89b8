"""Rerunning a submission: the shell commands that do it, and storing the result.

A submission is a stranger's text. So its `command` is never printed: only a system and its options
are taken from it, and only if they are in characters that every shell keeps between single quotes.
The comments have no quote or bracket of their own, since zsh reads a pasted comment as a command.
"""

from __future__ import annotations

import datetime
import re
import secrets
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import pairwise
from typing import Any

import msgspec

from ..core.errors import BenchError
from ..core.escaping import quoted
from ..core.secrets import WITHHELD
from ..core.storage import replacing
from ..core.systems import SYSTEMS
from ..suites.drawing import can_be_drawn
from ..suites.suite import Suite, find_suite
from ..validator.layout import PREDICTIONS, RERUN_PREDICTIONS, RERUN_RECORD, RERUN_SUITE, is_made
from ..validator.predictions import read_predictions
from ..validator.problems import Findings
from ..validator.reruns import RerunRecord, answers_digest, claim_digest
from ..validator.validation import Report
from .options import as_flags, flattened, published
from .runs.changes import TRUNCATION_CHECK, Pairs
from .runs.record import RunRecord

UNQUOTABLE = re.compile(r"[^ -~]|['\\]|##\[")
OPTION = re.compile(r"[A-Za-z_]\w*(\.[\w-]+)*=.*")
CLASS = re.compile(r"[A-Za-z_][\w.]*:\w+")
PLACEHOLDER = "URL"
"""What a run's record keeps in place of an address."""
LOADS_CODE = "LOADS CODE that the submitter chose. Read it first, and run it where no key is."
LOADS_FILES = "LOADS MODEL FILES that the submitter chose"
LONGEST_SETTING = 300
NAMES_A_KEY = re.compile(r"(?i)env|key|token|secret|password|auth|header")
NAMES_AN_ADDRESS = re.compile(r"(?i)url|host|proxy|endpoint|api_base")
MOST_DEPARTURES = 20


def claimed_system(metadata: Mapping[str, Any]) -> str | None:
    """The `--system` of the submission's command, or else its method if that is a shipped one."""
    named = [*_values_of("--system", metadata), metadata.get("method", "")]
    return next((name for name in named if name in SYSTEMS or _is_class(name)), None)


def rerun_commands(submission: Report, draw: Suite | None) -> list[str]:
    """The lines to print. Without a `draw` they make one, if the suite can be drawn afresh."""
    suite, metadata = submission.suite, submission.metadata
    assert suite
    lines, out = [], f"{metadata['name']}-rerun.jsonl"
    rerun_on = str(draw.path) if draw else _argument_for(suite)
    if not draw and can_be_drawn(suite):
        drawing = ["bench", "data", "draw", rerun_on, "--seed", secrets.token_hex(16)]
        rerun_on = f"{metadata['name']}-draw.toml"
        name = f"{suite.name[:90]}-rerun"
        lines += [f"{shlex.join([*drawing, '--name', name])} > {shlex.quote(rerun_on)}"]
    elif not draw:
        lines += [f"# {suite.name} has no seed to change, so this asks the same questions again."]

    data = ["--suite", rerun_on]
    if len(submission.tasks) < len(suite.tasks):
        data += [word for task in submission.tasks for word in ("--task", task)]
    if system := claimed_system(metadata):
        lines += _run(["bench", "run", *data, "-o", out], system, metadata)
    else:
        lines += [
            "# It names no system that bench run can load. Ask its authors for their code, and",
            f"# have that answer these episodes in {out}. That RUNS THEIR CODE.",
            f"{shlex.join(['bench', 'data', 'export', *data])} > episodes.jsonl",
        ]
    check = ["bench", "verify", str(submission.path), out, "--suite", rerun_on]
    return [*lines, shlex.join(check)]


def _argument_for(suite: Suite) -> str:
    by_name = find_suite(suite.name)
    return suite.name if by_name and by_name.path.samefile(suite.path) else str(suite.path)


def _run(start: Sequence[str], system: str, metadata: Mapping[str, Any]) -> list[str]:
    """A command with a marked part is commented out, so that pasting it does nothing."""
    options = _options(metadata)
    usable = [pair for pair in options if OPTION.fullmatch(pair) and not UNQUOTABLE.search(pair)]
    marks = [] if system in SYSTEMS else [f"# --system {system} {LOADS_CODE}"]
    marks += [
        f"# --set {shlex.quote(pair)} {risk}"
        for pair in usable
        if (risk := _risk(pair, has_endpoint=f"base_url={PLACEHOLDER}" in options))
    ]
    marks += [
        f"# This odd or long option is LEFT OUT: '{UNQUOTABLE.sub('?', pair[:60])}'"
        for pair in options
        if pair not in usable
    ]
    sets = [word for pair in usable for word in ("--set", pair)]
    command = shlex.join([*start, "--system", system, *sets])
    if not marks:
        return [command]
    return [*marks, "# Take the # off the next line once you accept that.", f"# {command}"]


def _risk(pair: str, *, has_endpoint: bool) -> str | None:
    """What an option could do beyond changing answers. A number or a truth value does nothing."""
    key, _, value = pair.partition("=")
    if WITHHELD in value:
        return "IS NOT PUBLISHED. Put in your own, or ask the authors for theirs."
    is_for_the_library = "." in key or key in ("request", "options")
    if re.fullmatch(r"true|false|null|[-+0-9.e]+", value) and not is_for_the_library:
        return None
    if value == PLACEHOLDER:
        return "SENDS YOUR KEY to the address that you put there. Use one that you trust."
    if "://" in value or NAMES_AN_ADDRESS.search(key):
        return "SENDS YOUR KEY and the questions to an address that the submitter chose."
    if NAMES_A_KEY.search(key) and not key.startswith("max_tokens"):
        return "SENDS A KEY of yours that the submitter chose, from your environment."
    if key == "model":
        return None if has_endpoint else f"{LOADS_FILES}, or SENDS YOUR KEY to OPENAI_BASE_URL."
    if ":" in value and key != "device":
        return LOADS_CODE
    if key == "embedder":
        return f"{LOADS_FILES}."
    return "IS PASSED ON UNCHECKED, to a class or an endpoint." if is_for_the_library else None


def _options(metadata: Mapping[str, Any]) -> list[str]:
    """Each `key=value` of the settings, and those of the command that the settings lack."""
    settings = {
        key: value if len(str(value)) <= LONGEST_SETTING else "…"
        for key, value in metadata.get("settings", {}).items()
    }
    stated = shlex.split(as_flags(settings))[1::2]
    by_key = {pair.partition("=")[0]: pair for pair in [*_values_of("--set", metadata), *stated]}
    return list(by_key.values())


def _values_of(flag: str, metadata: Mapping[str, Any]) -> Iterator[str]:
    words: list[str] = []
    with suppress(ValueError):  # Its quotes may not be closed.
        words = shlex.split(metadata.get("command", ""))
    for word, following in pairwise([*words, ""]):
        if word == flag or word.startswith(f"{flag}="):
            yield following if word == flag else word.partition("=")[2]


def _is_class(name: str) -> bool:
    return name.isascii() and bool(CLASS.fullmatch(name))


def departures(claim: Mapping[str, Any], run: RunRecord | None, called: str) -> list[str]:
    """How a run's record says that its system differs from the one that a submission claims."""
    if not run:
        return ["no run's record shows which system made it"]
    system = claimed_system(claim) or claim["method"]
    pairs: Pairs = {"the system": (system, run.system)}
    stated = claim.get("settings", {})
    ours, theirs = flattened(stated), flattened(published(run.settings, stated))
    for key in sorted((ours.keys() | theirs.keys()) - {TRUNCATION_CHECK, *run.connection}):
        pairs[f"option {quoted(key)[1:-1]}"] = ours.get(key), theirs.get(key)
    repeated = run.stated | {"code_hash": run.code_hash, "longturn": run.longturn}
    for key in ("model", "code_hash", "longturn"):
        if claim.get(key) and repeated.get(key):
            pairs[key] = claim[key], repeated[key]
    return [
        f"{name} is {_shown(again)} in {called}, and {_shown(claimed)} in the submission"
        for name, (claimed, again) in pairs.items()
        if claimed != again
    ][:MOST_DEPARTURES]


def _shown(value: object) -> str:
    return "not set" if value is None else quoted(value)


def record_rerun(
    submission: Report, rerun: Report, by: str, departed: Sequence[str], *, lower: bool, force: bool
) -> None:
    """Every file is written before any takes its place, so a full disk loses no earlier rerun."""
    folder = submission.path
    assert submission.suite
    assert rerun.suite
    _check(submission, by := by.strip(), force)
    is_draw = rerun.suite.name != submission.suite.name
    answers = read_predictions(folder / PREDICTIONS, Findings(folder)).predictions
    record = RerunRecord(
        format=1,
        by=by,
        date=datetime.date.today(),
        answers=answers_digest(answers),
        claim=claim_digest(submission.metadata),
        departures=tuple(departed),
        lower=lower,
    )
    contents = {RERUN_RECORD: msgspec.json.format(msgspec.json.encode(record)) + b"\n"}
    contents[RERUN_PREDICTIONS] = rerun.path.read_bytes()
    contents |= {RERUN_SUITE: rerun.suite.path.read_bytes()} if is_draw else {}
    with ExitStack() as drafts:
        for name, content in contents.items():
            file = drafts.enter_context(replacing(folder / name))
            file.write(content)
            file.flush()
        if not is_draw:
            (folder / RERUN_SUITE).unlink(missing_ok=True)


def _check(submission: Report, by: str, force: bool) -> None:
    if not by or len(by) > 200 or not by.isprintable():
        raise BenchError("--by takes a name: one line of up to 200 characters.")
    if by.casefold() in (author.strip().casefold() for author in submission.metadata["authors"]):
        raise BenchError(f"{by} is an author of the submission. Someone else must make its rerun.")
    if is_made(submission.path):
        raise BenchError(f"`bench baselines` makes {submission.path} anew, so it keeps no rerun.")
    if submission.rerun and submission.rerun.answers and not force:
        raise BenchError(
            f"{submission.path} has a rerun by {quoted(submission.rerun.by)}. "
            "Add --force to replace it."
        )
