"""The task `facts`: which of these statements were said?

A probe mixes LoCoMo's observations of a session that is shown with those of one that is withheld.
A coin picks which of the two is shown. Every other choice treats them alike, so nothing in a probe
tells its true half from its false half.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nlargest
from itertools import count

from ...core.conversations import Session
from ...core.episodes import Script
from ...core.seeded import Seeded
from ...core.words import content_stems
from ..locomo.source import Sample, samples
from ..options import Count
from ..sources import Sources
from .bands import EPISODES, band_of, spread

KEYWORDS = 3
FEWEST_EACH_WAY = 2


@dataclass(frozen=True)
class _Side:
    speakers: tuple[str, str]
    session: Session
    stems: Counter[str]
    observations: dict[str, set[str]]
    """The observations that may be asked, each with its stems."""


def scripts(sources: Sources, *, episodes: Count = EPISODES, seed: str = "") -> Iterator[Script]:
    conversations = [_sides(sample) for sample in samples(sources)]
    for row in range(episodes):
        tries = (_script(row, conversations, Seeded(f"{seed}facts/{row}/{n}")) for n in count())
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


def _script(row: int, conversations: list[list[_Side]], random: Seeded) -> Script | None:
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
