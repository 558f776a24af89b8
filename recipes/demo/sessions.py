"""Demo dialong: two friends trade news over eight sessions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgspec

from ...core.conversations import SESSIONS, Conversation, Fact, Session
from ...core.episodes import Turn
from ...core.options import Count
from ...core.seeded import Seeded
from ...core.tables import Row
from ..sources import Sources


@dataclass(frozen=True)
class News:
    wordings: tuple[str, ...]
    fact: str
    values: tuple[str, ...]


FRIENDS = ("Ines", "Jonas", "Kemal", "Leila", "Mateo", "Noor", "Oskar", "Priya")
NEWS = (
    News(
        ("I adopted a {} last week.", "There is a {} living with me now."),
        "adopted a {}",
        ("rabbit", "parrot", "tortoise", "greyhound", "ferret"),
    ),
    News(
        ("I am learning the {}.", "I had my first lesson on the {}."),
        "is learning the {}",
        ("cello", "trumpet", "banjo", "flute", "accordion"),
    ),
    News(
        ("I visited {} with my sister.", "I am just back from {}."),
        "visited {}",
        ("Porto", "Krakow", "Tunis", "Bergen", "Kyoto"),
    ),
    News(
        ("I baked {} for the neighbours.", "My oven has been full of {}."),
        "baked {}",
        ("scones", "pretzels", "bagels", "brownies", "croissants"),
    ),
    News(
        ("I planted {} by the fence.", "I finally put some {} in the ground."),
        "planted {}",
        ("tulips", "leeks", "raspberries", "sunflowers", "radishes"),
    ),
    News(
        ("I joined a {} club.", "My evenings go to {} these days."),
        "took up {}",
        ("rowing", "fencing", "badminton", "climbing", "archery"),
    ),
    News(
        ("I lost my {} on the bus.", "My {} has gone missing."),
        "lost a {}",
        ("wallet", "scarf", "passport", "notebook", "watch"),
    ),
    News(
        ("I painted the hallway {}.", "My hallway is {} as of Sunday."),
        "painted the hallway {}",
        ("green", "yellow", "purple", "orange", "grey"),
    ),
)
REACTIONS = (
    "Well, I did not expect that. Tell me more about it when we next meet.",
    "You never stop, do you? I can hardly keep up with all your news.",
    "Really? My cousin said almost the same thing to me the other day.",
    "Oh, that must have kept you busy. My week went by in a blur too.",
    "I see. It is good to catch up, we really should talk more often.",
)


def rows(_: Sources, *, episodes: Count = 8) -> Iterator[Row]:
    for episode in range(episodes):
        random = Seeded(f"demo/dialong/{episode}")
        friends = random.sample(FRIENDS, 2)
        told = random.shuffled(NEWS)
        # Later sessions avoid the first one's subjects, so that its facts keep their labels.
        first = _session(friends, told[:4], 0, random)
        later = [_session(friends, told[4:], day, random) for day in range(1, SESSIONS)]
        yield msgspec.to_builtins(Conversation((first, *later)))


def _session(friends: Sequence[str], subjects: list[News], week: int, random: Seeded) -> Session:
    turns: list[Turn] = []
    facts: list[Fact] = []
    for number, news in enumerate(random.shuffled(subjects)):
        speaker, listener = friends if number % 2 else friends[::-1]
        value, other = random.sample(news.values, 2)
        turns.append(Turn(speaker, random.choice(news.wordings).format(value)))
        wrong = random.choice(((speaker, other), (listener, value)))
        for (who, what), true in (((speaker, value), True), (wrong, False)):
            facts.append(Fact(f"{who} {news.fact.format(what)}.", true, len(turns)))
        reaction, answer = random.sample(REACTIONS, 2)
        turns += [Turn(listener, reaction), Turn(speaker, answer)]
    return Session(tuple(turns), tuple(facts), f"week {week + 1}")
