"""A prepared task's folder.

`episodes.jsonl` and `outline` hold what a system may see, and are all that a run opens. `key` holds
the references. The outline is written last and names the episodes' checksum, so a reader sees a
whole task or none.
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
from ..core.storage import replacing, store
from ..core.text import Text, Turn
from .task import Task

EPISODES, OUTLINE, KEY = "episodes.jsonl", "outline", "key"


@dataclass(frozen=True)
class Outline:
    fingerprint: str
    revision: str | None
    ids: tuple[tuple[str, ...], ...]
    """Of the questions of each episode that has any."""
    checksum: str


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
    task: Task,
    folder: Path,
    made: Iterable[Episode],
    revision: str | None,
    check: Callable[[str], None],
) -> AnswerKey:
    """`check` is given the fingerprint, and may raise to leave the folder as it was."""
    content, checksum = hashlib.sha256(), hashlib.sha256()
    questions: list[tuple[KeyedQuestion, ...]] = []
    with replacing(folder / EPISODES) as file:
        for episode in made:
            content.update(msgspec.json.encode([_content_of(event) for event in episode.events]))
            if episode.questions:
                questions.append(tuple(episode.questions))
                events = [_stored(event) for event in episode.events]
                line = msgspec.json.encode(_Line(episode.id, episode.row, events)) + b"\n"
                checksum.update(line)
                file.write(line)
        if not questions:
            raise BenchError(f"{task.id}: its data holds no question.")
        check(fingerprint := f"v1:{content.hexdigest()[:16]}")
    key = AnswerKey(
        task=task.name,
        type=task.type,
        fingerprint=fingerprint,
        window_tokens=task.window_tokens,
        episodes=tuple(questions),
        checksum=checksum_of(questions),
        revision=revision,
    )
    store(folder / KEY, key)
    ids = tuple(tuple(question.id for question in episode) for episode in questions)
    store(folder / OUTLINE, Outline(fingerprint, revision, ids, checksum.hexdigest()))
    return key


def read_bare(folder: Path) -> Iterator[BareEpisode]:
    with (folder / EPISODES).open("rb") as file:
        for line in map(msgspec.json.Decoder(_Line).decode, file):
            yield BareEpisode(line.id, line.row, tuple(map(_shown, line.events)))


def _content_of(event: str | KeyedQuestion) -> object:
    """What a fingerprint covers."""
    if isinstance(event, str):
        return str(event)
    return [event.text, event.facts, event.answers, *filter(None, [event.value_kind])]


def _stored(event: str | KeyedQuestion) -> _Text | _Question:
    if isinstance(event, KeyedQuestion):
        return _Question(event.asked)
    text = Text.of(event)
    return _Text(str(text), [(turn.speaker, turn.text) for turn in text.turns], text.time)


def _shown(event: _Text | _Question) -> Text | BareQuestion:
    if isinstance(event, _Question):
        return event.asked
    return Text(event.text, (Turn(*turn) for turn in event.turns), event.time)
