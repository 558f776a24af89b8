"""The repository that a site is built from, so that its pages can lead back there."""

from __future__ import annotations

import os
import re
import subprocess
from contextlib import suppress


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


def with_fork_link(markdown: str, repository: str | None) -> str:
    """Link a doc's words "Fork the repository", since only a build knows which one that is."""
    words = "Fork the repository"
    return markdown.replace(words, f"[{words}]({repository}/fork)") if repository else markdown
