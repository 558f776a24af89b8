"""A task's `load` table: the arguments of `datasets.load_dataset`."""

from __future__ import annotations

import glob
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import BenchError, cause_of
from .formats.fields import Row
from .network import PATIENCE_S, require_reachable
from .storage import cache_folder
from .suite import Task

FILE_FORMATS = ("json", "csv", "parquet", "arrow")
MOST_COLUMNS = 1000
ADVICE = (
    "Try again with a network, point the task's load table at a local copy "
    "(`bench data show` prints the suite file), or use --suite demo."
)


def local_files(task: Task) -> list[Path]:
    """The files on this machine that the task's data comes from."""
    if folder := _local_folder(task):
        return sorted(p for p in folder.rglob("*") if p.is_file() and ".git" not in p.parts)
    if not task.load or task.load["path"] not in FILE_FORMATS:
        return []
    return [Path(name) for name in _names(_located(task)) if "://" not in name]


@contextmanager
def loaded_rows(task: Task) -> Iterator[tuple[Iterable[Row], str | None]]:
    """The rows of the test split, and the Hub revision that they come from."""
    arguments = dict(task.load or {})
    revision = None
    if folder := _local_folder(task):
        arguments["path"] = str(folder)
    elif arguments["path"] in FILE_FORMATS:
        arguments["data_files"] = _located(task)
        for empty in (file for file in local_files(task) if not file.stat().st_size):
            raise BenchError(f"{task.id}: {empty} is empty.")
        for url in (name for name in _names(arguments["data_files"]) if name.startswith("http")):
            require_reachable(url, task.id, ADVICE)
        if arguments["path"] == "csv":
            arguments.setdefault("keep_default_na", False)
            if any(shape.cells_are_text for shape in task.kind.shapes):
                arguments["converters"] = dict.fromkeys(range(MOST_COLUMNS), str)
    else:
        revision = arguments["revision"] = _hub_revision(task, arguments)

    import datasets

    datasets.disable_progress_bars()
    datasets.logging.set_verbosity(datasets.logging.CRITICAL)
    # A new Arrow cache each time: the library's own is keyed by a file's date, not its content.
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache_folder(), ignore_cleanup_errors=True) as scratch:
        try:
            rows: Any = datasets.load_dataset(
                **{"split": "test", **arguments, "cache_dir": scratch}
            )
        except Exception as error:  # Its readers raise what Arrow, pandas and HTTP clients do.
            raise BenchError(_failure(task, error.__cause__ or error)) from None
        if "converters" in arguments and "__index_level_0__" in rows.column_names:
            raise BenchError(
                f"{task.id}: its first row has more cells than its header has names. Put a cell "
                "that holds a comma in double quotes."
            )
        yield rows, revision


def _failure(task: Task, error: BaseException) -> str:
    source = ", ".join(map(str, local_files(task)[:3])) or (task.load or {})["path"]
    message = f"{task.id}: cannot load {source}: {cause_of(error)}"
    if isinstance(error, UnicodeError):
        return f"{message}. Save it as UTF-8, or add its encoding to the task's load table."
    if "tokenizing" in message:
        return f'{message}. If commas do not separate its columns, add sep = ";" to the load table.'
    return message


def _hub_revision(task: Task, arguments: dict[str, Any]) -> str | None:
    from huggingface_hub import HfApi

    hub = HfApi()
    require_reachable(hub.endpoint, task.id, ADVICE)
    try:
        path, revision = arguments["path"], arguments.get("revision")
        return hub.dataset_info(path, revision=revision, timeout=PATIENCE_S).sha
    except Exception as error:  # The Hub's client and its HTTP library share no base class.
        raise BenchError(
            f"{task.id}: the Hub does not give {arguments['path']}: {cause_of(error)} {ADVICE}"
        ) from None


def _local_folder(task: Task) -> Path | None:
    if not task.load or task.load["path"] in FILE_FORMATS:
        return None
    folder = task.suite_file.parent / task.load["path"]
    return folder.resolve() if folder.is_dir() else None


def _located(task: Task) -> dict[str, list[str]]:
    """`data_files` by split, with relative paths starting at the suite file."""
    given = (task.load or {}).get("data_files")
    splits = given if isinstance(given, dict) else {(task.load or {}).get("split", "test"): given}
    return {
        split: [
            found
            for pattern in (patterns if isinstance(patterns, list) else [patterns])
            for found in _matches(task, pattern)
        ]
        for split, patterns in splits.items()
    }


def _matches(task: Task, pattern: object) -> list[str]:
    if not isinstance(pattern, str):
        raise BenchError(f'{task.id}: load needs data_files, such as {{ test = "rows.jsonl" }}.')
    if "://" in pattern:
        return [pattern]
    folder = task.suite_file.parent
    names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207 (may be absolute)
    if not names:
        raise BenchError(f"{task.id}: no file {folder / pattern}. Paths start at the suite file.")
    return [str((folder / name).resolve()) for name in sorted(names)]


def _names(splits: dict[str, list[str]]) -> list[str]:
    return [name for names in splits.values() for name in names]
