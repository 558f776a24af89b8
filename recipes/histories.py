"""Making rows as multi-turn123 does for PrefEval: a long chat that holds one preference."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..core.rows import Row
from ..core.text import Text, Turn


def chat_turns(exchanges: Iterable[tuple[str, str]]) -> list[Turn]:
    return [turn for said in exchanges for turn in map(Turn, ("User", "Assistant"), said)]


def history_row(
    filler: Sequence[tuple[str, str]], turn: int, *, preference: str, reply: str, question: str
) -> Row:
    """Make a chat in which the user states the preference at `turn`, counted from 1."""
    pairs = [*filler[: turn - 1], (preference, reply), *filler[turn - 1 :]]
    return {
        "context": Text.spoken(chat_turns(pairs)),
        "queries": [question],
        "answers": [preference],
        "num_history_turns": len(pairs),
        "pref_insert_turn": turn,
    }
