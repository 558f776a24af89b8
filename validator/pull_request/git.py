"""Reading a repository's commits as data. Nothing of a pull request is checked out."""

from __future__ import annotations

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import BenchError


@dataclass(frozen=True)
class Blob:
    mode: str
    id: str
    size: int

    @property
    def is_file(self) -> bool:
        """A link or a submodule is not a file."""
        return self.mode in ("100644", "100755")


Tree = dict[str, Blob]


def commit(revision: str) -> str:
    try:
        return (
            _git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
            .decode()
            .strip()
        )
    except BenchError as error:
        raise BenchError(
            f"No commit {revision!r} here ({error}). Run this in a clone that has it."
        ) from None


def merge_base(first: str, second: str) -> str:
    try:
        return _git("merge-base", first, second).decode().strip()
    except BenchError:
        raise BenchError(
            "The commits share no history. Fetch all of it (fetch-depth: 0)."
        ) from None


def uncommitted(folder: str) -> list[str]:
    listed = _git("status", "--porcelain", "--no-renames", "-z", "--", f":/{folder}")
    return [os.fsdecode(record[3:]) for record in listed.split(b"\0")[:-1]]


def tree(commit: str) -> Tree:
    """List every path of a commit."""
    blobs: Tree = {}
    for record in _git("ls-tree", "-r", "-l", "-z", "--full-tree", commit).split(b"\0")[:-1]:
        about, _, path = record.partition(b"\t")
        mode, _, id, size = about.decode().split()
        blobs[os.fsdecode(path)] = Blob(mode, id, int(size) if size.isdigit() else 0)
    return blobs


def write_files(blobs: Tree, folder: Path) -> None:
    """Write the regular files as they are stored: no filter or attribute of a commit applies."""
    command = ["git", "cat-file", "--batch"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as git:
        assert git.stdin
        assert git.stdout
        for name, blob in blobs.items():
            if blob.is_file:
                git.stdin.write(f"{blob.id}\n".encode())
                git.stdin.flush()
                git.stdout.readline()
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(git.stdout.read(blob.size + 1)[:-1])


def _git(*arguments: str) -> bytes:
    done = subprocess.run(["git", *arguments], capture_output=True, check=False)
    if done.returncode:
        raise BenchError(done.stderr.decode(errors="replace").strip())
    return done.stdout
