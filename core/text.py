"""What a system reads: a string that knows its turns and its time."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Turn:
    speaker: str
    text: str

    def __str__(self) -> str:
        return f"{self.speaker}: {self.text}"


class Text(str):
    """A document, a chat or a session. Slicing or joining it gives a plain `str`."""

    turns: tuple[Turn, ...]
    """A document has no turns."""
    time: str | None
    """When it was said or written, in the data's own words."""

    def __new__(cls, text: str = "", turns: Iterable[Turn] = (), time: str | None = None) -> Text:
        made = super().__new__(cls, text)
        made.turns, made.time = tuple(turns), time
        return made

    @classmethod
    def spoken(cls, turns: Iterable[Turn], heading: str = "", time: str | None = None) -> Text:
        """A conversation, written with one turn on each line."""
        turns = tuple(turns)
        return cls("\n".join([*filter(None, [heading]), *map(str, turns)]), turns, time)

    @classmethod
    def of(cls, text: str) -> Text:
        return text if isinstance(text, cls) else cls(text)


def dated(text: Text) -> str:
    """The text as a reader is shown it, with its time in front."""
    return f"[{text.time}] {text}" if text.time else str(text)
