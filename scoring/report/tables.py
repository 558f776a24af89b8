"""A board as rows of text, and as Markdown."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import astuple

from ...core.escaping import printable
from ..board import Board, categories_of
from ..costs import COSTS, cost_of, written_cost
from ..results import Entry
from ..stats.ranks import Rank
from .numbers import NONE, number, share, with_interval

Table = Sequence[Sequence[str]]
SCORES, COSTS_TABLE = "scores", "costs"
BELOW_CONTROL = "‡ Not significantly above the control, which has no model and almost no memory."
IMPORTED = (
    "* A public run that its authors did not submit. Such runs differ in the model that writes the "
    "answers and in its prompt, so a gap between two of them may not come from their methods alone."
)
LOWER = " (rerun lower)"
CHANGED = "Its answers have changed since that was found lower, and it is not ranked."
OUTCOMES = {
    "lower": "That is significantly lower, so the row is not ranked.",
    "holds": "The claim holds.",
    "unsure": "That neither confirms the claim nor refutes it.",
}


def score_cell(entry: Entry, task: str | None) -> str:
    return with_interval(entry.score_in(task)) + marks_of(entry, task)


def marks_of(entry: Entry, task: str | None) -> str:
    is_partial = task in entry.tasks and entry.tasks[task].partial
    return (" partial" if is_partial else "") + (" ‡" if entry.fails_control(task) else "")


def place(entry: Entry, rank: Rank | None) -> str:
    return "control" if entry.control else str(rank or NONE)


def marked(entry: Entry) -> str:
    """The entry's name, with * if it is imported, † too if a competitor ran it, § if it has a
    caveat, and whether its rerun was lower."""
    origin = entry.imported
    signs = "" if not origin else " *†" if origin.get("by_competitor") else " *"
    return entry.name + signs + ("§" if entry.caveat else "") + (LOWER if entry.lower else "")


def provenance_mark(entry: Entry, task: str | None = None) -> str:
    """On whose word the entry stands. A rerun marks only the tasks that were run again."""
    if entry.is_preview or not entry.metadata:
        return "not submitted"
    if rerun := entry.rerun_in(task):
        return f"rerun {rerun.outcome}"
    return "run by this board" if entry.provenance == "board" else entry.provenance


def provenances(part: Board) -> list[str]:
    """A mark for each entry. A table of nothing but plain files needs none."""
    has_any = any(entry.metadata for entry in part.entries)
    return [provenance_mark(entry, part.ranked_by) for entry in part.entries] if has_any else []


def rerun_note(entry: Entry) -> str:
    """What came of an entry's rerun, with both scores."""
    rerun = entry.rerun
    assert rerun
    assert entry.suite
    data = "the same questions" if rerun.suite == entry.suite.name else "a fresh draw"
    others = [name for name in entry.tasks if name not in rerun.tasks]
    part = f" of {', '.join(rerun.tasks)} alone" if others else ""
    outcome = CHANGED if rerun.answers_changed else OUTCOMES[rerun.outcome]
    rest = f" Nobody has rerun {', '.join(others)}." if others else ""
    doubt = " The rerun may not be of the same system." if rerun.departures else ""
    return (
        f"Rerun by {rerun.by} on {data}{part}, in {rerun.mean.episodes:,} episodes, it scored "
        f"{number(rerun.mean.rerun.value)} where it claims {number(rerun.mean.submitted.value)}. "
        f"{outcome}{rest}{doubt}"
    )


def board_rows(part: Board) -> Table:
    """A column for each score, and for each metric that stands beside a headline."""
    tasks = part.columns
    titles = [f"{task} {part.tasks[task].headline}" if task else "overall" for task in tasks]
    beside = part.beside_headlines
    return [["rank", "name", *titles, *map(" ".join, beside)]] + [
        [
            place(entry, entry.rank_in(part.ranked_by)),
            marked(entry),
            *(score_cell(entry, task) for task in tasks),
            *(with_interval(part.beside_headline(entry, *each)) for each in beside),
        ]
        for entry in part.entries
    ]


def part_title(part: Board) -> str | None:
    """The heading of one of `Board.parts`. The entries with an overall score need none."""
    if part.entries[0].overall:
        return None
    if not part.tasks:
        return "Rows without scores"
    if part.entries[0].partial:
        return f"Runs that answer only a part of {', '.join(part.tasks)}"
    if part.ranked_by:
        return f"Rows that have only {part.ranked_by}, with their ranks in that task"
    return f"Rows that have only {', '.join(part.tasks)}"


def cost_rows(board: Board) -> Table:
    """A column for each cost that some entry gives.

    Where no entry has every task, as in a sweep of one task, the costs are those of the task that
    most entries have.
    """
    task = costed_task(board)
    kinds = [kind for kind in COSTS if any(cost_of(entry, kind, task) for entry in board.entries)]
    head = [COSTS[kind].title.lower() + (f" in {task}" if task else "") for kind in kinds]
    return [head, *([written_cost(e, kind, task) for kind in kinds] for e in board.entries)]


def category_tables(board: Board) -> dict[str, Table]:
    """A table for each task that has categories, by its title. Each entry has a row."""
    tables = {}
    for task, fullest in board.tasks.items():
        if categories := categories_of(board, task):
            rows = [
                [marked(entry), *(with_interval(each.score_of(entry)) for each in categories)]
                for entry in board.entries
                if task in entry.tasks
            ]
            head = ["name", *(each.label for each in categories)]
            tables[f"{task} {fullest.headline}, by category"] = [head, *rows]
    return tables


