"""The baselines that are cheap enough to run on the spot, for the demo and for a public board."""

from __future__ import annotations

import shutil
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..core.code import code_digest
from ..core.errors import BenchError
from ..core.retrieved import retrieved_path
from ..core.storage import digest
from ..runner.running.loop import run
from ..runner.running.record import record_path
from ..runner.running.workers import Progress
from ..runner.submitting.submission import submit
from ..suites.cache import answer_key
from ..suites.suite import Suite
from ..validator.layout import work_folder_of
from . import find_system

MADE_BY = ("core", "tasks", "suites", "runner", "baselines")


@dataclass(frozen=True)
class Baseline:
    name: str
    system: str
    settings: dict[str, Any] = field(default_factory=dict)


DEMO_BASELINES = (
    Baseline("floor", "floor"),
    Baseline("bm25-window", "bm25", {"window": 1000}),
    Baseline("bm25", "bm25"),
    Baseline("shortcut", "shortcut"),
)
PUBLIC_BASELINES = (
    Baseline("floor", "floor"),
    Baseline("bm25", "bm25"),
    Baseline("shortcut", "shortcut"),
    Baseline("text-ivf", "text-ivf"),
)


def make_entry(
    baseline: Baseline, suite: Suite, into: Path, progress: Progress | None = None
) -> Path:
    """Run the baseline's system and submit it to `into`. Returns the submission's folder.

    Runs are kept under `into`, named for their data and the code that makes them, so a baseline
    runs again only when one of those changes. The commands lock the suite's folder around this.
    """
    data = [
        (answer_key(task).fingerprint, task.max_new_tokens, task.instruction)
        for task in suite.tasks.values()
    ]
    runs = work_folder(baseline.name, suite, into)
    out = runs / f"{digest(baseline, list(suite.tasks), data, code_digest(*MADE_BY))}.jsonl"
    for outdated in set(runs.glob("*")) - {out, record_path(out), retrieved_path(out)}:
        outdated.unlink()
    tally = run(
        suite,
        find_system(baseline.system),
        out,
        name=baseline.system,
        settings=baseline.settings,
        progress=progress,
    )
    for id, cause in tally.failures.items():
        raise BenchError(f"{baseline.name} failed on {id}: {cause}")
    fields = {"name": baseline.name, "authors": ["Longturn"]}
    return submit([out], fields, into=into, suite=suite, force=True).path


def work_folder(name: str, suite: Suite, into: Path) -> Path:
    """Make the folder in which an entry is made. Only an entry that has one may be replaced."""
    folder = work_folder_of(taken := into / suite.name / name)
    if taken.exists() and not folder.exists():
        raise BenchError(f"{taken} exists, and was not made this way. Give another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def remove_other_entries(names: Container[str], suite: Suite, into: Path) -> None:
    """Remove the imported runs that have left the suite file, perhaps at their authors' wish."""
    for imported in list(work_folder_of(into / suite.name / "*").parent.glob("*/imported.jsonl")):
        if (name := imported.parent.name) not in names:
            shutil.rmtree(into / suite.name / name, ignore_errors=True)
            shutil.rmtree(imported.parent)
