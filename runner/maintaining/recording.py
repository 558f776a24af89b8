"""Storing a rerun in its submission's folder."""

from __future__ import annotations

import datetime
from collections.abc import Container, Sequence

import msgspec

from ...core.errors import BenchError
from ...core.storage import replacing
from ...validator.layout import (
    PREDICTIONS,
    RERUN_PREDICTIONS,
    RERUN_RECORD,
    RERUN_SUITE,
    is_made,
)
from ...validator.predictions import read_predictions
from ...validator.problems import Findings, quoted
from ...validator.reruns import RerunRecord, answers_digest, claim_digest
from ...validator.validation import Report
from ..running.record import CHECK, Pairs, read_record
from .rerun_commands import claimed_system

MOST_DEPARTURES = 20


def departures(submission: Report, rerun: Report, shipped: Container[str]) -> list[str]:
    """How the rerun's own record says that its system differs from the one that is claimed."""
    if not (run := read_record(rerun.path)):
        return ["no run's record shows which system made it"]
    claim = submission.metadata
    system = claimed_system(claim, shipped) or claim["method"]
    pairs: Pairs = {"the system": (system, run.system)}
    settings = claim.get("settings", {})
    for key in sorted((settings.keys() | run.settings.keys()) - {CHECK, *run.connection}):
        pairs[f"option {quoted(key)}"] = settings.get(key), run.settings.get(key)
    repeated = run.about | {"code_hash": run.code_hash, "longturn": run.longturn}
    for key in ("model", "code_hash", "longturn"):
        if claim.get(key) and repeated.get(key):
            pairs[key] = claim[key], repeated[key]
    return [
        f"{name} is {quoted(again)} in the rerun, and {quoted(claimed)} in the submission"
        for name, (claimed, again) in pairs.items()
        if claimed != again
    ][:MOST_DEPARTURES]


def record_rerun(
    submission: Report, rerun: Report, by: str, departed: Sequence[str], *, force: bool
) -> None:
    """The record is written last, so that a rerun which is half stored does not count."""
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
    )
    contents = {RERUN_SUITE: rerun.suite.path.read_bytes()} if is_draw else {}
    contents[RERUN_PREDICTIONS] = rerun.path.read_bytes()
    contents[RERUN_RECORD] = msgspec.json.format(msgspec.json.encode(record)) + b"\n"
    for name in (RERUN_RECORD, RERUN_SUITE):
        (folder / name).unlink(missing_ok=True)
    for name, content in contents.items():
        with replacing(folder / name) as file:
            file.write(content)


def _check(submission: Report, by: str, force: bool) -> None:
    if not by or len(by) > 200 or not by.isprintable():
        raise BenchError("--by takes a name: one line of up to 200 characters.")
    if by.casefold() in (author.strip().casefold() for author in submission.metadata["authors"]):
        raise BenchError(f"{by} is an author of the submission. Someone else must make its rerun.")
    if is_made(submission.path):
        raise BenchError(f"`bench baselines` makes {submission.path} anew, so it keeps no rerun.")
    if submission.rerun and not force:
        raise BenchError(
            f"{submission.path} has a rerun by {quoted(submission.rerun.by)}. "
            "Add --force to replace it."
        )
