"""Reading `locomo10.json`."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import count, takewhile

from ...core.conversations import Session
from ...core.rows import Row
from ...core.text import Turn
from ..sources import Sources


@dataclass(frozen=True)
class Observation:
    """A sentence about a speaker, which LoCoMo draws from one session."""

    speaker: str
    text: str
    line: int | None


@dataclass(frozen=True)
class Sample:
    id: str
    speakers: tuple[str, str]
    sessions: list[Session]
    observations: list[list[Observation]]
    """The observations of each session."""
    questions: list[Row]


def samples(sources: Sources) -> list[Sample]:
    return [_sample(each) for each in sources.json("locomo/locomo10.json")]


def _sample(sample: Row) -> Sample:
    talk = sample["conversation"]
    names = list(takewhile(talk.__contains__, (f"session_{n}" for n in count(1))))
    return Sample(
        sample["sample_id"],
        (talk["speaker_a"], talk["speaker_b"]),
        [Session(tuple(map(_turn, talk[name])), time=talk[f"{name}_date_time"]) for name in names],
        [_observations(sample["observation"][f"{name}_observation"]) for name in names],
        sample["qa"],
    )


def _turn(turn: Row) -> Turn:
    photo = f" [shares {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    return Turn(turn["speaker"], " ".join(turn["text"].split()) + photo)


def _observations(by_speaker: Row) -> list[Observation]:
    return [
        Observation(speaker, text, int(cited[1]) if cited else None)
        for speaker, entries in by_speaker.items()
        for text, citation in entries
        for cited in [re.search(r"D\d+:(\d+)", str(citation))]
    ]
