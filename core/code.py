"""A hash of Longturn's own code, by which a cache notices that what filled it has changed."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from .storage import digest

ROOT = Path(__file__).parent.parent
KINDS = (".py", ".json", ".txt")


@cache
def code_digest(*packages: str) -> str:
    files = (file for name in packages for file in sorted((ROOT / name).rglob("*")))
    return digest([file.read_bytes() for file in files if file.suffix in KINDS])
