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
    """A list, the Python, numpy or JSON list that a cell holds, or else the cell alone."""
    if isinstance(cell, str) and cell.startswith("["):
        # numpy prints no commas, and Python would read its strings as one.
        if re.fullmatch(rf"\[(?:\s*(?:{QUOTED}))+\s*\]", cell):
            cell = f"[{', '.join(re.findall(QUOTED, cell))}]"
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError):
                return list(parse(cell))
    return cell if isinstance(cell, list) else [cell]


def plain(value: Any) -> Any:
    """Undo what Arrow does to JSON: it fills in nulls, and turns a date into a timestamp."""
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items() if each is not None}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return str(value).removesuffix(" 00:00:00") if isinstance(value, date) else value
