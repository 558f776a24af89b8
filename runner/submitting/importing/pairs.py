"""The result of matching: which output answers each question, and what is still in doubt."""

from __future__ import annotations

from dataclasses import dataclass, field

from ....core.errors import BenchError
from .rows import Output

SHOWN = 5


@dataclass
class Matching:
    by: str
    pairs: dict[str, Output] = field(default_factory=dict)
    """The output that answers each question, by the question's id."""
    doubts: list[tuple[str, str]] = field(default_factory=list)
    """What is in doubt, and the advice that would settle it."""
    repeats: int = 0
    """How many outputs have a question that the suite asks more than once."""
    agreeing: int = 0
    """How many outputs have the suite's reference."""
    changed: int = 0
    """How many outputs have another reference."""

    def doubt(self, what: str, advice: str) -> None:
        self.doubts.append((what, advice))

    def place(self, output: Output, id: str) -> None:
        if (first := self.pairs.setdefault(id, output)) is not output:
            advice = "Keep one answer to each question; --records can choose among a file's lists."
            self.doubt(f"{output.label} repeats {first.label}: both answer {id}", advice)

    def require_certain(self) -> None:
        if shown := self.doubts[:SHOWN]:
            lines = [f"Matching by {self.by} leaves {len(self.doubts):,} in doubt. The first:"]
            lines += [f"  {what}" for what, _ in shown]
            lines.append(" ".join(["Nothing was written.", *dict.fromkeys(a for _, a in shown)]))
            raise BenchError("\n".join(lines))
