"""Tables as LaTeX that needs no package, in pieces that each fit an `article` page."""

from __future__ import annotations

import math
import re
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from ...core.escaping import printable
from ..board import Board, categories_of
from ..results import Entry
from ..stats.intervals import Estimate
from .numbers import NONE, number
from .tables import (
    COSTS_TABLE,
    SCORES,
    Table,
    board_notes,
    cost_rows,
    marked,
    marks_of,
    part_title,
    place,
    provenances,
)

MOST_COLUMNS = 6
PAGE_LINES, LINES_OF_A_SCORE, LETTER_POINTS = 54, 3, 4.5
NAME_POINTS, COLUMN_POINTS, PAGE_POINTS = 72, 37, 305
TEXT_POINTS, DIGIT_POINTS, NAME_LETTERS = 345, 4, 21
LATER_COSTS = ("memory", "tokens", "latency", "money")
ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # After \\, they would be arguments.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"†": r"\dag{}", "§": r"\S{}", "‡": r"\ddag{}", "µ": r"$\mu$"}
)
STYLES = {
    r"\textbf": "Bold is the best score on the board.",
    r"\underline": "An underlined score is not significantly below first place.",
}
BEYOND_PDFLATEX = re.compile("[^\0-~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ‘’“”—…]")
NEEDS_AN_ENGINE = (
    "This table has letters that pdfLaTeX lacks. Use XeLaTeX or LuaLaTeX, with a font that has them"
)

Column = Sequence[str]
"""A head, and a cell for each entry."""


def as_latex(board: Board, only: str | None = None) -> str:
    """`only` is one of `table_names`. The legend is printed under the tables."""
    pieces = []
    for part in board.parts if only in (None, SCORES, COSTS_TABLE) else ():
        tables = list(_scores_and_costs(part, only))
        if tables and (title := part_title(part)):
            tables[0] = rf"\noindent\emph{{{_escaped(title)}}}\par\nobreak" + f"\n{tables[0]}"
        pieces += tables
    for task in (task for task in board.tasks if only in (None, task)):
        having = replace(board, entries=[entry for entry in board.entries if task in entry.tasks])
        pieces += _tabulars(having, _categories(having, task), task)
    *notes, signature = board_notes(board)
    used = [said for style, said in STYLES.items() if any(style in piece for piece in pieces)]
    return _document(signature, pieces, [*used, *notes])


def _scores_and_costs(part: Board, only: str | None) -> Iterator[str]:
    """They share a table where they fit one."""
    scores = [_scores(part, task) for task in part.columns]
    scores += [_beside(part, *each) for each in part.beside_headlines]
    costs = [list(map(_breakable, column)) for column in zip(*cost_rows(part), strict=True)]
    both = [scores + costs] if len(scores + costs) <= MOST_COLUMNS else [scores, costs]
    for columns in {SCORES: [scores], COSTS_TABLE: [costs], None: both}[only]:
        yield from _tabulars(part, columns, part.ranked_by)


def tables_as_latex(tables: Mapping[str, Table], notes: Sequence[str], comment: str) -> str:
    """Each title stands over its table's first column, which holds the names of the rows."""
    pieces = (piece for title, table in tables.items() for piece in _fitted(title, table))
    return _document(comment, list(pieces), notes)


def _fitted(title: str, table: Table) -> Iterator[str]:
    """A `tabular` with the columns that fit beside the names, and then another with the rest. If
    they do not all fit, the costs after the share of the context that was read stay together."""
    (_, *names), *columns = zip(*table, strict=True)
    name_points = min(2 * NAME_POINTS, max(NAME_POINTS, max(map(len, names)) * LETTER_POINTS))
    while columns:
        widths = list(accumulate(map(_points_of, columns)))
        count = max(1, bisect(widths, TEXT_POINTS - min(name_points, 1.25 * NAME_POINTS)))
        later = [at for at, column in enumerate(columns) if column[0] in LATER_COSTS]
        if count < len(columns) and later and later[0]:
            count = min(count, later[0])
        first = round(min(name_points, TEXT_POINTS - widths[count - 1]))
        cells = [[_stacked(cell, row == 0) for row, cell in enumerate(c)] for c in columns[:count]]
        labels = (_breakable(name, NAME_LETTERS) for name in [title.replace("_", " "), *names])
        head, *rows = (
            " & ".join([rf"\raggedright {label}", *rest]) + r" \tabularnewline"
            for label, *rest in zip(labels, *cells, strict=True)
        )
        yield from _paged(
            f"p{{{first}pt}}" + r"@{\hspace{6pt}}r" * count,
            head,
            rows,
            PAGE_LINES // LINES_OF_A_SCORE,
        )
        del columns[:count]


def _lines_of(cell: str, is_head: bool) -> list[str]:
    """A head has a line for each word, and an interval or a remark stands under its value."""
    return cell.split() if is_head else re.split(r" (?=[\[(])", cell)


