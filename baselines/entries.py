"""The entries that a board makes for itself: cheap baselines, and other people's public runs.

The public runs are fetched, and never committed.
"""

from __future__ import annotations

import shutil
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from ..core.errors import BenchError
from ..core.jsonl import line_of
from ..core.retrieved import retrieved_path
from ..core.storage import code_digest, digest, replacing
from ..recipes.sources import Sources
from ..runner.importing.outputs import import_outputs
from ..runner.importing.rows import Keys
from ..runner.runs.loop import run
from ..runner.runs.record import record_path
from ..runner.runs.workers import Progress
from ..runner.submit import submit
from ..suites.cache import answer_key
from ..suites.suite import Suite
from ..validator.layout import work_folder_of
from . import find_system

MADE_BY = ("core", "tasks", "suites", "runner", "baselines")


FIELDS = ("model", "method", "url", "description", "context_window", "budget", "query_aware")
ORIGIN = ("run_by", "by_competitor", "by_makers", "prompt", "licence", "reported")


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


def import_entry(name: str, suite: Suite, into: Path, sources: Path | None) -> Path:
    """Import one of the suite's `[published.*]` runs into `into`. Returns its folder."""
    run = suite.published[name]
    place = run.file or PurePosixPath(urlsplit(run.address).path).name
    imported = import_outputs(
        Sources(sources).checked(place, run.address, run.sha256),
        suite,
        Keys(run.prediction, run.question, run.reference),
        task=run.task,
        records=run.records,
        trust_order=run.trust_order,
    )
    out = work_folder(name, suite, into) / "imported.jsonl"
    with replacing(out) as file:
        file.write("".join(map(line_of, imported.lines)).encode())
    origin = {key: getattr(run, key) for key in ORIGIN if getattr(run, key) is not None}
    fields = {key: getattr(run, key) for key in FIELDS} | {
        "name": name,
        "authors": [run.run_by],
        "date": run.date.isoformat(),
        "imported": {"source": run.address} | origin,
    }
    return submit([out], fields, into=into, suite=suite, force=True).path
