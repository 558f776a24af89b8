"""`submissions/board.toml`, which says what a site is."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import msgspec

from ..core.errors import BenchError
from .suite import SHIPPED_SUITES, SUBMISSIONS, converted, document_of, suite_names

BOARD_FILE = "board.toml"


class BoardFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    title: Annotated[str, msgspec.Meta(pattern=r"\S", max_length=100)] = "Longturn"
    tagline: str = "Does it remember?"
    about: str = ""
    suites: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)] | None = None
    """Only these, in this order. Without it, a site has the suites that have entries."""

    @property
    def has_shipped_suites(self) -> bool:
        return self.suites is None or not set(self.suites).isdisjoint(SHIPPED_SUITES)


def read_board_file(roots: Iterable[Path] = (SUBMISSIONS,)) -> BoardFile:
    """The file of the first folder that has one."""
    roots = list(roots)
    if not (path := next(filter(Path.is_file, (root / BOARD_FILE for root in roots)), None)):
        return BoardFile()
    board, known = converted(document_of(path), BoardFile, str(path)), suite_names(roots)
    for at, name in enumerate(listed := board.suites or ()):
        if name in listed[:at]:
            raise BenchError(f"{path} names the suite {name!r} twice.")
        if name not in known:
            raise BenchError(f"{path} names no suite with {name!r}. There are: {', '.join(known)}.")
    return board


def board_suites() -> list[str]:
    """The suites that a command walks when it is given none."""
    return list(read_board_file().suites or suite_names())
