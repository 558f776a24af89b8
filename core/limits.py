"""How much a submission or a suite file may hold."""

from __future__ import annotations

FILE_BYTES = 64 * 2**20
LINE_BYTES = 2**20
METADATA_BYTES = 64 * 2**10
SUITE_BYTES = 2**20
NESTING = 32

# These bound the time that a file of junk can take.
LINES = 200_000
BAD_LINES = 10_000
