"""The entries that a board makes for itself: cheap baselines, and other people's public runs.

The public runs are fetched, and never committed.
"""

from __future__ import annotations

import shutil
from collections.abc import Container, Sequence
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
from ..runner.runs.record_file import record_path
from ..runner.runs.workers import Progress
from ..runner.submit import submit
from ..suites.board_file import read_board_file
from ..suites.cache import outline
from ..suites.suite import PublishedFile, Suite
from ..validator.layout import work_folder_of
from . import find_system

MADE = Path("_baselines")
SHAPE_ANSWERS = ("core/text", "tasks/forms")
"""Beside its own package, the code that can change what a system with no model answers."""
FIELDS = (
    "model",
    "method",
    "url",
    "description",
    "context_window",
    "budget",
    "query_aware",
    "judge",
)
ORIGIN = ("run_by", "by_competitor", "by_makers", "prompt", "licence", "reported", "caveat")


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


def make_entry(
    baseline: Baseline,
    suite: Suite,
    into: Path,
    progress: Progress | None = None,
    tasks: Sequence[str] = (),
) -> Path:
    """Run the baseline's system and submit it to `into`. Returns the submission's folder.

    Runs are kept under `into`, named for their data and the code that makes them, so a baseline
    runs again only when one of those changes, and goes on where it stopped. Its earlier entry
    stands until then. The commands lock the suite's folder around this.
    """
    system, runs = find_system(baseline.system), work_folder(baseline.name, suite, into)
    data = [
        (task.name, outline(task).checksum, outline(task).fingerprint, task.max_new_tokens)
        for task in suite.select(tasks)
    ]
    package = "/".join(system.__module__.split(".")[1:-1])
    out = runs / f"{digest(baseline, data, code_digest(package, *SHAPE_ANSWERS))}.jsonl"
    for outdated in set(runs.glob("[!.]*")) - {out, record_path(out), retrieved_path(out)}:
        outdated.unlink()
    choices = {"name": baseline.system, "settings": baseline.settings, "tasks": tasks}
    for id, cause in run(suite, system, out, progress=progress, **choices).failures.items():
        raise BenchError(f"{baseline.name} failed on {id}: {cause}")
    retrieved_path(out).unlink(missing_ok=True)
    fields = {"name": baseline.name, "authors": [read_board_file().title]}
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


def remove_other_suites(names: Container[str], into: Path) -> None:
    """Remove what was made for the suites that have left the board."""
    for runs in list(work_folder_of(into / "*" / "*").parent.parent.glob("[!.]*")):
        if runs.name not in names:
            for entry in runs.iterdir():
                shutil.rmtree(into / runs.name / entry.name, ignore_errors=True)
            shutil.rmtree(runs)


def import_entry(name: str, suite: Suite, into: Path, sources: Path | None) -> Path:
    """Import one of the suite's `[published.*]` runs into `into`. Returns its folder."""
    run = suite.published[name]

    def fetched(file: PublishedFile) -> Path:
        place = file.file or PurePosixPath(urlsplit(file.address).path).name
        return Sources(sources).checked(place, file.address, file.sha256)

    imported = import_outputs(
        fetched(run),
        suite,
        Keys(run.prediction, run.question, run.reference),
        verdict=run.verdict,
        labels=run.labels and fetched(run.labels),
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