def _points_of(column: Column) -> float:
    lines = (line for row, cell in enumerate(column) for line in _lines_of(cell, row == 0))
    return 6 + DIGIT_POINTS * max(len(line) * (0.85 if "[" in line else 1) for line in lines)


def _stacked(cell: str, is_head: bool) -> str:
    lines = [re.sub(r"-(?=\d)", "$-$", _escaped(line)) for line in _lines_of(cell, is_head)]
    lines = [rf"\tiny {line}" if "[" in line else line for line in lines]
    stack = r"\begin{tabular}[t]{@{}r@{}}" + r" \\ ".join(lines) + r"\end{tabular}"
    return stack if lines[1:] else lines[0]


def _document(comment: str, pieces: Sequence[str], notes: Sequence[str]) -> str:
    legend = " ".join(map(_escaped, notes))
    body = "\n\\par\\medskip\n".join([*pieces, rf"\noindent\raggedright {legend}"])
    lines = [f"% {printable(comment)}"]
    if BEYOND_PDFLATEX.search(body):
        lines.append(rf"\ifdefined\Umathchar\else\errmessage{{{NEEDS_AN_ENGINE}}}\fi")
    opening = r"\begingroup\scriptsize\setlength{\tabcolsep}{2pt}\renewcommand{\arraystretch}{1.15}"
    return "\n".join([*lines, opening, body, r"\par\endgroup", ""])


def _tabulars(part: Board, columns: Sequence[Column], ranked_by: str | None) -> Iterator[str]:
    """A `tabular` for each page that the rows need, with as many columns as fit.

    A long name takes several lines, and the row's provenance stands under it.
    """
    ranks = [_escaped(place(entry, entry.rank_in(ranked_by))) for entry in part.entries]
    names = [_breakable(marked(entry)) for entry in part.entries]
    for at, mark in enumerate(provenances(part)):
        names[at] += rf" \linebreak{{\tiny {mark}}}"
    longest = max(len(marked(entry)) for entry in part.entries)
    for first in range(0, len(columns), MOST_COLUMNS):
        shown = columns[first : first + MOST_COLUMNS]
        room = PAGE_POINTS - (COLUMN_POINTS + 2) * len(shown)
        name_points = max(NAME_POINTS, min(2 * NAME_POINTS, room))
        lines = max(LINES_OF_A_SCORE, 1 + math.ceil(longest * LETTER_POINTS / name_points))
        widths = f"p{{{name_points}pt}}" + f"p{{{COLUMN_POINTS - 1}pt}}" * len(shown)
        head, *rows = map(_line, ["rank", *ranks], ["name", *names], *shown)
        yield from _paged(f"l{widths}", head, rows, PAGE_LINES // lines)


def _paged(columns: str, head: str, rows: Sequence[str], at_once: int) -> Iterator[str]:
    for top in range(0, len(rows), at_once):
        body = [r"\hline", head, r"\hline", *rows[top : top + at_once], r"\hline"]
        yield "\n".join(
            [rf"\noindent\begin{{tabular}}{{@{{}}{columns}@{{}}}}", *body, r"\end{tabular}"]
        )


def _line(rank: str, name: str, *cells: str) -> str:
    parts = [rank, rf"\raggedright {name}", *(rf"\centering {cell}" for cell in cells)]
    return " & ".join(parts) + r" \tabularnewline"


def _scores(part: Board, task: str | None) -> Column:
    board = part.whole or part
    rivals = [score.value for e in board.entries if e.rank_in(task) and (score := e.score_in(task))]
    head = f"{task} {board.tasks[task].headline.replace('_', ' ')}" if task else "overall"
    return [_breakable(head), *(_score(e, task, max(rivals, default=None)) for e in part.entries)]


def _score(entry: Entry, task: str | None, best: float | None) -> str:
    if (score := entry.score_in(task)) is None:
        return _escaped(NONE)
    text = number(score.value)
    if rank := entry.rank_in(task):
        style = "textbf" if score.value == best else "underline" if rank.best == 1 else None
        text = rf"\{style}{{{text}}}" if style else text
    return text + _escaped(marks_of(entry, task).replace(" ‡", "‡")) + _interval(score)


def _beside(board: Board, task: str, metric: str) -> Column:
    cells = (_cell(board.beside_headline(entry, task, metric)) for entry in board.entries)
    return [_breakable(f"{task} {metric}"), *cells]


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


def _breakable(text: str, letters: int = 10) -> str:
    """Escape a name. It has no syllables, so a long part may break after so many characters."""
    pieces = re.findall(rf"[^- ]{{{letters}}}(?=[^- ])|.", printable(text))
    return "".join(_escaped(piece) + (r"\penalty9000{}" if piece[1:] else "") for piece in pieces)
