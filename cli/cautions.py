"""What a reader of `bench compare` should know about its two sides."""

from __future__ import annotations

from pathlib import Path

from ..core.setups import Setup
from ..runner.running.record import read_record
from ..scoring.entries import assess
from ..scoring.results import Entry
from ..scoring.setups import contrast, described, known_differences, setup_of
from ..scoring.tables import rerun_note


def cautions(a: Path, b: Path, suite: str | None, partial: bool) -> list[str]:
    """A bare file need not state its setup, so there only a known difference is told."""
    folders = [path for path in (a, b) if path.is_dir()]
    entries = {entry.path: entry for entry in assess(folders, suite, partial=partial)}
    sentences = [f"{path}: {rerun_note(entry)}" for path, entry in entries.items() if entry.lower]
    ours, theirs = (_setup(path, entries.get(path)) for path in (a, b))
    if (sentence := contrast(ours, theirs)) and (folders[1:] or known_differences(ours, theirs)):
        sentences += [sentence, f"{a}: {described(ours)}", f"{b}: {described(theirs)}"]
    return sentences


def _setup(path: Path, entry: Entry | None) -> Setup:
    if entry:
        return entry.setup
    return setup_of(record.about if (record := read_record(path)) else {})
