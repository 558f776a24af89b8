"""A board as LaTeX that needs no package, in pieces that each fit an `article` page."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..suites.internal import inert
from .figures import NONE, number
from .results import Board, Entry
from .tables import board_notes, cost_rows, marked, place

MOST_COLUMNS = 6
MOST_ROWS = 20
NAME_POINTS, COLUMN_POINTS, PAGE_POINTS = 72, 37, 305
ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # After \\, they would be arguments.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"†": r"\dag{}", "‡": r"\ddag{}", "µ": r"$\mu$"}
)
MARKS = "Bold is the best of its column. Underlined entries are not separated from first place."

Column = Sequence[str]
"""A head, and a cell for each entry."""


def as_latex(board: Board) -> str:
    tasks = list(board.tasks) if len(board.suite.tasks) == 1 else [None, *board.tasks]
    scores = [_scores(board, task) for task in tasks]
    costs = [list(map(_breakable, column)) for column in zip(*cost_rows(board), strict=True)]
    groups = [scores + costs] if len(scores + costs) <= MOST_COLUMNS else [scores, costs]
    pieces = [
        "\n".join(_tabular(board, group[first : first + MOST_COLUMNS], top))
        for group in groups
        for first in range(0, len(group), MOST_COLUMNS)
        for top in range(0, len(board.entries), MOST_ROWS)
    ]
    notes = [f"% {inert(note)}" for note in [MARKS, *board_notes(board)]]
    opening = r"\begingroup\scriptsize\setlength{\tabcolsep}{2pt}\renewcommand{\arraystretch}{1.15}"
    return "\n".join([*notes, opening, "\n\\par\\medskip\n".join(pieces), r"\par\endgroup", ""])


def _tabular(board: Board, columns: Sequence[Column], top: int) -> Iterator[str]:
    def line(cells: Sequence[str]) -> str:
        first, name, *rest = cells
        parts = [first, rf"\raggedright {name}", *(rf"\centering {cell}" for cell in rest)]
        return " & ".join(parts) + r" \tabularnewline"

    name_points = min(2 * NAME_POINTS, PAGE_POINTS - (COLUMN_POINTS + 2) * len(columns))
    widths = f"p{{{max(NAME_POINTS, name_points)}pt}}" + f"p{{{COLUMN_POINTS - 1}pt}}" * len(
        columns
    )
    yield rf"\noindent\begin{{tabular}}{{@{{}}l{widths}@{{}}}}"
    yield from (r"\hline", line(["rank", "name", *(column[0] for column in columns)]), r"\hline")
    for at, entry in list(enumerate(board.entries, 1))[top : top + MOST_ROWS]:
        names = _escaped(place(entry, entry.rank)), _breakable(marked(entry))
        yield line([*names, *(column[at] for column in columns)])
    yield from (r"\hline", r"\end{tabular}")


def _scores(board: Board, task: str | None) -> Column:
    rivals = [score.value for e in board.entries if not e.control and (score := e.score_in(task))]
    head = f"{task} {board.tasks[task].headline.replace('_', ' ')}" if task else "overall"
    return [_breakable(head), *(_score(e, task, max(rivals, default=None)) for e in board.entries)]


def _score(entry: Entry, task: str | None, best: float | None) -> str:
    if (score := entry.score_in(task)) is None:
        return _escaped(NONE)
    text, own = number(score.value), entry.tasks[task] if task else None
    if rank := own.rank if own else entry.rank:
        style = "textbf" if score.value == best else "underline" if rank.best == 1 else None
        text = rf"\{style}{{{text}}}" if style else text
    if own:
        text += _escaped("‡" * (own.above_control is False) + " partial" * own.partial)
    interval = rf" \linebreak{{\tiny {number(score.low)}--{number(score.high)}}}"
    return text + interval * (score.low is not None)


def _escaped(text: str) -> str:
    return inert(text).translate(ESCAPES)


def _breakable(text: str) -> str:
    """A long word may break every few characters, since a name has no syllables."""
    return " ".join(
        r"\hspace{0pt}".join(map(_escaped, re.findall(".{1,7}", word) if word[10:] else [word]))
        for word in inert(text).split()
    )
