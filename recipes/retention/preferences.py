"""Twenty of PrefEval's preferences (Zhao et al. 2025), stated in passing in its filler chats."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from ...core.episodes import CHARACTERS_PER_TOKEN, Script
from ...core.rows import Row
from ...core.seeded import Seeded
from ...core.text import Text, Turn
from ...core.words import content_stems
from ..histories import chat_turns
from ..options import Count
from ..rebuilt.prefeval import TOPICS, Chat, filler_chats
from ..sources import Sources
from .bands import EPISODES, QUESTIONS, band_of, spread

TOKENS = 100_000


def scripts(sources: Sources, *, episodes: Count = EPISODES, seed: str = "") -> Iterator[Script]:
    chats = filler_chats(sources)
    topics = [list(filter(_shares_no_word, sources.json(topic))) for topic in TOPICS]
    for row in range(episodes):
        seeds = (Seeded(f"{seed}preferences/{row}/{n}") for n in count())
        yield next(filter(None, (_script(row, chats, topics, random) for random in seeds)))


def _shares_no_word(entry: Row) -> bool:
    """A pattern can find all twenty preferences, so shared words must not show which is wanted."""
    return set(content_stems(entry["question"])).isdisjoint(content_stems(entry["preference"]))


def _script(row: int, chats: list[Chat], topics: list[list[Row]], random: Seeded) -> Script | None:
    """Returns None if the episode must be drawn again."""
    shown: list[list[Turn]] = []
    for chat in random.shuffled(chats):
        if sum(len(Text.spoken(turns)) for turns in shown) < TOKENS * CHARACTERS_PER_TOKEN:
            shown.append(chat_turns(chat))

    bands, behind = {}, 0
    for chat, turns in reversed(list(enumerate(shown))):
        for turn in reversed(range(len(turns))):
            behind += len(str(turns[turn])) + 1
            if turns[turn].speaker == "User":
                bands[chat, turn] = band_of(behind)
    places = spread(bands, random)
    if places is None or len(places) < len(topics):
        return None

    entries = random.shuffled([random.choice(topic) for topic in topics])
    if any(
        len({entry[key] for entry in entries}) < len(entries) for key in ("question", "preference")
    ):
        return None  # Some entries stand under two topics.

    # A preference opens a turn of the filler. A turn or a reply of its own would mark its place.
    for (chat, turn), entry in zip(places, entries, strict=True):
        shown[chat][turn] = Turn("User", f"{entry['preference']} {shown[chat][turn].text}")
    script = Script(row)
    for turns in shown:
        script.read(Text.spoken(turns))
    for (chat, _), entry in zip(places, entries, strict=True):
        script.ask(
            entry["question"], [entry["preference"]], source=chat, evidence=[entry["preference"]]
        )
    asked_in = {
        band_of((question.distance or 0) * CHARACTERS_PER_TOKEN) for question in script.questions
    }
    return script if len(asked_in) == len(QUESTIONS) else None
