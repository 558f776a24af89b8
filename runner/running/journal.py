"""A JSON Lines file that only grows, so that work that was paid for survives a kill."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ...core.errors import BenchError
from ...core.storage import replacing
from ...validator.jsonl import Refused, parse


class Journal:
    """Rows by their `id`. A later row replaces an earlier one. Opening it changes no file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows: dict[str, dict[str, Any]] = {}
        self._lock = threading.RLock()
        self._is_settled = True
        if path.exists():
            self._recover()

    def append(self, row: Mapping[str, Any]) -> None:
        with self._lock:
            self.settle()
            with self.path.open("ab") as file:
                file.write(line_of(row).encode())
                file.flush()
                os.fsync(file.fileno())
            self.rows[row["id"]] = dict(row)

    def forget(self, ids: Iterable[str]) -> None:
        for id in list(ids):
            del self.rows[id]
            self._is_settled = False

    def settle(self) -> None:
        """Take a cut last line, and the rows that were forgotten, out of the file."""
        if not self._is_settled:
            self.rewrite(self.rows.values())
            self._is_settled = True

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
        self._is_settled = not lines or lines[-1].endswith(b"\n")


def line_of(row: Mapping[str, Any]) -> str:
    return json.dumps(row, ensure_ascii=False, allow_nan=False) + "\n"
