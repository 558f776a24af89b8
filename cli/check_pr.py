"""`bench check-pr`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import click

from ..core.errors import BenchError
from ..core.escaping import first_few
from ..core.storage import naming
from ..scoring.report.numbers import number, with_interval
from ..scoring.report.tables import (
    BELOW_CONTROL,
    Table,
    markdown_table,
    markdown_text,
    place,
    score_cell,
)
from ..scoring.review import Review, Standing, review
from ..validator.pull_request import git
from . import options
from .output import annotate, print_problems, print_table, say, tell

LIMIT_BYTES = 1_000_000
"""GitHub drops a summary of over 1 MiB."""
NO_SUBMISSION = "This pull request has no submission, so there is nothing to check."


@click.command(epilog=options.example("bench check-pr --base origin/main"))
@click.option("--base", required=True, help="The commit that the pull request would join.")
@click.option("--head", default="HEAD", show_default=True, help="The pull request's last commit.")
@click.option(
    "--baselines", type=options.FOLDER, help="A folder of more entries to rank among, if it exists."
)
def check_pr_command(base: str, head: str, baselines: Path | None) -> None:
    """Check a pull request, and say where its rows would rank.

    In GitHub Actions it also writes line annotations and the job's summary.
    """
    try:
        reviewed = review(base, head, baselines)
    except BenchError as error:
        _add_to_summary(unchecked(error))
        raise
    _add_to_summary(summary(reviewed))
    _print(reviewed)
    if paths := git.uncommitted("submissions"):
        tell(f"Changes to {first_few(paths, 3)} are not committed, and so were not checked.")
    elif git.commit(base) == git.commit(head):
        tell(f"{base} and {head} are one commit. Commit the submission on a branch of its own.")
    if not reviewed.passed:
        raise SystemExit(1)


def _print(reviewed: Review) -> None:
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


def summary(review: Review) -> str:
    lines = [f"{line}\n" for line in _lines(review)]
    sizes = accumulate(len(line.encode()) for line in lines)
    kept = [line for line, size in zip(lines, sizes, strict=True) if size <= LIMIT_BYTES]
    return "".join(kept) + ("\nThe rest is in the job's log.\n" if len(kept) < len(lines) else "")


def unchecked(error: Exception) -> str:
    advice = "This is not the submission's fault. A maintainer can run the check again."
    return f"## The check could not run\n\n{markdown_text(error)}\n\n{advice}\n"


def headline(standing: Standing) -> str:
    entry, board = standing.entry, standing.board
    if entry.control:
        return f"{entry.name} on {board.suite.name}: a control, which is never ranked"
    if entry.rank is None:
        return f"{entry.name} on {board.suite.name}: without every task, it has no overall rank"
    ranked = sum(other.rank is not None for other in board.entries)
    return f"{entry.name} on {board.suite.name}: provisional rank {entry.rank} of {ranked}"


def lacking_entries(standing: Standing) -> list[str]:
    """A sentence that names the published board's baselines that this rank leaves out, if any."""
    suite, present = standing.board.suite, {entry.name for entry in standing.board.entries}
    if not (names := [name for name in suite.made_rows if name not in present]):
        return []
    return [
        f"This leaves out rows of the published board: {', '.join(names)}. "
        "`bench baselines` makes them, for --baselines."
    ]


def standing_rows(standing: Standing) -> Table:
    entry, comparisons = standing.entry, standing.against.values()

    def control(task: str | None) -> str:
        best = standing.board.control_in(task)
        return number(score.value if best and (score := best.score_in(task)) else None)

    rows = [["task", "score", "rank", "control", *(f"minus {label}" for label in standing.against)]]
    for name, task in entry.tasks.items():
        own = (
            f"{name} {task.headline}",
            score_cell(entry, name),
            place(entry, task.rank),
            control(name),
        )
        gaps = [each.tasks[name].difference if name in each.tasks else None for each in comparisons]
        rows.append([*own, *(with_interval(gap, signed=True) for gap in gaps)])
    own = "overall", score_cell(entry, None), place(entry, entry.rank), control(None)
    return [*rows, [*own, *(with_interval(each.overall, signed=True) for each in comparisons)]]


def _lines(review: Review) -> Iterator[str]:
    yield f"## The submission check {'passed' if review.passed else 'failed'}\n"
    if not review.problems and not review.standings:
        yield NO_SUBMISSION
    for standing in review.standings:
        yield f"### {markdown_text(headline(standing))}\n"
        yield from (f"{sentence}\n" for sentence in lacking_entries(standing))
        yield from markdown_table(standing_rows(standing))
        yield "\nBrackets are 95% intervals; differences are paired."
        if any(map(standing.entry.fails_control, [None, *standing.entry.tasks])):
            yield BELOW_CONTROL
        yield f"Signature: {markdown_text(standing.board.signature)}\n"
    for severity, title in (("error", "To fix"), ("warning", "For the reviewer")):
        problems = [problem for problem in review.problems if problem.severity == severity]
        if problems:
            yield f"\n### {title}\n"
        for problem in problems:
            place = problem.file + (f", line {problem.line}" if problem.line else "")
            yield f"- `{problem.code}` in {markdown_text(place)}: {markdown_text(problem.message)}"
