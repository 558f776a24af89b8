"""Downloading a file, whole or not at all."""

from __future__ import annotations

import hashlib
from pathlib import Path

import httpx

from .errors import BenchError, cause_of
from .retries import with_retries
from .storage import replacing

MOST_BYTES = 2**30
PATIENCE_S = 60


def download(url: str, target: Path, advice: str, sha256: str | None = None) -> Path:
    """A busy server is waited for. `advice` ends the message of an error."""
    with replacing(target) as file, httpx.Client(follow_redirects=True) as client:
        checksum = hashlib.sha256()

        def attempt() -> httpx.Response:
            nonlocal checksum
            checksum = hashlib.sha256()
            file.truncate(file.seek(0))
            with client.stream("GET", url, timeout=PATIENCE_S) as response:
                for chunk in response.iter_bytes():
                    checksum.update(chunk)
                    if file.write(chunk) and file.tell() > MOST_BYTES:
                        raise BenchError(f"{url} holds over 1 GiB, which is the limit.")
            return response

        try:
            response = with_retries(attempt)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise BenchError(f"Cannot download {url}: {cause_of(error)}. {advice}") from None
        if response.is_error:
            status = f"HTTP {response.status_code} {response.reason_phrase}"
            raise BenchError(f"Cannot download {url}: {status}. {advice}")
        if sha256 not in (None, checksum.hexdigest()):
            raise BenchError(f"{url} no longer has the SHA-256 {sha256}. {advice}")
    return target
