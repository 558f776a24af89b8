"""The one shape that every benchmark becomes: texts to read, and questions on them.

`Shown` and `Asked` are what a system may see. `Episode` and `Query` add what only scoring may.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from .text import Text

CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True, slots=True)
class Asked:
    id: str
    text: str
    facts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Shown:
    id: str
    row: int
    events: tuple[Text | Asked, ...]

    @property
    def texts(self) -> list[Text]:
        return [event for event in self.events if isinstance(event, Text)]

    @property
    def questions(self) -> list[Asked]:
        return [event for event in self.events if isinstance(event, Asked)]


@dataclass(frozen=True, slots=True)
class Query:
    """A question with what scoring needs to know of it. Systems never see one."""

    id: str
    text: str
    answers: tuple[str | int, ...]
    """The references; for a question with facts, the numbers of the true ones, from 1."""
    facts: tuple[str, ...] = ()
    delayed: bool | None = None
    """Whether a later text has been read since the one that holds the answer."""
    distance: int | None = None
    """Tokens from the evidence, or else from the start of its text, to the question."""
    sessions: int | None = None
    category: str | None = None
    slices: tuple[str, ...] = ()
    """Any other slices that its recipe puts it in."""

    def __hash__(self) -> int:
        return hash(self.id)

    @property
    def asked(self) -> Asked:
        return Asked(self.id, self.text, self.facts)


@dataclass(frozen=True)
class Episode:
    """Events in order: a string is a `Text` to read. Questions never enter the context."""

    id: str
    row: int
    events: tuple[str | Query, ...]

    @property
    def texts(self) -> list[str]:
        return [event for event in self.events if isinstance(event, str)]

    @property
    def queries(self) -> list[Query]:
        return [event for event in self.events if isinstance(event, Query)]


@dataclass(frozen=True)
class AnswerKey:
    """A task without its long texts: all that validating and scoring read."""

    task: str
    type: str
    fingerprint: str
    window_tokens: int
    episodes: tuple[tuple[Query, ...], ...]
    """The questions of each episode that has any, corrected."""
    checksum: str
    """Of those questions. Unlike the fingerprint, it covers distances and corrections too."""
    revision: str | None = None
    """The commit of the Hub dataset that was loaded."""
    dropped: tuple[str, ...] = ()
    """The ids that corrections take out of scoring."""

    @property
    def queries(self) -> list[Query]:
        return [query for episode in self.episodes for query in episode]


@dataclass
class Script:
    """Writes an episode event by event, giving each question its id and its place."""

    task_id: str
    row: int
    texts: list[Text] = field(default_factory=list)
    events: list[str | Query] = field(default_factory=list)
    offsets: list[int] = field(default_factory=lambda: [0])
    """The characters before each text, and then in all."""

    def read(self, text: str) -> None:
        self.offsets.append(self.offsets[-1] + len(text))
        self.texts.append(Text.of(text))
        self.events.append(self.texts[-1])

    def ask(
        self,
        text: str,
        answers: Sequence[str | int],
        *,
        source: int | None,
        evidence: Sequence[str] = (),
        facts: Sequence[str] = (),
        sessions: int | None = None,
        category: str | None = None,
        slices: Sequence[str] = (),
    ) -> None:
        """Ask about text number `source`, in which the first of `evidence` to occur is sought."""
        delayed = distance = None
        if source is not None:
            places = [self.texts[source].find(quote) for quote in evidence if quote]
            start = min((place for place in places if place >= 0), default=0)
            distance = (self.offsets[-1] - self.offsets[source] - start) // CHARACTERS_PER_TOKEN
            delayed = source < len(self.texts) - 1
        number = len(self.events) - len(self.texts)
        self.events.append(
            Query(
                id=f"{self.task_id}/{self.row}/{number}",
                text=text,
                answers=tuple(answers),
                facts=tuple(facts),
                delayed=delayed,
                distance=distance,
                sessions=sessions,
                category=category,
                slices=tuple(slices),
            )
        )

    def episode(self) -> Episode:
        return Episode(f"{self.task_id}/{self.row}", self.row, tuple(self.events))
