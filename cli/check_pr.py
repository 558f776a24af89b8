"""`bench check-pr`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..core.errors import BenchError
from ..core.storage import naming
from ..validator import git
from . import options
from .problems import annotate, print_problems
from .tables import print_table
from .terminal import say, tell

if TYPE_CHECKING:
    from ..scoring.review import Review


@click.command(epilog=options.example("bench check-pr --base origin/main"))
@click.option("--base", required=True, help="The commit that the pull request would join.")
@click.option("--head", default="HEAD", show_default=True, help="The pull request's last commit.")
@click.option(
    "--baselines", type=options.FOLDER, help="A folder of more entries to rank among, if it exists."
)
def check_pr(base: str, head: str, baselines: Path | None) -> None:
    """Check a pull request's commits, and say where its submissions would rank.

    In GitHub Actions it also writes line annotations and the job's summary.
    """
    from ..scoring.review import review
    from .summary import summary, unchecked

    try:
        reviewed = review(base, head, baselines)
    except BenchError as error:
        _add_to_summary(unchecked(error))
        raise
    _add_to_summary(summary(reviewed))
    _print(reviewed)
    if git.has_uncommitted("submissions"):
        tell("Changes in submissions/ are not committed, and so were not checked.")
    elif git.commit(base) == git.commit(head):
        tell(f"{base} and {head} are one commit. Commit the submission on a branch of its own.")
    if not reviewed.passed:
        raise SystemExit(1)


def _print(reviewed: Review) -> None:
    from .summary import NO_SUBMISSION, headline, lacking_entries, standing_rows

    in_actions = any(map(os.environ.get, ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY")))
    (annotate if in_actions else print_problems)(reviewed.problems)
    for standing in reviewed.standings:
        say(headline(standing))
        print_table(standing_rows(standing))
        for sentence in lacking_entries(standing):
            say(sentence)
    if not reviewed.problems and not reviewed.standings:
        say(NO_SUBMISSION)
    else:
        say("The check passed." if reviewed.passed else "The check failed.")


def _add_to_summary(text: str) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with naming(Path(path)), Path(path).open("a", encoding="utf-8") as file:
            file.write(text)
