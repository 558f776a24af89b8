"""The rows of a task's JSON files, with every value as it is written.

The `datasets` library gives each column one type. It would turn the answer "007" into 7 where
another answer is a number, and move a timestamp to another time zone.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

import datasets
import fsspec
import msgspec

from ..core.json_documents import json_documents
from ..core.rows import Row, rows_of_columns


def json_rows(config: Any, split: str) -> Iterator[Row]:
    """`config` is that of the library's JSON builder, which has found the files of each split.

    The files are read through once before this returns, so a broken one raises here. Every row
    has every column, as in a table.
    """
    wanted = datasets.ReadInstruction.from_spec(split)
    columns: dict[str, None] = {}
    sizes = {str(name): 0 for name in config.data_files}
    for name in {part.splitname for part in wanted.to_absolute(dict.fromkeys(sizes, 100))}:
        for row in _rows_in(config, name):
            _require_unicode(row)
            columns |= dict.fromkeys(row)
            sizes[name] += 1
    if not any(sizes.values()):
        raise ValueError("it holds no rows")
    return (
        columns | row
        for part in wanted.to_absolute(sizes)
        for row in islice(_rows_in(config, part.splitname), part.from_, part.to)
    )


def _rows_in(config: Any, split: str) -> Iterator[dict[str, Any]]:
    encoding = "utf-8-sig" if config.encoding == "utf-8" else config.encoding
    options = {"encoding": encoding, "errors": config.encoding_errors, "compression": "infer"}
    for name in config.data_files[split]:
        opened: Any = fsspec.open(name, "rt", expand=False, **options)
        with opened as file:
            for document in json_documents(file, parse_float=_digits, parse_constant=_absent):
                if config.field:
                    document = rows_of_columns(document[config.field]) or document[config.field]
                for row in document if isinstance(document, list) else [document]:
                    if not isinstance(row, dict):
                        raise ValueError(f"a row must be an object, and one is {row!r:.40}")
                    yield row


def _require_unicode(row: Row) -> None:
    try:
        msgspec.json.encode(row)
    except UnicodeEncodeError:
        raise ValueError("a string holds half of a character, a lone surrogate") from None


def _digits(number: str) -> str:
    """pandas writes the whole number 2 as 2.0 in a column that has gaps."""
    return number.removesuffix(".0")


def _absent(_constant: str) -> None:
    """Python writes a gap as NaN."""
