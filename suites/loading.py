"""A task's `load` table: the arguments of `datasets.load_dataset`."""

from __future__ import annotations

import glob
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from ..core.errors import BenchError, cause_of
from ..core.jsonl import json_documents
from ..core.storage import digest
from ..core.tables import HEAD_CHARACTERS, SEPARATORS, WORKBOOK, Row, find_header, rows_of_columns
from .shapes import shapes_of
from .shapes.fields import find_column
from .task import SHIPPED, Task

FILE_FORMATS = ("json", "csv", "parquet", "arrow")
MOST_COLUMNS = 1000
FOR_ROWS_ONLY = (
    "split",
    "streaming",
    "num_proc",
    "keep_in_memory",
    "verification_mode",
    "save_infos",
)
"""Arguments that `load_dataset` takes and `load_dataset_builder` does not."""
MISTAKEN_FORMATS = {
    "jsonl": 'Set path = "json".',
    "tsv": 'Set path = "csv", and add sep = "\\t".',
    **dict.fromkeys(("excel", "xlsx", "xls"), 'Save the workbook as CSV, and set path = "csv".'),
}


LOCAL_COPY = (
    "Try again with a network, or point the task's load table at a local copy "
    "(`bench data show` prints the suite file)."
)
PLACE_THE_HEADER = ("header", "names", "column_names", "comment")
"""With any of these options of `load`, the header need not be the first row that is read."""


@dataclass(frozen=True)
class LoadedRows:
    rows: Iterable[Row]
    revision: str | None = None
    """The commit of the Hub dataset that they come from."""


def local_files(task: Task) -> list[Path]:
    """The files on this machine that the task's data comes from."""
    if folder := _local_folder(task):
        return sorted(p for p in folder.rglob("*") if p.is_file() and ".git" not in p.parts)
    if not task.load or task.load["path"] not in FILE_FORMATS:
        return []
    return [Path(name) for name in _names(_located(task)) if "://" not in name]


def is_of_local_files(task: Task) -> bool:
    """Whether the task's `data_files` are all files on this machine, and none is an address."""
    if not task.load or task.load["path"] not in FILE_FORMATS:
        return False
    return not any("://" in name for name in _names(_patterns(task)))


def local_names(task: Task) -> list[str]:
    """List the names or patterns of a task's local files, its corrections last. None is opened."""
    is_of_files = task.load and task.load["path"] in FILE_FORMATS
    names = [name for name in _names(_patterns(task)) if "://" not in name] if is_of_files else []
    if task.corrections and task.corrections.parent != SHIPPED:
        names.append(os.path.relpath(task.corrections, task.suite_file.parent))
    return names


def loaded_rows(task: Task, scratch: Path) -> LoadedRows:
    """Load the rows of the test split.

    They are stored in `scratch`, because the library's own cache goes by a file's date and would
    miss a change of its content.
    """
    import datasets

    from .hub import hub_rows

    datasets.disable_progress_bars()
    datasets.logging.set_verbosity(datasets.logging.CRITICAL)
    arguments, load = _arguments(task, scratch), partial(load_dataset, task, scratch)
    if arguments["path"] not in FILE_FORMATS and not _local_folder(task):
        return LoadedRows(*hub_rows(task, arguments["path"], arguments.get("revision"), load))
    if arguments["path"] == "json" or _local_folder(task):
        with _explained(task):
            options = {key: value for key, value in arguments.items() if key not in FOR_ROWS_ONLY}
            builder = datasets.load_dataset_builder(**options)
            if builder.name == "json":
                return LoadedRows(json_rows(builder.config, arguments["split"]))
    rows = load()
    if "converters" in arguments and "__index_level_0__" in rows.column_names:
        raise BenchError(
            f"{task.id}: its first row has more cells than its header has names. Put a cell "
            "that holds a comma in double quotes."
        )
    return LoadedRows(rows)


def load_dataset(task: Task, scratch: Path, /, **others: Any) -> Any:
    """Call the library with the task's arguments, and with any that override those."""
    import datasets

    arguments = _arguments(task, scratch) | others
    with _explained(task):
        return datasets.load_dataset(**arguments)


