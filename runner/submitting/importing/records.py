"""Finding the records of a file: the objects that each hold one answer."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ....core.errors import BenchError
from ....core.rows import rows_of_columns
from .files import PARQUET, TABLES, format_of, read_document
from .rows import SAMPLED, Keys, Record, is_id, search

Place = tuple[str, ...]
"""The steps of a JMESPath: a quoted key after a dot, or `[]` for each item of a list."""


def read_records(file: Path, keys: Keys, expression: str | None) -> list[Record]:
    """Find the lists of objects that hold predictions, inside the JMESPath `expression` if given.

    Where none holds a usual key, any list will do, so that the error can name the keys in it.
    """
    document = read_document(file, keys.is_known)
    found = search(expression, document, "--records") if expression else document
    try:
        for is_wanted in (keys.has_prediction, keys.has_question, bool):
            if lists := list(_lists(found, (), is_wanted)):
                _require_one_kind(file, lists)
                return [record for _, records in lists for record in records]
    except RecursionError:
        raise BenchError(f"{file} is nested too deeply.") from None
    wanted = "rows" if format_of(file) in (*TABLES, PARQUET) else "list of objects"
    raise BenchError(f"{file} holds no {wanted}{f' at {expression}' if expression else ''}.")


def _lists(
    value: object, place: Place, is_wanted: Callable[[Record], bool]
) -> Iterator[tuple[Place, list[Record]]]:
    for records in _readings(value):
        if any(map(is_wanted, records[:SAMPLED])):
            yield place, records
            return
    if isinstance(value, list):
        for each in value:
            yield from _lists(each, (*place, "[]"), is_wanted)
    elif isinstance(value, dict):
        found = [
            each_list
            for key, each in value.items()
            for each_list in _lists(each, (*place, f".{json.dumps(key)}"), is_wanted)
        ]
        # A JSON Lines file of one line is a single record.
        yield from found or ([(place, [value])] if not place and is_wanted(value) else [])


def _readings(value: Any) -> Iterator[list[Record]]:
    """Yield each way in which a value can be read as records, the likeliest first."""
    if isinstance(value, list):
        if value and all(isinstance(each, dict) for each in value):
            yield value
        return
    if not isinstance(value, dict) or not value:
        return
    if all(map(is_id, value)):
        yield [
            {"id": id} | (each if isinstance(each, dict) else {"prediction": each})
            for id, each in value.items()
        ]
    yield from _frames(value)


def _frames(value: dict[str, Any]) -> Iterator[list[Record]]:
    """Read the layouts of pandas' `to_json` and `to_dict`: split, by column, and by index."""
    first = next(iter(value.values()))
    names, data = value.get("columns"), value.get("data")
    if isinstance(names, list) and isinstance(data, list):
        names = list(map(str, names))
        fits = all(isinstance(cells, list) and len(cells) == len(names) for cells in data)
        if fits and len(set(names)) == len(names):
            yield _with_ids(
                [dict(zip(names, cells, strict=True)) for cells in data], value.get("index")
            )
    elif all(key.isdigit() and isinstance(each, dict) for key, each in value.items()):
        if not any(_holds_objects(cell) for cell in first.values()):
            yield list(value.values())
    elif (rows := rows_of_columns(value)) and not _holds_objects(first):
        if isinstance(first, list) or all(key.isdigit() or is_id(key) for key in first):
            yield _with_ids(rows, list(first) if isinstance(first, dict) else None)
        else:
            yield list(value.values())


def _holds_objects(value: object) -> bool:
    if isinstance(value, dict):
        return any(isinstance(each, dict) or _holds_objects(each) for each in value.values())
    return isinstance(value, list) and any(isinstance(each, dict) for each in value)


def _with_ids(rows: list[Record], index: object) -> list[Record]:
    """A frame's index may hold the ids."""
    if isinstance(index, list) and len(index) == len(rows) and all(map(is_id, index)):
        return [{"id": id} | row for id, row in zip(index, rows, strict=True)]
    return rows


def _require_one_kind(file: Path, lists: list[tuple[Place, list[Record]]]) -> None:
    """Lists are of one kind if their objects share a key and their places differ in one step."""
    places = list(dict.fromkeys(place for place, _ in lists))
    differing_steps = sum(len(set(steps)) > 1 for steps in zip(*places, strict=False))
    shares_a_key = set.intersection(*(set(records[0]) for _, records in lists))
    if len(set(map(len, places))) > 1 or differing_steps > 1 or not shares_a_key:
        paths = ", ".join("".join(place).removeprefix(".") or "@" for place in places[:5])
        raise BenchError(f"{file} holds several kinds of list. Choose with --records: {paths}")
