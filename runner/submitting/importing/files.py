"""Reading a file of outputs, in whichever format it was saved."""

from __future__ import annotations

import csv
import gzip
import zlib
from collections import Counter
from collections.abc import Callable
from io import BytesIO, StringIO, TextIOWrapper
from pathlib import Path
from typing import Any

from ....core.errors import BenchError, cause_of
from ....core.json_documents import json_documents
from ....core.tables import WORKBOOK, find_header

MOST_BYTES = 2**30
TABLES = (".csv", ".tsv")
PARQUET = ".parquet"


def format_of(file: Path) -> str:
    """Return the suffix that says how a file is read. A last `.gz` does not count."""
    return Path(file.name.lower().removesuffix(".gz")).suffix


def read_document(file: Path, is_known: Callable[[str], bool]) -> object:
    """Read a table as a list of objects, and JSON as it is. `is_known` recognises column names."""
    suffix = format_of(file)
    try:
        content = _content(file)
        if suffix == PARQUET:
            return _parquet(content)
        if suffix in TABLES:
            return _table(content.decode("utf-8-sig"), is_known)
        documents = list(json_documents(TextIOWrapper(BytesIO(content), encoding="utf-8-sig")))
    except UnicodeError:
        raise BenchError(f"{file} is not UTF-8. Save it as UTF-8.") from None
    except MemoryError:
        raise BenchError(f"{file} does not fit in memory. Leave out its contexts.") from None
    except (ValueError, RecursionError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        message = f"Cannot read {file}: {cause_of(error)}."
        if suffix not in (*TABLES, PARQUET):
            message += (
                " It must be JSON or JSON Lines, unless its name ends in .csv, .tsv or .parquet."
            )
        raise BenchError(message) from None
    return documents[0] if len(documents) == 1 else documents


def _content(file: Path) -> bytes:
    too_large = BenchError(
        f"{file} holds over {MOST_BYTES / 2**30:g} GiB, which is the limit. Leave out its prompts "
        "and contexts, or split it into several files."
    )
    if file.stat().st_size > MOST_BYTES:
        raise too_large
    content = file.read_bytes()
    if content.startswith(b"\x1f\x8b"):
        with gzip.open(BytesIO(content)) as unpacked:
            content = unpacked.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise too_large
    if WORKBOOK.match(content):
        if file.suffix.lower() == ".eval":
            raise BenchError(f"{file} is a packed Inspect log. `inspect log dump` gives its JSON.")
        raise BenchError(
            f'{file} is a workbook or a zip archive. Save its sheet as "CSV UTF-8", or unpack it.'
        )
    return content


def _table(text: str, is_known: Callable[[str], bool]) -> list[dict[str, str]]:
    """Cells stay as they were typed, so the answer "None" is not a gap, and 007 is not 7."""
    csv.field_size_limit(MOST_BYTES)
    header = find_header(text, is_known)
    dialect = {"delimiter": header.separator, "skipinitialspace": header.is_spaced}
    reader = csv.reader(StringIO(text, newline=""), strict=True, **dialect)
    try:
        rows = [(reader.line_num, cells) for cells in reader][header.rows_above :]
    except csv.Error as error:
        raise ValueError(
            f"a quoted cell is not closed properly by line {reader.line_num} ({error}). "
            'Inside a quoted cell, write a quote as ""'
        ) from None
    names = [name.strip() for name in rows[0][1]] if rows else []
    for name, times in Counter(names).items():
        if times > 1 and is_known(name):
            raise ValueError(f"two columns are named {name!r}. Rename one")
    records = []
    for line, cells in rows[1:]:
        if any(cells[len(names) :]):
            raise ValueError(
                f"line {line} has more cells than the header has names. Put a cell that holds "
                f"{header.separator!r} in double quotes"
            )
        # In a table of one column, an empty cell is an empty answer.
        if any(map(str.strip, cells)) or len(cells) == len(names) == 1:
            records.append(dict(zip(names, cells, strict=False)))
    return records


def _parquet(content: bytes) -> list[dict[Any, Any]]:
    """An index that has a name, such as `id`, becomes a column."""
    import pandas as pd

    frame = pd.read_parquet(BytesIO(content), dtype_backend="pyarrow")
    return frame.reset_index(drop=not any(frame.index.names)).to_dict("records")
