"""A row of a dataset, and what its cells may hold."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from typing import Any

Row = Mapping[str, Any]
QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""


def cell_list(cell: object) -> list[Any]:
    """Read the list that a cell holds, as Python, numpy or JSON write it, or else its one item."""
    if isinstance(cell, str) and cell.startswith("["):
        # numpy prints no commas, and Python would read its strings as one.
        if re.fullmatch(rf"\[(?:\s*(?:{QUOTED}))+\s*\]", cell):
            cell = f"[{', '.join(re.findall(QUOTED, cell))}]"
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError):
                return list(parse(cell))
    return cell if isinstance(cell, list) else [cell]


def rows_of_columns(table: object) -> list[dict[str, Any]] | None:
    """Turn an object of columns into rows, or return None if it is not one.

    The columns are lists of one length, or objects with the same keys, as pandas writes them.
    """
    if not isinstance(table, dict) or not table:
        return None
    columns = list(table.values())
    if all(isinstance(each, list) and len(each) == len(columns[0]) for each in columns):
        labels = range(len(columns[0]))
    elif all(isinstance(each, dict) and each.keys() == columns[0].keys() for each in columns):
        labels = list(columns[0])
    else:
        return None
    return [{name: column[label] for name, column in table.items()} for label in labels]


def plain(value: Any) -> Any:
    """Undo what Arrow does to JSON: it fills in nulls, and turns a date into a timestamp."""
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items() if each is not None}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return str(value).removesuffix(" 00:00:00") if isinstance(value, date) else value
