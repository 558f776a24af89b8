"""Cutting a text into passages that can be retrieved."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Iterator

from ...core.episodes import CHARACTERS_PER_TOKEN, Text, Turn

PASSAGE = 400
"""The most characters that a passage has."""
HEADING = re.compile(r"[A-Z][\w .'-]{0,30}: ")
"""Matches the start of a line such as "Abstract: …"."""
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")


def sentences(text: str) -> list[str]:
    return [sentence for sentence in map(str.strip, SENTENCE_END.split(text)) if sentence]


def passages_of(text: str, size: int = PASSAGE, *, by_turn: bool = True) -> list[Text]:
    """Cut a text into passages of whole sentences, each of up to `size` characters.

    With `by_turn`, a turn or a heading starts a new passage. A passage that begins with a turn
    has that turn in its `turns`.
    """
    text = Text.of(text)
    openings = {str(turn).partition("\n")[0]: [turn] for turn in text.turns}
    found: list[tuple[str, list[Turn]]] = []
    for line in text.split("\n"):
        for number, piece in enumerate(_pieces(line, size)):
            turns = [] if number else openings.get(line, [])
            opens = by_turn and not number and (turns or HEADING.match(piece))
            if found and not opens and len(found[-1][0]) + len(piece) < size:
                found[-1] = found[-1][0] + (" " if number else "\n") + piece, found[-1][1]
            else:
                found.append((piece, turns))
    return [Text(passage, turns, text.time) for passage, turns in found]


def _pieces(line: str, size: int) -> Iterator[str]:
    for each in [line.strip()] if len(line) <= size else sentences(line):
        yield from textwrap.wrap(each, size) if len(each) > size else filter(None, [each])


def bytes_of(texts: Iterable[str]) -> int:
    return sum(len(text.encode()) for text in texts)


def latest(texts: list[str], tokens: int | None) -> list[str]:
    """The texts, without whatever lies before their last `tokens` tokens."""
    if tokens is None:
        return texts
    kept: list[str] = []
    room = tokens * CHARACTERS_PER_TOKEN
    for text in reversed(texts):
        if room > 0:
            whole = Text.of(text)
            kept.insert(0, Text(text[-room:], whole.turns, whole.time))
        room -= len(text)
    return kept
