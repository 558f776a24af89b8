"""A JSON Lines file that only grows, so that work that was paid for survives a kill."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ...suites import BenchError
from ...suites.internal import cache_folder, digest, replacing
from ...validator.internal import Refused, parse


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    lock = FileLock(cache_folder() / "locks" / digest(os.fsencode(path.resolve())))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise BenchError(f"Another command is writing {path}. Wait, or use another file.") from None
    try:
        yield
    finally:
        lock.release()


class Journal:
    """Rows by their `id`. A later row replaces an earlier one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows: dict[str, dict[str, Any]] = {}
        self._lock = threading.Lock()
        if path.exists():
            self._recover()

    def append(self, row: Mapping[str, Any]) -> None:
        with self._lock, self.path.open("ab") as file:
            file.write(line_of(row).encode())
            file.flush()
            os.fsync(file.fileno())
            self.rows[row["id"]] = dict(row)

    def rewrite(self, rows: Iterable[Mapping[str, Any]]) -> None:
        with self._lock, replacing(self.path) as file:
            file.writelines(line_of(row).encode() for row in rows)

    def _recover(self) -> None:
        """Read the rows back. Only the last line may be damaged, and only by being cut."""
        lines = self.path.read_bytes().splitlines(keepends=True)
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    row = parse(line.decode(errors="surrogateescape"))
                    self.rows[row["id"]] = row
            except (Refused, KeyError, TypeError):
                if line.endswith(b"\n") or number < len(lines):
                    raise BenchError(
                        f"{self.path}, line {number}, is damaged. Delete that line, and run again."
                    ) from None
        if lines and not lines[-1].endswith(b"\n"):
            self.rewrite(self.rows.values())


def line_of(row: Mapping[str, Any]) -> str:
    return json.dumps(row, ensure_ascii=False, allow_nan=False) + "\n"
