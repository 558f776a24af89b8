"""Finding the header of a table that a person or a spreadsheet saved."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable
from contextlib import suppress
from io import StringIO
from itertools import islice
from typing import NamedTuple

SEPARATORS = (",", ";", "\t", "|")
HEAD_CHARACTERS = 2**16
"""How much of a file is searched for its header."""
MOST_ROWS_ABOVE = 20
WORKBOOK = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0")
"""The first bytes of an .xlsx or .ods file, which are zip archives, and of an .xls file."""


class Header(NamedTuple):
    separator: str
    rows_above: int
    """A title, blank lines and Excel's `sep=` line all count."""
    known_names: int
    is_spaced: bool = False
    """Whether a space follows each separator, as in `id, prediction`."""


def find_header(text: str, is_known: Callable[[str], bool]) -> Header:
    """The header is the first row that holds the most column names that the caller knows.

    If no row holds any, it is the first row with several cells, and the caller can list them.
    """
    rows: list[tuple[Header, int]] = []
    for separator in SEPARATORS:
        reader = csv.reader(StringIO(text[:HEAD_CHARACTERS], newline=""), delimiter=separator)
        with suppress(csv.Error):
            for above, cells in enumerate(islice(reader, MOST_ROWS_ABOVE + 1)):
                names = {cell.strip() for cell in cells} - {""}
                is_spaced = bool(cells[1:]) and all(cell.startswith(" ") for cell in cells[1:])
                header = Header(separator, above, sum(map(is_known, names)), is_spaced)
                rows.append((header, len(names)))

    def likelihood(row: tuple[Header, int]) -> tuple[int, bool, int]:
        header, cells = row
        return header.known_names, bool(header.known_names) or cells > 1, -header.rows_above

    return max(rows, key=likelihood)[0] if rows else Header(",", 0, 0)
