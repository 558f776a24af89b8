"""What is wrong with a file: where, under which code, and how to fix it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..core import limits
from ..core.errors import Finding, Severity
from ..core.jsonl import ONE_A_LINE, Refused, read_lines

SHOWN = 3
"""How many cases of a repeated problem are spelled out."""
KINDS_PER_CODE = 20


@dataclass(frozen=True)
class Problem:
    severity: Severity
    code: str
    file: str
    line: int | None
    message: str


@dataclass
class _Repeats:
    first: Problem
    count: int = 0
    details: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)

    def problem(self) -> Problem:
        message = self.first.message
        if self.details:
            message += f" {'; '.join(self.details)}{'; …' if self.count > SHOWN else '.'}"
        if self.count > 1 and self.lines:
            lines = ", ".join(map(str, self.lines)) + (", …" if self.count > SHOWN else "")
            message += f" ({self.count:,} times: lines {lines})"
        return replace(self.first, message=message)


class Findings:
    """Collects one file's findings. Findings with the same code and message become one problem."""

    def __init__(self, file: Path | str) -> None:
        self.file = str(file)
        self._groups: dict[str, dict[str, _Repeats]] = {}

    def error(self, code: str, message: str, line: int | None = None, detail: str = "") -> None:
        self._add("error", code, message, line, detail)

    def warn(self, code: str, message: str, line: int | None = None, detail: str = "") -> None:
        self._add("warning", code, message, line, detail)

    def add(self, found: Iterable[Finding], opening: str = "", line: int | None = None) -> None:
        """`opening` goes before each message, and `line` is for findings that have none."""
        for each in found:
            self._add(
                each.severity, each.code, opening + each.message, each.line or line, each.detail
            )

    @property
    def problems(self) -> list[Problem]:
        found = [group.problem() for kinds in self._groups.values() for group in kinds.values()]
        return sorted(found, key=lambda each: (each.severity, each.line is None, each.line or 0))

    @property
    def failed(self) -> bool:
        return any(problem.severity == "error" for problem in self.problems)

    def _add(
        self, severity: Severity, code: str, message: str, line: int | None, detail: str
    ) -> None:
        kinds = self._groups.setdefault(code, {})
        if message not in kinds and len(kinds) >= KINDS_PER_CODE:
            message, detail = "More of the same kind.", ""
        if message not in kinds:
            kinds[message] = _Repeats(Problem(severity, code, self.file, line, message))
        group = kinds[message]
        group.count += 1
        if group.count <= SHOWN:
            group.details += [detail] if detail and detail not in group.details else []
            group.lines += [line] if line else []


class Lines:
    """The objects of a JSON Lines file, with their line numbers. Its faults go to `findings`."""

    def __init__(self, path: Path, findings: Findings) -> None:
        self.path, self.findings = path, findings
        self.faulty = 0
        """How many lines have an error. Whoever checks the objects adds to this."""
        self.whole = True
        """False when the file could not be read to its end."""

    def __iter__(self) -> Iterator[tuple[int, dict[str, Any]]]:
        number = 0
        try:
            for number, line in read_lines(self.path):
                if self.faulty >= limits.BAD_LINES:
                    raise Refused("too-many-lines", "The file has too many bad lines to go on.")
                if isinstance(line, Refused):
                    self.findings.error(line.code, line.message, number, line.detail)
                    self.faulty += 1
                    self.whole &= line.code != "cut-line"
                else:
                    yield number, line
            if not number:
                raise Refused("empty-file", f"The file is empty. {ONE_A_LINE}")
        except Refused as refusal:
            self.findings.error(refusal.code, refusal.message)
            self.whole = False
