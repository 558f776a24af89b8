"""Writing files so that they are whole or absent, locking them, and the cache folder."""

from __future__ import annotations

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from .errors import BenchError

ROOT = Path(__file__).parent.parent

T = TypeVar("T")
Version = tuple[int, ...]


class InUse(BenchError):
    """Another command is writing the same file or folder."""


def cache_folder() -> Path:
    """The folder named by `LONGTURN_CACHE`, or else the platform's cache folder."""
    if chosen := os.environ.get("LONGTURN_CACHE"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("longturn")


def digest(*values: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic")).hexdigest()[:16]


def version_of(path: Path) -> Version:
    """A few numbers that change whenever the file does."""
    status = path.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def file_digest(path: Path) -> str:
    return _file_digest(path, version_of(path))


@lru_cache(maxsize=2**13)
def _file_digest(path: Path, _: Version) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Add the file's name to an error that lacks it, as that of a write to a full disk does."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename is None:
            error.filename = str(path)
        raise


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is written whole. A link stays a link, and
    a file keeps its permissions."""
    path = path.resolve() if path.is_symlink() else path
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            with suppress(FileNotFoundError):
                draft.chmod(path.stat().st_mode & 0o777)
            yield file
        draft.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Raise `InUse` if another command is writing `path`, and keep others from starting to.

    The lock lies beside the path, so commands find it whatever their cache folders are.
    """
    from filelock import FileLock, Timeout

    place = path.resolve().with_name(f".{path.resolve().name}.lock")
    lock = FileLock(place)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InUse(f"Another command is writing {path}. Wait, or use another name.") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows removes it on release instead.
            place.unlink()
        lock.release()


def write_cached(path: Path, value: object) -> None:
    """Cache a value as JSON, under a checksum."""
    body = msgspec.json.encode(value)
    with replacing(path) as file:
        file.write(hashlib.sha256(body).hexdigest().encode() + b"\n" + body)


def read_cached(path: Path, kind: type[T]) -> T | None:
    """What `write_cached` wrote, or None where it is absent or damaged."""
    try:
        checksum, _, body = path.read_bytes().partition(b"\n")
        if checksum != hashlib.sha256(body).hexdigest().encode():
            return None
        return msgspec.json.decode(body, type=kind)
    except (OSError, msgspec.DecodeError):
        return None


@cache
def code_digest(*packages: str) -> str:
    """A hash of Longturn's own code, by which a cache notices that what filled it has changed."""
    files = (file for name in packages for file in sorted((ROOT / name).rglob("*")))
    return digest([file.read_bytes() for file in files if file.suffix in (".py", ".json", ".txt")])
