"""The `retention` suite: its questions are chosen at random, and spread over the distance bands.

For facts, LoCoMo's sessions are paired, and a coin picks the one of each pair that is shown. A
question holds equally many of LoCoMo's observations about each of the two. An observation is not
used if it is like one about another session, and so might be true there; if it holds one of its
session's three keywords; or if it holds a word that is in the episode, or absent from it, only
because of this coin.

For preferences, one of each of PrefEval's twenty topics is put at the start of a user's turn.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import count
from typing import TypeVar

from ..core.conversations import Session
from ..core.episodes import CHARACTERS_PER_TOKEN, Script, Text, Turn
from ..core.options import Count
from ..core.seeded import Seeded
from ..core.tables import Row
from ..core.text.words import content_stems
from .locomo import Sample, samples
from .multi_turn import chat_turns
from .rebuilt import TOPICS, Chat, filler_chats
from .sources import Sources

T = TypeVar("T")

EPISODES = 30
EDGES = (4000, 8000, 16_000, 32_000, 64_000)
"""The edges of the suite's distance bands. The last band ends at the start of the episode."""
QUESTIONS = (2, 2, 3, 4, 4, 5)
"""How many questions each band gets. The near bands are short, so if they had more questions, a
system would gain by keeping only them."""


KEYWORDS = 3
FEWEST_EACH_WAY = 2
TOKENS = 100_000


def band_of(characters: int) -> int:
    return bisect_left(EDGES, characters // CHARACTERS_PER_TOKEN)


def spread(bands: Mapping[T, int], random: Seeded) -> list[T] | None:
    """Choose each band's share of the places, and return them in a random order.

    `bands` gives the band of each place. Returns None if some band has no place.
    """
    members: Sequence[list[T]] = [
        [p for p in bands if bands[p] == n] for n in range(len(QUESTIONS))
    ]
    if not all(members):
        return None
    drawn = (random.sample(each, count) for each, count in zip(members, QUESTIONS, strict=True))
    return random.shuffled(place for places in drawn for place in places)


@dataclass(frozen=True)
class _Side:
    speakers: tuple[str, str]
    session: Session
    stems: Counter[str]
    observations: dict[str, set[str]]
    """The observations that may be asked, each with its stems."""


def facts_scripts(
    sources: Sources, *, episodes: Count = EPISODES, seed: str = ""
) -> Iterator[Script]:
    """Which of these statements were said?

    A probe mixes LoCoMo's observations of a session that is shown with those of one that is
    withheld. A coin picks which of the two is shown. Every other choice treats them alike, so
    nothing in a probe tells its true half from its false half.
    """
    conversations = [_sides(sample) for sample in samples(sources)]
    for row in range(episodes):
        tries = (
            _facts_script(row, conversations, Seeded(f"{seed}facts/{row}/{n}")) for n in count()
        )
        yield next(filter(None, tries))


def _sides(sample: Sample) -> list[_Side]:
    """A conversation's sessions, each with the observations that may be asked.

    An observation is left out if it is like one of another session, since it could be true there.
    It is also left out if it has one of its session's keywords, since a list of those would do.
    """
    names = set(content_stems(" ".join(sample.speakers)))
    observed = [
        {o.text: set(content_stems(o.text)) - names for o in s} for s in sample.observations
    ]
    said = [Counter(content_stems(" ".join(t.text for t in s.turns))) for s in sample.sessions]
    sessions_with = Counter(stem for stems in said for stem in stems)
    sides = []
    for session, stems, own in zip(sample.sessions, said, observed, strict=True):
        others = [each for other in observed if other is not own for each in other.values()]
        keywords = nlargest(KEYWORDS, stems, key=lambda s: stems[s] ** 2 / sessions_with[s])
        fair = {
            text: claim
            for text, claim in own.items()
            if all(2 * len(claim & other) < len(claim) for other in others)
            if claim.isdisjoint(keywords)
        }
        sides.append(_Side(sample.speakers, session, stems, fair))
    return sides


def _facts_script(row: int, conversations: list[list[_Side]], random: Seeded) -> Script | None:
    """Returns None if some band has no probe."""
    pairs = [
        random.shuffled(pair)
        for sides in random.shuffled(conversations)
        for pair in zip(sides[::2], sides[1::2], strict=False)
    ]
    script = Script(row)
    for number, (shown, _) in enumerate(pairs, 1):
        script.read(shown.session.shown(number))

    sessions_with = Counter(stem for shown, _ in pairs for stem in shown.stems)
    usable = [_without_giveaways(shown, withheld, sessions_with) for shown, withheld in pairs]
    bands = {
        at: band_of(sum(map(len, script.texts[at:])))
        for at, sides in enumerate(usable)
        if min(map(len, sides)) >= FEWEST_EACH_WAY
    }
    if (places := spread(bands, random)) is None:
        return None
    for at in places:
        each_way = min(map(len, usable[at]))
        true, false = (random.sample(side, each_way) for side in usable[at])
        facts, (first, second) = random.shuffled(true + false), pairs[at][0].speakers
        script.ask(
            f"Which of these did {first} and {second} say in their sessions?",
            [number for number, fact in enumerate(facts, 1) if fact in true],
            source=at,
            facts=facts,
        )
    return script


def _without_giveaways(
    shown: _Side, withheld: _Side, sessions_with: Counter[str]
) -> list[list[str]]:
    """Each side's observations, without those that have a telling word.

    A word is telling if only this coin put it in the episode, or kept it out. Without them, a list
    of the words that were read does not show which side is true.
    """
    telling = {
        stem
        for stem in shown.stems.keys() ^ withheld.stems.keys()
        if sessions_with[stem] == (stem in shown.stems)
    }
    return [
        [text for text, stems in side.observations.items() if stems.isdisjoint(telling)]
        for side in (shown, withheld)
    ]


def preferences_scripts(
    sources: Sources, *, episodes: Count = EPISODES, seed: str = ""
) -> Iterator[Script]:
    """Twenty of PrefEval's preferences (Zhao et al. 2025), stated in passing in its filler
    chats."""
    chats = filler_chats(sources)
    topics = [list(filter(_shares_no_word, sources.json(topic))) for topic in TOPICS]
    for row in range(episodes):
        seeds = (Seeded(f"{seed}preferences/{row}/{n}") for n in count())
        yield next(
            filter(None, (_preferences_script(row, chats, topics, random) for random in seeds))
        )


def _shares_no_word(entry: Row) -> bool:
    """A pattern can find all twenty preferences, so shared words must not show which is wanted."""
    return set(content_stems(entry["question"])).isdisjoint(content_stems(entry["preference"]))


def _preferences_script(
    row: int, chats: list[Chat], topics: list[list[Row]], random: Seeded
) -> Script | None:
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
