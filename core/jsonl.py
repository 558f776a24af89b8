"""The two readers of JSON Lines.

`read_lines` is strict. It reads the files of Longturn's own formats, and names the cause when a
file is something else. `json_documents` is lenient, and reads datasets and other harnesses'
outputs.
"""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, TextIO, TypeVar

import msgspec

from . import limits
from .errors import BenchError
from .escaping import quoted

ONE_A_LINE = "Write one JSON object on each line: `print(json.dumps(row), file=out)`."
MISTAKEN_FILES = (
    (rb"\x1f\x8b", "compressed", "The file is gzip-compressed. Unpack it."),
    (rb"PK\x03\x04|PAR1", "not-jsonl", f"This is a zip, Excel or Parquet file. {ONE_A_LINE}"),
    (rb"\xff\xfe|\xfe\xff|.\0.\0|\0.\0.", "not-utf8", "The file is UTF-16. Save it as UTF-8."),
    (
        rb"version https://git-lfs",
        "lfs-pointer",
        "This is a Git LFS pointer, not the file. Commit the file itself, without LFS.",
    ),
    (rb"\s*\[\s*[{\]]", "json-array", f"The file is one JSON array. {ONE_A_LINE}"),
    (rb'\s*\{[ \t]*[\r\n]\s*"', "pretty-json", f"The file is pretty-printed JSON. {ONE_A_LINE}"),
    (rb'\s*"?[\w =]*"?[,;\t][^{]*\Z', "csv", f"The file is CSV. {ONE_A_LINE}"),
)
SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


NOT_BLANK = re.compile(r"[^\s\ufeff]")
"""Files that were joined end to end may each have begun with a byte-order mark."""

T = TypeVar("T")


class Refused(ValueError):
    """A line or a file that cannot be read. It has a code, advice, and what was found."""

    def __init__(self, code: str, message: str, detail: str = "") -> None:
        super().__init__(f"{message} {detail}".strip())
        self.code, self.message, self.detail = code, message, detail
        self.may_be_cut = False
        """Whether this is a last line with no line end, as a command that was killed leaves it."""


def read_lines(
    path: Path, *, limited: bool = True
) -> Iterator[tuple[int, dict[str, Any] | Refused]]:
    """Yield each line's number with its object, or with the reason why it has none.

    Raises `Refused` for a file that is not JSON Lines or, if it is `limited`, is too large.
    """
    _check_file(path, limited)
    # Only CR and LF end a line here; str.splitlines would also cut at U+2028 and U+0085.
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        next_line = partial(file.readline, limits.LINE_BYTES + 2 if limited else -1)
        for number, line in enumerate(iter(next_line, ""), 1):
            if limited and number > limits.LINES:
                raise Refused("too-many-lines", f"The file has over {limits.LINES:,} lines.")
            if line.isspace():
                continue
            try:
                yield number, parse(line, limited=limited)
            except Refused as refusal:
                refusal.may_be_cut = line.lstrip().startswith("{") and not line.endswith("\n")
                yield number, refusal
                while line and not line.endswith("\n"):  # Pass over the rest of a long line.
                    line = next_line()


def read_objects(
    path: Path, kind: type[T], advice: str, *, may_be_cut: bool = False
) -> Iterator[tuple[str, T]]:
    """Yield each line as a `kind`, after the words that name its place in a message.

    The first fault raises `BenchError`. With `may_be_cut`, a cut last line is passed over.
    """
    where = str(path)
    try:
        for number, line in read_lines(path, limited=False):
            where = f"{path}, line {number}"
            if not isinstance(line, Refused):
                yield where, msgspec.convert(line, kind)
            elif not (may_be_cut and line.may_be_cut):
                raise line
    except (Refused, msgspec.ValidationError) as error:
        raise BenchError(f"{where}: {str(error).rstrip('.')}. {advice}") from None


def _check_file(path: Path, limited: bool) -> None:
    if limited and (size := path.stat().st_size) > limits.FILE_BYTES:
        raise Refused(
            "file-too-large",
            f"The file has {size:,} bytes; the limit is 64 MiB. Leave out prompts and contexts.",
        )
    with path.open("rb") as file:
        head = file.read(256).removeprefix(b"\xef\xbb\xbf")
    for pattern, code, message in MISTAKEN_FILES:
        if re.match(pattern, head):
            raise Refused(code, message)


def parse(line: str, *, limited: bool = True) -> dict[str, Any]:
    """One line as an object. It refuses what Python's `json` would let through or crash on."""
    if limited and len(line.rstrip("\n").encode(errors="surrogateescape")) > limits.LINE_BYTES:
        raise Refused("line-too-long", "The line is over the limit of 1 MiB. Shorten it.")
    value = _decoded(line.lstrip("\ufeff"))  # Each file that cat joins keeps its own mark.
    if not line.isascii() and not is_unicode(line):
        raise Refused("not-utf8", "The line is not UTF-8. Save the file as UTF-8.")
    if _is_too_deep(line, value):
        _refuse_nesting()
    if SURROGATE_ESCAPE.search(line) and not is_unicode(json.dumps(value, ensure_ascii=False)):
        raise Refused(
            "lone-surrogate", "A string holds a lone surrogate (\\ud800 to \\udfff). Remove it."
        )
    if not isinstance(value, dict):
        raise Refused("not-an-object", f"The line is not an object. {ONE_A_LINE}")
    return value


def line_of(line: Mapping[str, Any]) -> str:
    return json.dumps(line, ensure_ascii=False, allow_nan=False) + "\n"


def is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _decoded(line: str) -> object:
    try:
        return _DECODER.decode(line)
    except Refused:
        raise
    except RecursionError:
        _refuse_nesting()
    except json.JSONDecodeError as error:
        if line.startswith("{") and not line.endswith("\n") and not line.rstrip().endswith("}"):
            raise Refused(
                "cut-line", "The last line is cut short. Resume the run, or copy the file again."
            ) from None
        detail = f"{error.msg.removesuffix(' at')} at column {error.pos + 1}"
        raise Refused("invalid-json", f"The line is not JSON. {ONE_A_LINE}", detail) from None
    except ValueError:
        raise Refused("bad-number", "An integer has too many digits. Remove it.") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        [(twice, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Refused("duplicate-key", "A key stands twice in one object. Keep one:", quoted(twice))
    return value


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise Refused("bad-number", "JSON has only finite numbers. Write null for:", text[:20])
    return number


def _is_too_deep(line: str, value: object) -> bool:
    if line.count("[") + line.count("{") <= limits.NESTING:
        return False
    level = [value]
    for _ in range(limits.NESTING):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
    return any(isinstance(each, dict | list) for each in level)


def _refuse_nesting() -> NoReturn:
    raise Refused("too-deep", f"The line nests more than {limits.NESTING} deep. Flatten it.")


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=_finite, parse_constant=_finite)


def json_documents(file: TextIO, **hooks: Any) -> Iterator[Any]:
    """Yield each document. `hooks` are passed to `json.JSONDecoder`.

    JSON Lines is read a line at a time. Raises `ValueError` for text that is not JSON, and for an
    object that has a key twice.
    """
    decoder = json.JSONDecoder(object_pairs_hook=_object, **hooks)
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
