"""Reading JSON Lines strictly, and naming the cause when a file is something else."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from . import limits
from .problems import Findings, quoted
from .quick_parser import parse_quickly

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


class Refused(ValueError):
    """Raised for a line that cannot be read. It has a code, advice, and what was found."""

    def __init__(self, code: str, message: str, detail: str = "") -> None:
        super().__init__(f"{message} {detail}".strip())
        self.code, self.message, self.detail = code, message, detail


class Lines:
    """The objects of a file, with their line numbers. What is wrong goes to `findings`."""

    def __init__(self, path: Path, findings: Findings) -> None:
        self.path, self.findings = path, findings
        self.unreadable = 0
        self.whole = True
        """False when the file could not be read to its end."""

    def __iter__(self) -> Iterator[tuple[int, dict[str, Any]]]:
        try:
            _check_file(self.path)
        except Refused as refusal:
            self._stop(refusal.code, refusal.message)
            return
        objects = 0
        # Only CR and LF end a line here; str.splitlines would also cut at U+2028 and U+0085.
        with self.path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            next_line = partial(file.readline, limits.LINE_BYTES + 2)
            for number, line in enumerate(iter(next_line, ""), 1):
                if number > limits.LINES or self.unreadable >= limits.BAD_LINES:
                    self._stop("too-many-lines", "Too many lines, or bad lines, to go on.", number)
                    return
                if line.isspace():
                    continue
                try:
                    value = parse(line)
                except Refused as refusal:
                    self.findings.error(refusal.code, refusal.message, number, refusal.detail)
                    self.unreadable += 1
                    self.whole &= refusal.code != "cut-line"
                    while len(line) > limits.LINE_BYTES and not line.endswith("\n"):
                        line = next_line()
                else:
                    objects += 1
                    yield number, value
        if not objects and not self.unreadable:
            self._stop("empty-file", f"The file is empty. {ONE_A_LINE}")

    def _stop(self, code: str, message: str, line: int | None = None) -> None:
        self.findings.error(code, message, line)
        self.whole = False


def _check_file(path: Path) -> None:
    if (size := path.stat().st_size) > limits.FILE_BYTES:
        raise Refused(
            "file-too-large",
            f"The file has {size:,} bytes; the limit is 64 MiB. Leave out prompts and contexts.",
        )
    with path.open("rb") as file:
        head = file.read(256).removeprefix(b"\xef\xbb\xbf")
    for pattern, code, message in MISTAKEN_FILES:
        if re.match(pattern, head):
            raise Refused(code, message)


def parse(line: str) -> dict[str, Any]:
    """One line as an object. It refuses what Python's `json` would let through or crash on."""
    return parse_quickly(line) or parse_with_every_check(line)


def parse_with_every_check(line: str) -> dict[str, Any]:
    if _is_too_long(line):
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
        seen: set[str] = set()
        twice = next(key for key, _ in pairs if key in seen or seen.add(key))
        raise Refused("duplicate-key", "A key stands twice in one object. Keep one:", quoted(twice))
    return value


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise Refused("bad-number", "JSON has only finite numbers. Write null for:", text[:20])
    return number


def _is_too_long(line: str) -> bool:
    return len(line.encode(errors="surrogateescape")) - line.endswith("\n") > limits.LINE_BYTES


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
