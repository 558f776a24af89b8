"""A board as LaTeX that needs no package, in pieces that each fit an `article` page."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence

from ...core.escaping import printable
from ..board import Board, categories_of
from ..results import Entry
from ..stats.intervals import Estimate
from .numbers import NONE, number
from .tables import COSTS_TABLE, SCORES, board_notes, cost_rows, marked, marks_of, place

MOST_COLUMNS = 6
PAGE_LINES, LINES_OF_A_SCORE, LETTER_POINTS = 54, 3, 4.5
NAME_POINTS, COLUMN_POINTS, PAGE_POINTS = 72, 37, 305
ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # After \\, they would be arguments.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"†": r"\dag{}", "§": r"\S{}", "‡": r"\ddag{}", "µ": r"$\mu$"}
)
MARKS = "Bold is the best of its column. Underlined entries are not separated from first place."
BEYOND_PDFLATEX = re.compile("[^\0-~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ‘’“”—…]")
NEEDS_AN_ENGINE = (
    "This table has letters that pdfLaTeX lacks. Use XeLaTeX or LuaLaTeX, with a font that has them"
)

Column = Sequence[str]
"""A head, and a cell for each entry."""


def as_latex(board: Board, only: str | None = None) -> str:
    """`only` is one of `table_names`. The legend is printed under the tables."""
    scores = [_scores(board, task) for task in board.columns]
    scores += [_reported(board, task) for task in board.reported_tasks]
    costs = [list(map(_breakable, column)) for column in zip(*cost_rows(board), strict=True)]
    tables = {task: _categories(board, task) for task in board.tasks}
    if only:
        groups = [(tables | {SCORES: scores, COSTS_TABLE: costs})[only]]
    else:
        groups = [scores + costs] if len(scores + costs) <= MOST_COLUMNS else [scores, costs]
        groups += tables.values()
    pieces = [
        piece
        for group in groups
        for first in range(0, len(group), MOST_COLUMNS)
        for piece in _tabulars(board, group[first : first + MOST_COLUMNS])
    ]
    *notes, signature = board_notes(board)
    legend = " ".join(map(_escaped, [MARKS, *notes] if only in (None, SCORES) else notes))
    body = "\n\\par\\medskip\n".join([*pieces, rf"\noindent\raggedright {legend}"])
    lines = [f"% {printable(signature)}"]
    if BEYOND_PDFLATEX.search(body):
        lines.append(rf"\ifdefined\Umathchar\else\errmessage{{{NEEDS_AN_ENGINE}}}\fi")
    opening = r"\begingroup\scriptsize\setlength{\tabcolsep}{2pt}\renewcommand{\arraystretch}{1.15}"
    return "\n".join([*lines, opening, body, r"\par\endgroup", ""])


def _tabulars(board: Board, columns: Sequence[Column]) -> Iterator[str]:
    """A `tabular` for each page that the rows need. A long name takes several lines."""
    room = PAGE_POINTS - (COLUMN_POINTS + 2) * len(columns)
    name_points = max(NAME_POINTS, min(2 * NAME_POINTS, room))
    longest = max((len(marked(entry)) for entry in board.entries), default=0)
    at_once = PAGE_LINES // max(LINES_OF_A_SCORE, math.ceil(longest * LETTER_POINTS / name_points))

    widths = f"p{{{name_points}pt}}" + f"p{{{COLUMN_POINTS - 1}pt}}" * len(columns)
    head, *rows = map(
        _line,
        ["rank", *(_escaped(place(entry, entry.rank)) for entry in board.entries)],
        ["name", *(_breakable(marked(entry)) for entry in board.entries)],
        *columns,
    )
    for top in range(0, len(rows), at_once):
        body = [r"\hline", head, r"\hline", *rows[top : top + at_once], r"\hline"]
        yield "\n".join(
            [rf"\noindent\begin{{tabular}}{{@{{}}l{widths}@{{}}}}", *body, r"\end{tabular}"]
        )


def _line(rank: str, name: str, *cells: str) -> str:
    parts = [rank, rf"\raggedright {name}", *(rf"\centering {cell}" for cell in cells)]
    return " & ".join(parts) + r" \tabularnewline"


def _scores(board: Board, task: str | None) -> Column:
    rivals = [score.value for e in board.entries if e.is_ranked and (score := e.score_in(task))]
    head = f"{task} {board.tasks[task].headline.replace('_', ' ')}" if task else "overall"
    return [_breakable(head), *(_score(e, task, max(rivals, default=None)) for e in board.entries)]


def _score(entry: Entry, task: str | None, best: float | None) -> str:
    if (score := entry.score_in(task)) is None:
        return _escaped(NONE)
    text = number(score.value)
    if rank := entry.rank_in(task):
        style = "textbf" if score.value == best else "underline" if rank.best == 1 else None
        text = rf"\{style}{{{text}}}" if style else text
    return text + _escaped(marks_of(entry, task).replace(" ‡", "‡")) + _interval(score)


def _reported(board: Board, task: str) -> Column:
    return [_breakable(f"{task} reported"), *(_cell(e.reported_in(task)) for e in board.entries)]


def _categories(board: Board, task: str) -> list[Column]:
    return [
        [_breakable(f"{task} {each.label}"), *(_cell(each.score_of(e)) for e in board.entries)]
        for each in categories_of(board, task)
    ]


def _cell(score: Estimate | None) -> str:
    return number(score.value) + _interval(score) if score else _escaped(NONE)


def _interval(score: Estimate) -> str:
    if score.low is None:
        return ""
    return rf" \linebreak{{\tiny {number(score.low)}--{number(score.high)}}}"


def _escaped(text: str) -> str:
    return printable(text).translate(ESCAPES)


def _breakable(text: str) -> str:
    """Escape a name. It has no syllables, so a long part may break after every ten characters."""
    pieces = re.findall(r"[^- ]{10}(?=[^- ])|.", printable(text))
    return "".join(_escaped(piece) + (r"\penalty9000{}" if piece[1:] else "") for piece in pieces)