@contextmanager
def _explained(task: Task) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The readers raise whatever Arrow, pandas and HTTP clients do.
        raise BenchError(_failure(task, error.__cause__ or error)) from None


def _arguments(task: Task, scratch: Path) -> dict[str, Any]:
    arguments = {"split": "test", **(task.load or {}), "cache_dir": str(scratch)}
    if folder := _local_folder(task):
        arguments["path"] = str(folder)
    elif arguments["path"] in FILE_FORMATS:
        arguments["data_files"] = {
            split: [_fetched(task, name, scratch) for name in names]
            for split, names in _located(task).items()
        }
        for file in local_files(task):
            check_file(task, file)
    elif advice := MISTAKEN_FORMATS.get(arguments["path"]):
        raise BenchError(f"{task.id}: load has no format {arguments['path']!r}. {advice}")
    if arguments["path"] == "csv":
        arguments.setdefault("keep_default_na", False)
        if any(shape.cells_are_text for shape in shapes_of(task)):
            arguments["converters"] = dict.fromkeys(range(MOST_COLUMNS), str)
    return arguments


def _fetched(task: Task, name: str, scratch: Path) -> str:
    """The library gives up on a busy server. It is left the addresses that may need its keys."""
    from ..core.downloads import download

    needs_keys = "huggingface.co/" in name or {"storage_options", "token"} & {*(task.load or {})}
    if needs_keys or not name.startswith(("http://", "https://")):
        return name
    file = scratch / "fetched" / digest(name) / (Path(urlsplit(name).path).name or "data")
    return str(file if file.exists() else download(name, file, LOCAL_COPY))


def _failure(task: Task, error: BaseException) -> str:
    source = ", ".join(map(str, local_files(task)[:3])) or (task.load or {})["path"]
    message = f"{task.id}: cannot load {source}: {cause_of(error)}"
    if isinstance(error, UnicodeError):
        return f"{message}. Save it as UTF-8, or add its encoding to the task's load table."
    if isinstance(error, OSError) and "://" in message:
        return f"{message}. {LOCAL_COPY}"
    if isinstance(error, StopIteration) or "corresponds to no data" in message:
        return f"{task.id}: {source} holds no rows."
    if "tokenizing" in message:
        return (
            f"{message}. Put a cell that holds a comma in double quotes. If commas do not separate "
            'its columns, add sep = ";" to the load table.'
        )
    return message


def _local_folder(task: Task) -> Path | None:
    if not task.load or task.load["path"] in FILE_FORMATS:
        return None
    folder = task.suite_file.parent / task.load["path"]
    return folder.resolve() if folder.is_dir() else None


def _patterns(task: Task) -> dict[str, list[str]]:
    """Return the patterns in `data_files`, by split."""
    given = (task.load or {}).get("data_files")
    splits = given if isinstance(given, dict) else {(task.load or {}).get("split", "test"): given}
    patterns: dict[str, list[Any]] = {
        split: each if isinstance(each, list) else [each] for split, each in splits.items()
    }
    if not all(isinstance(pattern, str) for pattern in _names(patterns)):
        raise BenchError(f'{task.id}: load needs data_files, such as {{ test = "rows.jsonl" }}.')
    return patterns


def _located(task: Task) -> dict[str, list[str]]:
    """Find the files of each split. Relative paths start at the suite file."""
    return {
        split: [found for pattern in patterns for found in _matches(task, pattern)]
        for split, patterns in _patterns(task).items()
    }


def _matches(task: Task, pattern: str) -> list[str]:
    if "://" in pattern:
        return [pattern]
    folder = task.suite_file.parent
    names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207 (may be absolute)
    if not names:
        raise BenchError(f"{task.id}: no file {folder / pattern}. Paths start at the suite file.")
    return [str((folder / name).resolve()) for name in sorted(names)]


def _names(splits: dict[str, list[str]]) -> list[str]:
    return [name for names in splits.values() for name in names]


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


def json_rows(config: Any, split: str) -> Iterator[Row]:
    """The rows of JSON files, with every value as it is written.

    The library would give each column one type, and so turn the answer "007" into 7 where another
    is a number. `config` is that of its JSON builder, which has found the files of each split.
    They are read through once before this returns, so a broken one raises here.
    """
    import datasets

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
    import fsspec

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
