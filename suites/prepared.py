"""A prepared task's folder.

`episodes.jsonl` and `outline` hold what a system may see, and are all that a run opens. `key` holds
the references, and `evidence` where they come from. The outline is written last and names the
episodes' checksum, so a reader sees a whole task or none.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ..core.episodes import (
    AnswerKey,
    BareEpisode,
    BareQuestion,
    Episode,
    KeyedQuestion,
    checksum_of,
)
from ..core.errors import BenchError
from ..core.evidence import Evidence
from ..core.storage import replacing, store
from ..core.text import Text, Turn
from .fingerprints import Fingerprint
from .task import Task

EPISODES, OUTLINE, KEY, EVIDENCE = "episodes.jsonl", "outline", "key", "evidence"


@dataclass(frozen=True)
class MadeEpisodes:
    """A task's episodes before they are stored. `AnswerKey` describes the other fields."""

    episodes: Iterable[Episode]
    revision: str | None = None
    former_fingerprint: str | None = None


@dataclass(frozen=True)
class Outline:
    fingerprint: str
    revision: str | None
    ids: tuple[tuple[str, ...], ...]
    """The ids of the questions of each episode that has any."""
    checksum: str
    """A hash of `episodes.jsonl`."""
    former_fingerprint: str | None = None


class _Text(msgspec.Struct, tag="text", omit_defaults=True):
    text: str
    turns: list[tuple[str, str]] = []
    time: str | None = None


class _Question(msgspec.Struct, tag="question"):
    asked: BareQuestion


class _Line(msgspec.Struct):
    id: str
    row: int
    events: list[_Text | _Question]


def write_task(
    task: Task, folder: Path, made: MadeEpisodes, check: Callable[[Outline], None]
) -> AnswerKey:
    """Store a task. `check` is given its outline, and may raise to leave the folder as it was."""
    content, checksum = Fingerprint(), hashlib.sha256()
    questions: list[tuple[KeyedQuestion, ...]] = []
    evidence: dict[str, Evidence] = {}
    with replacing(folder / EPISODES) as file:
        for episode in made.episodes:
            content.add(episode)
            if episode.questions:
                questions.append(tuple(episode.questions))
                evidence |= episode.evidence
                events = [_stored(event) for event in episode.events]
                line = msgspec.json.encode(_Line(episode.id, episode.row, events)) + b"\n"
                checksum.update(line)
                file.write(line)
        if not questions:
            raise BenchError(f"{task.id}: its data holds no question.")
        fingerprint = str(content)
        former = None if made.former_fingerprint == fingerprint else made.former_fingerprint
        ids = tuple(tuple(question.id for question in episode) for episode in questions)
        outline = Outline(fingerprint, made.revision, ids, checksum.hexdigest(), former)
        check(outline)
    key = AnswerKey(
        task=task.name,
        type=task.type,
        fingerprint=fingerprint,
        window_tokens=task.window_tokens,
        episodes=tuple(questions),
        checksum=checksum_of(questions),
        revision=made.revision,
        former_fingerprint=former,
    )
    store(folder / EVIDENCE, evidence)
    store(folder / KEY, key)
    store(folder / OUTLINE, outline)
    return key


def read_bare(folder: Path) -> Iterator[BareEpisode]:
    with (folder / EPISODES).open("rb") as file:
        for line in map(msgspec.json.Decoder(_Line).decode, file):
            yield BareEpisode(line.id, line.row, tuple(map(_shown, line.events)))


def _stored(event: str | KeyedQuestion) -> _Text | _Question:
    if isinstance(event, KeyedQuestion):
        return _Question(event.asked)
    text = Text.of(event)
    return _Text(str(text), [(turn.speaker, turn.text) for turn in text.turns], text.time)


def _shown(event: _Text | _Question) -> Text | BareQuestion:
    if isinstance(event, _Question):
        return event.asked
    return Text(event.text, (Turn(*turn) for turn in event.turns), event.time)
