"""A preference stated at turn 271 of 300: PrefEval's explicit preferences (Zhao et al. 2025)."""

from __future__ import annotations

from collections.abc import Iterator

from ...core.rows import Row
from ...core.seeded import Seeded
from ..histories import history_row
from ..sources import CHECKSUMS, Sources

PER_TOPIC = 10
TURNS = 300
PREFERENCE_TURN = 271
REPLIES = ("Thank you for telling me.", "Understood.", "I will keep that in mind.")
TOPICS = sorted(name for name in CHECKSUMS if "/explicit_preference/" in name)

Chat = list[tuple[str, str]]


def filler_chats(sources: Sources) -> list[Chat]:
    """Read the filler chats. Each is a list of a user's turns, paired with the replies."""
    chats = [
        [message["content"] for message in chat["conversation"]]
        for chat in sources.json("prefeval/filtered_inter_turns.json")
    ]
    return [list(zip(chat[::2], chat[1::2], strict=False)) for chat in chats]


def rows(sources: Sources) -> Iterator[Row]:
    chats = filler_chats(sources)
    for topic in TOPICS:
        random = Seeded(topic)
        for entry in random.sample(sources.json(topic), PER_TOPIC):
            filler = [pair for chat in random.shuffled(chats) for pair in chat]
            yield history_row(
                filler[: TURNS - 1],
                PREFERENCE_TURN,
                preference=entry["preference"],
                reply=random.choice(REPLIES),
                question=entry["question"],
            )
