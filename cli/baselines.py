"""`bench baselines`."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from ..baselines.entries import (
    MADE,
    Baseline,
    import_entry,
    make_entry,
    remove_other_entries,
    remove_other_suites,
)
from ..core.errors import BenchError
from ..core.secrets import without_secrets
from ..core.storage import InUse, sole_writer
from ..suites.board_file import board_suites
from ..suites.cache import is_prepared, prepare
from ..suites.suite import MADE_BASELINES, Suite, load_suite
from ..validator.problems import Problem
from ..validator.validation import InvalidSubmission
from . import options
from .output import annotate, print_problems, progress_bar, say
from .reference import make_reference


class _TimeIsUp(Exception):
    pass


@click.command(
    epilog=options.example(
        "bench baselines --suite locomo --into _baselines",
        "bench baselines --reference --suite errands --set model=MODEL",
    )
)
@click.option(
    "--suite", "suites", multiple=True, help="Only this suite. Repeatable. Default: the board's."
)
@click.option("--into", type=options.FOLDER, default=str(MADE), show_default=True)
@options.sources
@click.option("--keep-going", is_flag=True, help="Exit 0 even if an entry or a suite is left out.")
@click.option("--quick", is_flag=True, help="Leave out text-ivf, which takes hours.")
@click.option(
    "--minutes",
    type=click.FloatRange(0),
    help="Stop running systems after this long. The same command goes on from there.",
)
@click.option(
    "--reference",
    is_flag=True,
    help="Run only kv-ivf, kv-full and kv-window, into submissions. Their work is kept in --into.",
)
@options.settings
@options.output_format("github")
def baselines_command(
    suites: list[str],
    into: Path,
    sources: Path | None,
    keep_going: bool,
    quick: bool,
    minutes: float | None,
    reference: bool,
    settings: dict[str, Any],
    form: str,
) -> None:
    """Make a board's baseline rows, and import its published runs.

    It runs the systems that need no language model, so the repository need not hold their rows.
    If one cannot be made, that is reported, and the others are still made.
    """
    if reference and (quick or keep_going or minutes is not None):
        raise click.UsageError("--reference takes none of --quick, --keep-going and --minutes.")
    if settings and not reference:
        raise click.UsageError("--set goes with --reference.")
    if reference:
        make_reference(suites or board_suites(), settings, into, sources)
        return
    deadline = math.inf if minutes is None else time.monotonic() + 60 * minutes
    left_out: list[str] = []

    @contextmanager
    def attempt(what: str) -> Iterator[None]:
        try:
            yield
        except InUse:
            raise
        except _TimeIsUp:
            say(f"{what} is left for the next command, since the time is up.")
        except (BenchError, InvalidSubmission) as error:
            left_out.append(f"{what}: {error}")
            warning = Problem("warning", "left-out", what, None, without_secrets(str(error)))
            (annotate if form == "github" else print_problems)([warning])

    if not suites:
        remove_other_suites(board_suites(), into)
    loaded: list[tuple[Suite, list[str]]] = []
    for name in suites or [name for name in board_suites() if name != "demo"]:
        with attempt(name):
            suite, tasks = load_suite(name), list[str]()
            for task in suite.tasks.values():
                with attempt(task.id):
                    prepare(task, None if is_prepared(task) else sources)
                    tasks.append(task.name)
            loaded += [(suite, tasks)] if tasks else []

    for suite, _ in loaded:
        with sole_writer(into / suite.name):
            remove_other_entries([*suite.published, *MADE_BASELINES], suite, into)
            for name in suite.published:
                with attempt(f"{suite.name}/{name}"):
                    say(import_entry(name, suite, into, sources))

    *fast, slow = MADE_BASELINES
    jobs = [(name, *each) for each in loaded for name in fast]
    jobs += [] if quick else [(slow, *each) for each in loaded]
    for name, suite, tasks in (job for job in jobs if job[0] not in job[1].published):
        with sole_writer(into / suite.name), attempt(f"{suite.name}/{name}"):
            say(_run(name, suite, tasks, into, deadline))
    if left_out and not keep_going:
        raise BenchError(f"{len(left_out)} left out. The first is {left_out[0]}")


def _run(name: str, suite: Suite, tasks: list[str], into: Path, deadline: float) -> Path:
    with progress_bar(f"{name} on {suite.name}") as show:

        def progress(done: int, total: int) -> None:
            if done < total and time.monotonic() > deadline:
                raise _TimeIsUp
            show(done, total)

        return make_entry(Baseline(name, name), suite, into, progress, tasks)
