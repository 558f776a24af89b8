"""`bench baselines`."""

from __future__ import annotations

from pathlib import Path

import click

from ..suites import BenchError, load_suite
from ..suites.internal import suite_names
from ..validator import Problem
from . import options
from .problems import annotate, print_problems
from .terminal import progress_bar, say


@click.command(epilog=options.example("bench baselines --suite rebuilt --into _baselines"))
@click.option("--suite", "suites", multiple=True, help="Repeatable. Default: all but demo.")
@click.option("--into", type=options.FOLDER, default="_baselines", show_default=True)
@click.option("--keep-going", is_flag=True, help="Report a row that cannot be made, and go on.")
@options.output_format("github")
def baselines(suites: list[str], into: Path, keep_going: bool, form: str) -> None:
    """Run floor, bm25 and text-ivf, so that a board has rows that the repository need not hold."""
    from ..baselines.internal import PUBLIC_ROWS, make_row
    from ..suites import answer_key

    def leave_out(what: str, error: BenchError) -> None:
        if not keep_going:
            raise error
        warning = Problem("warning", "left-out", what, None, str(error))
        (annotate if form == "github" else print_problems)([warning])

    for name in suites or [name for name in suite_names() if name != "demo"]:
        try:
            suite = load_suite(name)
            for task in suite.tasks.values():
                answer_key(task)
        except BenchError as error:
            leave_out(name, error)
            continue
        for row in PUBLIC_ROWS:
            try:
                with progress_bar(f"{row.name} on {suite.name}") as progress:
                    say(make_row(row, suite, into, progress))
            except BenchError as error:
                leave_out(f"{name}/{row.name}", error)
