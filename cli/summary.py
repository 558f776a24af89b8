"""A pull request's review as the Markdown of a job summary."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate

from ..baselines.baseline import PUBLIC_BASELINES
from ..scoring.figures import number, with_interval
from ..scoring.review import Review, Standing
from ..scoring.tables import BELOW_CONTROL, Table, markdown_table, markdown_text, place, score_cell

LIMIT_BYTES = 1_000_000
"""GitHub drops a summary of over 1 MiB."""
NO_SUBMISSION = "This pull request has no submission, so there is nothing to check."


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
    made = (
        [*suite.published, *(baseline.name for baseline in PUBLIC_BASELINES)]
        if suite.name != "demo"
        else []
    )
    if not (names := [name for name in dict.fromkeys(made) if name not in present]):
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
