"""Other people's public runs, as entries of a board. They are fetched, and never committed."""

from __future__ import annotations

from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from ..core.storage import replacing
from ..recipes.sources import Sources
from ..runner.running.journal import line_of
from ..runner.submitting.importing.outputs import import_outputs
from ..runner.submitting.importing.rows import Keys
from ..runner.submitting.submission import submit
from ..suites.suite import Suite
from .baseline import work_folder

FIELDS = ("model", "method", "url", "description", "context_window", "budget", "query_aware")
ORIGIN = ("run_by", "by_competitor", "by_makers", "prompt", "licence", "reported")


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
