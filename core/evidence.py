"""Where a question's answer comes from. Like the references, it is never shown to a system."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .text import Text

Span = tuple[int, int, int]
"""The number of a text in its episode, and where a part of that text starts and ends."""


@dataclass(frozen=True, slots=True)
class Evidence:
    spans: tuple[Span, ...]
    """Where the data cites nothing, this is empty, and all that was read is the evidence."""
    names: tuple[str, ...] = ()
    """The names that lead from the answer back to the question, such as an address and then the
    place that has it. A value says nothing without them."""

    def quoted_from(self, read: Sequence[Text]) -> list[Text]:
        parts = [Text(read[at][start:end], time=read[at].time) for at, start, end in self.spans]
        return parts or list(read)


def spans_of(quotes: Sequence[str], number: int, text: str) -> list[Span]:
    """Where the quotes stand in a text. If it lacks one, or there are none, it counts whole."""
    starts = {quote: text.find(quote) for quote in quotes if quote}
    if not starts or -1 in starts.values():
        return [(number, 0, len(text))]
    return [(number, start, start + len(quote)) for quote, start in starts.items()]
