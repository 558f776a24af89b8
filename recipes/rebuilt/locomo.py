"""DiaLong's memory task on LoCoMo's conversations (Maharana et al. 2024).

The labels are derived by rule. Half of a session's observations stay true; the rest are made false
by giving them to the other speaker.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import msgspec

from ...core.conversations import SESSIONS, Conversation, Fact, swap_words
from ...core.rows import Row
from ...core.seeded import Seeded
from ..locomo.source import Observation, samples
from ..sources import Sources

MASCULINE = r"\b(?:he|him|his|himself)\b"
FEMININE = r"\b(?:she|her|hers|herself)\b"
PRONOUNS = {"he": "she", "him": "her", "his": "her", "himself": "herself"}
PRONOUNS |= {"she": "he", "hers": "his", "herself": "himself"}
# Before these words, or at the end of a clause, "her" is an object; elsewhere it is a possessive.
HER_AS_OBJECT = re.compile(
    r"(?![ '\w])| (?:a|an|the|to|of|in|on|at|for|with|by|from|and|as|about|that|through|during|up"
    r"|out|so|when|feel|stay|relax|get|keep|going|happy|joy|motivated)\b"
)
MUTUAL = re.compile(
    r"\b(?:both|together|each other|agree[sd]?|shares? an?|meet|met|plan(?:s|ned)? with)\b"
)


def rows(sources: Sources) -> Iterator[Row]:
    for sample in samples(sources):
        pair = _Pair.of(*sample.speakers, [each for seen in sample.observations for each in seen])
        sessions = [
            replace(session, facts=_facts(seen, pair, Seeded(f"{sample.id}/{number}")))
            for number, (session, seen) in enumerate(
                zip(sample.sessions, sample.observations, strict=True), 1
            )
        ]
        for first in range(0, len(sessions) - SESSIONS + 1, SESSIONS):
            run = Conversation(tuple(sessions[first : first + SESSIONS]))
            yield msgspec.to_builtins(run)


@dataclass(frozen=True)
class _Pair:
    """Two speakers, with all that is observed of each."""

    other: dict[str, str]
    known: dict[str, list[set[str]]]
    pronouns_differ: bool

    @classmethod
    def of(cls, first: str, second: str, observations: list[Observation]) -> _Pair:
        about = {
            name: [each.text for each in observations if each.speaker == name]
            for name in (first, second)
        }
        feminine = {
            len(re.findall(FEMININE, text)) > len(re.findall(MASCULINE, text))
            for text in map(" ".join, about.values())
        }
        known = {name: [_words(text) for text in texts] for name, texts in about.items()}
        return cls({first: second, second: first}, known, len(feminine) == 2)

    def falsified(self, observation: Observation) -> str | None:
        """Rewrite an observation to be about the other speaker. Return None if it may be true."""
        text, other = observation.text, self.other[observation.speaker]
        if observation.speaker not in text or MUTUAL.search(text):
            return None
        if re.search(rf"\b(?:and|with) {other}\b|\b{other} and\b", text):
            return None
        swapped = swap_words(text, self.other)
        claim = _words(text) - {name.lower() for name in self.other}
        if any(2 * len(claim & known) >= len(claim) for known in self.known[other]):
            return None
        if not self.pronouns_differ:
            return swapped
        return re.sub(f"{MASCULINE}|{FEMININE}", _other_pronoun, swapped, flags=re.IGNORECASE)


def _other_pronoun(match: re.Match[str]) -> str:
    her = "him" if HER_AS_OBJECT.match(match.string, match.end()) else "his"
    pronoun = PRONOUNS.get(match[0].lower(), her)
    return pronoun.capitalize() if match[0].istitle() else pronoun


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{4,}", text.lower()))


def _facts(observations: list[Observation], pair: _Pair, random: Seeded) -> tuple[Fact, ...]:
    facts: list[Fact] = []
    to_falsify = len(observations) // 2
    for observation in random.shuffled(observations):
        false = pair.falsified(observation) if to_falsify else None
        to_falsify -= false is not None
        facts.append(Fact(false or observation.text, false is None, observation.line))
    return tuple(facts)
