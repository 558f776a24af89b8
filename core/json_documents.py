"""Reading a file that holds one JSON document, or many, whatever the file is called."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, TextIO

NOT_BLANK = re.compile(r"[^\s\ufeff]")
"""Files that were joined end to end may each have begun with a byte-order mark."""


def json_documents(file: TextIO, **hooks: Any) -> Iterator[Any]:
    """Yield each document. `hooks` are passed to `json.JSONDecoder`.

    JSON Lines is read a line at a time. Raises `ValueError` for text that is not JSON, and for an
    object that has a key twice.
    """
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, **hooks)
    for lines_before, line in enumerate(file):
        try:
            documents = list(_documents_in(line, decoder))
        except json.JSONDecodeError:
            break
        except ValueError as error:
            raise ValueError(f"{error}, on line {lines_before + 1}") from None
        yield from documents
    else:
        return
    # The document goes on past this line. The blank lines keep an error's line number right.
    yield from _documents_in("\n" * lines_before + line + file.read(), decoder)


def _documents_in(text: str, decoder: json.JSONDecoder) -> Iterator[Any]:
    end = 0
    while start := NOT_BLANK.search(text, end):
        document, end = decoder.raw_decode(text, start.start())
        yield document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key {key[:60]!r} twice")
    return found
