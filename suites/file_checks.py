"""Naming the true cause when a task's file is not what its `load` table says it is."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.errors import BenchError
from ..core.tables import HEAD_CHARACTERS, SEPARATORS, WORKBOOK, find_header
from .shapes import shapes_of
from .shapes.fields import find_column
from .task import Task

PLACE_THE_HEADER = ("header", "names", "column_names", "comment")
"""With any of these options of `load`, the header need not be the first row that is read."""


def check_file(task: Task, file: Path) -> None:
    load = task.load or {}
    with file.open("rb") as opened:
        head = opened.read(HEAD_CHARACTERS)
    if not head:
        raise BenchError(f"{task.id}: {file} is empty.")
    if WORKBOOK.match(head) and file.suffix.lower() != ".zip":
        raise BenchError(
            f'{task.id}: {file} is a workbook. Save its sheet as "CSV UTF-8", and load that with '
            'path = "csv".'
        )
    if load["path"] == "csv" and load.keys().isdisjoint(PLACE_THE_HEADER):
        with suppress(LookupError):  # The library reports an encoding that does not exist.
            text = head.decode(str(load.get("encoding", "utf-8-sig")), errors="replace")
            _check_header(task, file, text, load)


def _check_header(task: Task, file: Path, text: str, load: Mapping[str, Any]) -> None:
    names = [name.replace("{n}", "1") for name in task.fields.values() if name]
    names += [name for shape in shapes_of(task) for name in shape.columns]
    header = find_header(text, lambda cell: find_column(names, [cell]) is not None)
    separator, skipped = load.get("delimiter") or load.get("sep", ","), load.get("skiprows", 0)
    if header.known_names < 2 or separator not in SEPARATORS or not isinstance(skipped, int):
        return
    causes, options = [], []
    if header.separator != separator:
        causes.append(f"has its columns separated by {json.dumps(header.separator)}")
        options.append(f"sep = {json.dumps(header.separator)}")
    if any(map(str.strip, re.split(r"\r\n|\r|\n", text)[skipped : header.rows_above])):
        causes.append(f"has its header on line {header.rows_above + 1}")
        options.append(f"skiprows = {header.rows_above}")
    if causes:
        raise BenchError(
            f"{task.id}: {file} {' and '.join(causes)}. "
            f"Add {', '.join(options)} to the task's load table."
        )
