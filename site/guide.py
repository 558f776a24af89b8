"""The docs as one board's site shows them."""

from __future__ import annotations

import re

from ..suites.board_file import BoardFile
from .files import repository_address

OF_OUR_BOARD = ("suites.md", "errands.md", "benchmarks.md", "architecture.md", "board.png")
SUBMITTING = "submitting.md"
FORK = "Fork the repository"
OUTPUT = re.compile(r"^```text\n.*?^```\n\n", re.MULTILINE | re.DOTALL)


def left_out_docs(board: BoardFile) -> tuple[str, ...]:
    return () if board.has_shipped_suites else OF_OUR_BOARD


def without_links_to(names: tuple[str, ...], markdown: str) -> str:
    """A link to a page that is left out becomes its words."""
    for name in names:
        markdown = re.sub(rf"\[([^][]*)\]\({name}[^()]*\)", r"\1", markdown)
    return markdown


def for_this_board(page: str, markdown: str, board: BoardFile) -> str:
    """Make the page on submitting lead to a pull request that this board accepts.

    Its commands use `demo`. Where the board does not show that suite, they get the board's first,
    and lose the output that `demo` gives.
    """
    if page != SUBMITTING:
        return markdown
    if board.suites and "demo" not in board.suites:
        markdown = re.sub(r"\bdemo\b", board.suites[0], OUTPUT.sub("", markdown))
    repository = repository_address()
    return markdown.replace(FORK, f"[{FORK}]({repository}/fork)") if repository else markdown
