"""What a site holds back for a suite with `show_references = false`.

Messages are dropped here, since one may quote a reference or an answer. `pages.py` leaves out the
pages that show questions, `data.py` their files, and `files.py` the predictions.
"""

from __future__ import annotations

from dataclasses import replace

from ..scoring.board import Board
from ..scoring.results import Entry
from .gather import Site

WITHHELD = "The details are not shown, because this suite is private."


def publishable(site: Site) -> Site:
    private = {board.suite.name for board in site.boards if not board.suite.show_references}
    return Site(
        [_without_messages(b) if b.suite.name in private else b for b in site.boards],
        [replace(e, reason=WITHHELD) if e.suite in private else e for e in site.left_out],
    )


def _without_messages(board: Board) -> Board:
    def quiet(entry: Entry) -> Entry:
        return replace(entry, problems=[replace(p, message=WITHHELD) for p in entry.problems])

    return replace(board, entries=list(map(quiet, board.entries)))
