"""The site's output folder. It is replaced whole, and only if a build wrote all that it holds."""

from __future__ import annotations

import glob
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.errors import BenchError
from ..core.storage import sole_writer

MANIFEST = ".longturn-site.json"
NOT_CONTENT = (MANIFEST, ".DS_Store", "Thumbs.db")


def refuse_foreign_files(out: Path) -> None:
    try:
        written = set(json.loads((out / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        written = set()
    if foreign := next((name for name in _files(out) if name not in written), None):
        raise BenchError(
            f"{out} holds {foreign}, which no build wrote, and a build replaces its whole folder. "
            "Move the file, or give another --out."
        )
    if Path.cwd().is_relative_to(out.resolve()):
        raise BenchError(f"A build replaces {out}, so it cannot run in it. Give another --out.")


def write_manifest(out: Path) -> None:
    (out / MANIFEST).write_text(json.dumps(sorted(_files(out))))


@contextmanager
def replacing_folder(out: Path) -> Iterator[Path]:
    """Gives a scratch folder. If the block ends well, the folder `new` in it replaces `out`."""
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with sole_writer(out):
        for left in filter(_is_scratch, out.parent.glob(f".{glob.escape(out.name)}-????????")):
            shutil.rmtree(left)  # A build that was killed left it.
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=f".{out.name}-") as name:
            scratch = Path(name)
            yield scratch
            write_manifest(scratch / "new")
            refuse_foreign_files(out)
            if out.exists():
                out.rename(scratch / "old")
            (scratch / "new").rename(out)


def _is_scratch(path: Path) -> bool:
    return path.is_dir() and {each.name for each in path.iterdir()} <= {"docs", "new", "old"}


def _files(folder: Path) -> Iterator[str]:
    found = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return (path.relative_to(folder).as_posix() for path in found if path.name not in NOT_CONTENT)
