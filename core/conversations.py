"""DiaLong's native form: conversations of timed sessions, with true and false facts."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from .episodes import Text, Turn

SESSIONS = 8
"""The most sessions that an episode reads."""
PARTICLE = r"(?: (?:al|bin|da|de|del|della|den|der|di|dos|du|el|la|le|van|von))"
SPEAKER = rf"[^\W\d][\w.'-]{{0,30}}(?:{PARTICLE}{{0,2}} [A-ZÀ-Þ\d][\w.'-]{{0,30}}){{0,2}}"
ASIDE = r"\([^()]{1,60}\)|\[[^\[\]]{1,60}\]"
DAY = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
STAMP = rf"(?:{DAY}(?:,? |T))?\d\d?:\d\d(?::\d\d)?(?:\s?[AaPp]\.?[Mm]\b\.?)?"
"""A time of day, perhaps after its date."""
DIVIDER = r"\s*[-–—|,:]?\s*"
TURN = re.compile(
    rf"(?:\d+[.)]\s*)?(?:(?P<before>{ASIDE}|{STAMP}){DIVIDER}|\d+:\s*)?"
    rf"\**(?P<speaker>{SPEAKER})\**(?:(?:\s?|\s[-–—|]\s)(?P<after>{ASIDE}|(?<=\s){STAMP}))?"
    r"\s?\**(?!(?<=\d):\d\d\b)[:：]\**(?P<said>.*)"
)
"""A line that opens a turn. The colon inside a time does not end a speaker's name."""
LIST_MARK = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
CITATION = re.compile(r"\s*[(\[]lines?:?\s*(\d{1,9})[^)\]]*[)\]]\.?$", re.IGNORECASE)


@dataclass(frozen=True)
class Fact:
    text: str
    true: bool
    line: int | None = None
    """The number of the turn that confirms or refutes the fact, counted from 1."""


@dataclass(frozen=True)
class Session:
    turns: tuple[Turn, ...]
    facts: tuple[Fact, ...] = ()
    time: str | None = None

    def shown(self, number: int) -> Text:
        heading = f"Session {number} ({self.time})" if self.time else f"Session {number}"
        return Text.spoken(self.turns, heading, self.time)

    def renamed(self, names: Mapping[str, str]) -> Session:
        """A name of one letter is kept in what is said, where "A" may be an ordinary word."""
        spoken = {old: new for old, new in names.items() if len(old) > 1}
        return replace(
            self,
            turns=tuple(Turn(names[t.speaker], swap_words(t.text, spoken)) for t in self.turns),
            facts=tuple(replace(fact, text=swap_words(fact.text, names)) for fact in self.facts),
        )


@dataclass(frozen=True)
class Conversation:
    sessions: tuple[Session, ...]

    @property
    def speakers(self) -> list[str]:
        return list(dict.fromkeys(turn.speaker for s in self.sessions for turn in s.turns))


def swap_words(text: str, words: Mapping[str, str]) -> str:
    """Replace whole words, all at once, so that two can change places."""
    pattern = "|".join(map(re.escape, sorted(filter(None, words), key=len, reverse=True)))
    if not pattern:
        return text
    return re.sub(rf"(?<!\w)(?:{pattern})(?!\w)", lambda match: words[match[0]], text)


def parse_turns(text: str, opening: re.Pattern[str] = TURN) -> tuple[Turn, ...]:
    """Read turns written as `Speaker: words`. A line with no speaker continues the turn before.

    A time or an aside that stands beside the name is moved to the start of what is said.
    """
    turns: list[Turn] = []
    for line in filter(None, map(str.strip, text.splitlines())):
        if match := opening.fullmatch(line):
            parts = filter(None, (match["before"], match["after"], match["said"].strip()))
            turns.append(Turn(match["speaker"].strip(), " ".join(parts)))
        elif turns:
            turns[-1] = Turn(turns[-1].speaker, f"{turns[-1].text} {line}".strip())
    return tuple(turns)


def parse_fact(item: str, true: bool) -> Fact:
    """Read a fact, taking off its list mark and its citation, which could give its label away."""
    item = LIST_MARK.sub("", item)
    cited = CITATION.search(item)
    return Fact(CITATION.sub("", item), true, int(cited[1]) if cited else None)