def costed_task(board: Board) -> str | None:
    def having(task: str | None) -> int:
        return sum(entry.score_in(task) is not None for entry in board.entries)

    return None if having(None) else max(board.tasks, key=having, default=None)


def board_notes(board: Board) -> list[str]:
    notes = ["Scores run from 0 to 100, with 95% intervals from resampling episodes."]
    if few := [f"{name} has {t.episodes}" for name, t in board.tasks.items() if t.few_episodes]:
        notes.append(
            f"Under 30 episodes give a wide interval, and one gives none: {', '.join(few)}."
        )
    if any(e.fails_control(task) for e in board.entries for task in [None, *e.tasks]):
        notes.append(BELOW_CONTROL)
    if any(entry.imported for entry in board.entries):
        notes.append(IMPORTED)
    origins = filter(None, (entry.imported for entry in board.entries))
    if rivals := sorted({origin["run_by"] for origin in origins if origin["by_competitor"]}):
        notes.append(f"† Run by a competitor, {', '.join(rivals)}, not by its makers.")
    notes += [f"§ {entry.name}: {entry.caveat}" for entry in board.entries if entry.caveat]
    for task, judge in board.judges.items():
        notes.append(
            f"In {task}, {judge.metric} is model-judged, by {judge.model}. A row with no verdicts, "
            "or with another judge's, has a dash there."
        )
    notes += [f"In {task}, {note}" for task in board.tasks if (note := coverage_note(board, task))]
    notes += _meanings(board)
    notes += [f"{entry.name}: {rerun_note(entry)}" for entry in board.entries if entry.lower]
    return [*notes, f"Signature: {board.signature}"]


def _meanings(board: Board) -> list[str]:
    """What the metrics mean that stand beside a headline, or in its place in a category."""
    in_categories = [
        (task, each.metric)
        for task in board.tasks
        for each in categories_of(board, task)
        if not each.is_headline
    ]
    shown = {
        m: board.suite.tasks[t].meaning_of(m) for t, m in board.beside_headlines + in_categories
    }
    return [f"{name.replace('_', ' ').capitalize()}: {meaning}" for name, meaning in shown.items()]


def coverage_note(board: Board, task: str) -> str | None:
    """The rest of a sentence, for a headline that leaves some questions out."""
    score = board.tasks[task]
    if not (left := score.left_to_a_judge):
        return None
    return (
        f"{score.headline.replace('_', ' ')} covers {score.answered - left:,} of the "
        f"{score.answered:,} questions, since only a judge can grade the other {left:,}."
    )


def reference_note(board: Board) -> str | None:
    """What the reference baseline loses against full attention, which is what it is judged by."""
    if not (board.reference and (loss := board.loss_of(board.reference)) and loss.differences):
        return None
    task, difference = next(iter(loss.differences.items()))
    value, low, high = (number(each, True).replace("-", "−") for each in astuple(difference))
    interval = "" if difference.low is None else f" ({low} to {high})"
    return (
        f"The reference baseline, {board.reference.name}, reads "
        f"{written_cost(board.reference, 'keys_read', task)} of the KV cache. Its "
        f"{f'score in {task}' if task else 'overall score'} differs from that of full attention "
        f"with the same model by {value} points{interval}, and {share(loss.same[task])} of "
        "their answers are the same, word for word."
    )


def markdown_text(text: object) -> str:
    """Escape a text so that Markdown, with GitHub's additions, shows it as typed."""
    escaped = re.sub(r"[\\`*_{}\[\]<>()#!|~&$@]|:(?=\S)|(?<=www)\.", r"\\\g<0>", printable(text))
    return re.sub(r"^[=+-]", r"\\\g<0>", escaped)


def markdown_table(rows: Table, *, left: int = 1) -> list[str]:
    """The head and the first `left` columns are escaped. The rest must hold only our own text."""
    head, *body = rows
    rule = ["---" if number < left else "---:" for number in range(len(head))]
    cells = [[*map(markdown_text, row[:left]), *row[left:]] for row in body]
    return [f"| {' | '.join(row)} |" for row in [list(map(markdown_text, head)), rule, *cells]]


def as_markdown(board: Board, only: str | None = None) -> str:
    """`only` is one of `table_names`."""
    lines = [f"### {markdown_text(board.suite.name)}", ""]
    for part in board.parts if only in (None, SCORES, COSTS_TABLE) else ():
        if title := part_title(part):
            lines += [f"#### {markdown_text(title)}", ""]
        lines += [*markdown_table(_markdown_rows(part, only), left=2), ""]
    for title, table in category_tables(board).items():
        if only in (None, title.split()[0]):
            lines += [f"#### {markdown_text(title)}", "", *markdown_table(table), ""]
    return "\n".join([*lines, *map(markdown_text, board_notes(board)), ""])


def _markdown_rows(part: Board, only: str | None) -> Table:
    rows = board_rows(part)
    rows = [row[:2] for row in rows] if only == COSTS_TABLE else rows
    if only != SCORES:
        rows = [[*row, *costs] for row, costs in zip(rows, cost_rows(part), strict=True)]
    if marks := provenances(part):
        rows = [[*row, mark] for row, mark in zip(rows, ["provenance", *marks], strict=True)]
    return rows


def table_names(board: Board) -> list[str]:
    """The tables that can be asked for alone. A task's name stands for its categories."""
    costs = [COSTS_TABLE] if any(cost_rows(part)[0] for part in board.parts) else []
    return [SCORES, *costs, *(task for task in board.tasks if categories_of(board, task))]
