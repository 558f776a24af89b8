"""Where a reader gets an entry's whole prediction file: from the site, or from its repository."""

from __future__ import annotations

import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass

from ..scoring.board import Board
from ..scoring.results import Entry
from ..validator.layout import PREDICTIONS, is_made, predictions_of

MOST_COPIED, LARGEST_COPIED = 100, 4 * 2**20
"""Without a repository to link to, the site holds the prediction files of a board with up to
this many entries, if each file has up to this many bytes."""


@dataclass(frozen=True)
class PredictionFiles:
    board: Board
    repository: str | None

    def is_copied(self, entry: Entry) -> bool:
        """Whether the site holds the file. It must for an entry that no repository holds."""
        if not (self.board.suite.show_references and entry.may_be_quoted):
            return False
        is_small = len(self.board.entries) <= MOST_COPIED
        is_small &= predictions_of(entry.path).stat().st_size <= LARGEST_COPIED
        return is_made(entry.path) or entry.path.is_file() or (self.repository is None and is_small)

    def place_of(self, entry: Entry) -> str:
        return f"data/{self.board.suite.name}/predictions/{entry.name}.jsonl"

    def link(self, entry: Entry, root: str = "") -> str | None:
        """`root` leads from the page to the top of the site."""
        if not self.board.suite.show_references:
            return None
        if entry.imported and not entry.may_be_quoted:
            return entry.imported["source"]
        if self.is_copied(entry):
            return root + self.place_of(entry)
        folder = f"submissions/{self.board.suite.name}/{entry.name}"
        return self.repository and f"{self.repository}/blob/HEAD/{folder}/{PREDICTIONS}"


def repository_address() -> str | None:
    """The workflow's repository, else this checkout's `origin`, without any password in it."""
    if name := os.environ.get("GITHUB_REPOSITORY"):
        return f"{os.environ.get('GITHUB_SERVER_URL', 'https://github.com')}/{name}"
    origin = ""
    with suppress(OSError):
        command = ["git", "remote", "get-url", "origin"]
        origin = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    found = re.fullmatch(
        r"(?:(?:https?|ssh)://(?:[^/]*@)?|[\w.-]+@)([\w.-]+)(?::\d+)?[:/]([\w./-]+?)(?:\.git)?/?\s*",
        origin,
    )
    return found and f"https://{found[1]}/{found[2]}"
