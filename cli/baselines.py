"""`bench baselines`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from ..baselines.entries import (
    PUBLIC_BASELINES,
    Baseline,
    import_entry,
    make_entry,
    remove_other_entries,
)
from ..core.errors import BenchError
from ..core.secrets import without_secrets
from ..core.storage import InUse, sole_writer
from ..suites.cache import is_prepared, prepare
from ..suites.suite import Suite, load_suite, suite_names
from ..validator.problems import Problem
from ..validator.validation import InvalidSubmission
from . import options
from .output import annotate, print_problems, progress_bar, say


@click.command(epilog=options.example("bench baselines --suite locomo --into _baselines"))
@click.option(
    "--suite", "suites", multiple=True, help="Only this suite. Repeatable. Default: all but demo."
)
@click.option("--into", type=options.FOLDER, default="_baselines", show_default=True)
@options.sources
@click.option("--keep-going", is_flag=True, help="Exit 0 even if an entry or a suite is left out.")
@options.output_format("github")
def baselines_command(
    suites: list[str], into: Path, sources: Path | None, keep_going: bool, form: str
) -> None:
    """Import a suite's published runs, and run the systems that need no language model.

    This gives a board entries that the repository need not hold. If one cannot be made, that is
    reported, and the others are still made.
    """
    left_out: list[str] = []

    def attempt(what: str, step: Callable[[], object]) -> None:
        try:
            step()
        except InUse:
            raise
        except (BenchError, InvalidSubmission) as error:
            left_out.append(f"{what}: {error}")
            warning = Problem("warning", "left-out", what, None, without_secrets(str(error)))
            (annotate if form == "github" else print_problems)([warning])

    def make_entries(name: str) -> None:
        suite = _prepared(name, sources)
        with sole_writer(into / suite.name):
            for entry, make in _entries(suite, into, sources).items():
                attempt(f"{name}/{entry}", lambda make=make: say(make()))

    for name in suites or [name for name in suite_names() if name != "demo"]:
        attempt(name, partial(make_entries, name))
    if left_out and not keep_going:
        raise BenchError(f"{len(left_out)} left out. The first is {left_out[0]}")


def _prepared(name: str, sources: Path | None) -> Suite:
    suite = load_suite(name)
    for task in suite.tasks.values():
        prepare(task, None if is_prepared(task) else sources)
    return suite


def _entries(suite: Suite, into: Path, sources: Path | None) -> dict[str, Callable[[], Path]]:

    def run(baseline: Baseline) -> Path:
        with progress_bar(f"{baseline.name} on {suite.name}") as progress:
            return make_entry(baseline, suite, into, progress)

    entries = {name: partial(import_entry, name, suite, into, sources) for name in suite.published}
    entries |= {
        baseline.name: partial(run, baseline)
        for baseline in PUBLIC_BASELINES
        if baseline.name not in entries
    }
    remove_other_entries(entries.keys(), suite, into)
    return dict(entries)
