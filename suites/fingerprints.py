"""A task's fingerprint: a hash of its texts, its questions and their references."""

from __future__ import annotations

import hashlib

import msgspec

from ..core.episodes import Episode, KeyedQuestion


class Fingerprint:
    """Add the episodes in order, and `str` gives the fingerprint."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def add(self, episode: Episode) -> None:
        self._hash.update(msgspec.json.encode([_content_of(event) for event in episode.events]))

    def __str__(self) -> str:
        return f"v1:{self._hash.hexdigest()[:16]}"


def _content_of(event: str | KeyedQuestion) -> object:
    if isinstance(event, str):
        return str(event)
    return [event.text, event.facts, event.answers, *filter(None, [event.value_kind])]
