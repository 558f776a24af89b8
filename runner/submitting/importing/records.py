"""A file of outputs as a list of records."""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from ....core.errors import BenchError, cause_of

Record = dict[str, Any]


def read_records(file: Path, expression: str | None) -> list[Record]:
    """Without a JMESPath `expression`, they are the file's lists of objects, if those are alike."""
    reader = READERS.get(file.suffix.lower(), _json)
    try:
        document = reader(file)
    except UnicodeError:
        raise BenchError(f"{file} is not UTF-8. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        advice = f" It must be JSON or JSON Lines, unless its name ends in {', '.join(READERS)}."
        raise BenchError(
            f"Cannot read {file}: {cause_of(error)}.{advice * (reader is _json)}"
        ) from None
    found = search(expression, document, "--records") if expression else document
    lists = dict(_lists(found, ""))
    kinds = {frozenset(records[0]): path for path, records in reversed(lists.items())}
    if not kinds:
        wanted = "list of objects" if reader is _json else "rows"
        raise BenchError(f"{file} holds no {wanted}{f' at {expression}' * bool(expression)}.")
    parents = {re.sub(r'"[^"]*"$', "*", path) for path in lists}
    if len(parents) > 1 or not frozenset.intersection(*kinds):
        places = ", ".join(sorted(kinds.values())[:5])
        raise BenchError(f"{file} holds several kinds of list. Choose with --records: {places}")
    return [record for records in lists.values() for record in records]


def search(expression: str, value: object, option: str) -> Any:
    try:
        return jmespath.search(expression, value)
    except JMESPathError as error:
        raise BenchError(f"{option} {expression!r} is not JMESPath: {cause_of(error)}") from None


def _lists(value: object, path: str) -> Iterator[tuple[str, list[Record]]]:
    if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
        yield path, value
    elif isinstance(value, list):
        for number, each in enumerate(value):
            yield from _lists(each, f'{path}."{number}"'.lstrip("."))
    elif isinstance(value, dict):
        for key, each in value.items():
            yield from _lists(each, f"{path}.{json.dumps(key)}".lstrip("."))


def _json(file: Path) -> object:
    """One document, or one after another, whatever the file is called."""
    text, decoder, documents, at = file.read_text(encoding="utf-8-sig"), json.JSONDecoder(), [], 0
    while start := re.compile(r"[^\s\ufeff]").search(text, at):
        document, at = decoder.raw_decode(text, start.start())
        documents.append(document)
    is_one = len(documents) == 1 and (file.suffix.lower() != ".jsonl" or type(documents[0]) is list)
    return documents[0] if is_one else documents


def _table(file: Path, separator: str) -> list[Record]:
    """Cells stay as typed: the answer "None" is no gap, and 007 is not 7."""
    import pandas as pd

    read = partial(pd.read_csv, file, sep=separator, dtype=str, keep_default_na=False)
    names = read(nrows=0).columns
    if len(names) == 1 and re.search("[,;\t]", str(names[0])):
        mark = "commas" if separator == "," else "tabs"
        raise ValueError(f"{mark} do not separate the names on its first line")
    try:
        with warnings.catch_warnings(action="error"):
            frame = read(index_col=False)
    except pd.errors.ParserWarning:
        raise ValueError("a row has more cells than its first line has names") from None
    return [row for row in _records_of(frame) if len(row) == 1 or any(row.values())]


def _parquet(file: Path) -> list[Record]:
    import pandas as pd

    return _records_of(pd.read_parquet(file, dtype_backend="pyarrow"))


def _records_of(frame: Any) -> list[Record]:
    """With the index as a column, where it has a name such as `id`."""
    return frame.reset_index(drop=not any(frame.index.names)).to_dict("records")


READERS = {
    ".csv": lambda file: _table(file, ","),
    ".tsv": lambda file: _table(file, "\t"),
    ".parquet": _parquet,
}
