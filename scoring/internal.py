"""What Longturn's other packages use of this one, beyond its public names. Not promised."""

from . import export
from .boards import board_of, boards_of
from .comparison import compare_sums
from .costs import COSTS, cost_of, pareto_front, whole_cost, written_cost
from .entries import assess
from .figures import NONE, count, number, p_value, with_interval
from .intervals import NOISE, tail_share
from .latex import as_latex
from .resampling import DRAWS, seed_of
from .review import Review, Standing, review
from .slices import WINDOW_SIDES, slices_of
from .tables import (
    BELOW_CONTROL,
    Rows,
    as_markdown,
    board_notes,
    board_rows,
    markdown_table,
    markdown_text,
    marked,
    place,
    task_cell,
)

__all__ = [
    "BELOW_CONTROL",
    "COSTS",
    "DRAWS",
    "NOISE",
    "NONE",
    "WINDOW_SIDES",
    "Review",
    "Rows",
    "Standing",
    "as_latex",
    "as_markdown",
    "assess",
    "board_notes",
    "board_of",
    "board_rows",
    "boards_of",
    "compare_sums",
    "cost_of",
    "count",
    "export",
    "markdown_table",
    "markdown_text",
    "marked",
    "number",
    "p_value",
    "pareto_front",
    "place",
    "review",
    "seed_of",
    "slices_of",
    "tail_share",
    "task_cell",
    "whole_cost",
    "with_interval",
    "written_cost",
]
