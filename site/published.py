"""Holding a build back where it lacks rows that the published site has, and should still have."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

import httpx

from ..core.errors import BenchError, cause_of
from ..core.retries import with_retries
from ..scoring.board import Board
from .gather import Site


def refuse_a_worse_site(site: Site, published: str) -> None:
    """`published` is the address or the folder of the last good site. It may not exist yet."""
    boards = {board.suite.name: board for board in site.boards}
    names = dict.fromkeys([*boards, *(each.suite for each in site.left_out)])
    if lost := [row for name in names for row in _lost(name, boards.get(name), site, published)]:
        causes = [f"{each}: {each.reason}" for each in site.left_out]
        raise BenchError(
            "\n".join(
                [
                    f"This build lacks what the published site has: {', '.join(lost)}.",
                    *(causes or ["`bench baselines` did not make them, and its log says why."]),
                    "So nothing was built. If a source is gone for good, take its run out of the "
                    "suite file, or its suite out of submissions/board.toml.",
                ]
            )
        )


def _lost(name: str, board: Board | None, site: Site, published: str) -> Iterator[str]:
    """A row that was removed on purpose is neither left out, nor one that the board makes."""
    left_out = {each.name for each in site.left_out if each.suite == name}
    has = {entry.name: entry for entry in board.entries} if board else {}
    tasks, made = (set(board.suite.tasks), board.suite.made_rows) if board else (set(), [])
    lacking = {row: tasks - (has[row].tasks.keys() if row in has else set()) for row in made}
    lacking = {row: each for row, each in lacking.items() if each and not _is_stale(row, board)}
    if left_out or lacking:
        for row, had in _published_rows(name, published).items():
            if None in left_out or row in left_out or had & lacking.get(row, set()):
                yield f"{name}/{row}"


def _is_stale(row: str, board: Board | None) -> bool:
    """Such a row answers data that a maintainer has changed."""
    return bool(board) and any(entry.name == row and entry.stale for entry in board.entries)


def _published_rows(suite: str, published: str) -> dict[str, set[str]]:
    """The tasks of each row, from the board's download."""
    place = f"{published.rstrip('/')}/data/{suite}.json"
    try:
        if "://" in published:
            response = with_retries(lambda: httpx.get(place, follow_redirects=True, timeout=60))
            content = response.status_code != 404 and response.raise_for_status().content
        else:
            content = Path(place).exists() and Path(place).read_bytes()
        entries = json.loads(content)["boards"][0]["entries"] if content else []
        return {entry["name"]: set(entry["tasks"]) for entry in entries}
    except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
        raise BenchError(
            f"This build lacks rows of {suite}, and {place} cannot be read to see whether the "
            f"published site has them: {cause_of(error)}"
        ) from None
