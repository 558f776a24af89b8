"""LoCoMo (Maharana et al. 2024): its conversations, and the task of its own questions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, takewhile

from ..core.conversations import Session
from ..core.episodes import Script, Turn
from ..core.tables import Row
from ..tasks.metrics.locomo_f1 import scored_reference
from .sources import Sources

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
"""Category 5 holds the questions that have no answer. It is left out, as in published runs."""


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


def is_left_out(row: Row) -> bool:
    """Whether a row of another harness's run answers a question of category 5."""
    cells = {str(name).strip().lower(): str(cell).strip().lower() for name, cell in row.items()}
    return cells.get("category") in ("5", "5.0", "adversarial")


def scripts(sources: Sources) -> Iterator[Script]:
    disputed = {
        error["question_id"]
        for error in sources.json("locomo/errors.json")
        if error["error_type"] != "WRONG_CITATION"
    }
    for row, sample in enumerate(samples(sources)):
        script = Script(row)
        for number, session in enumerate(sample.sessions, 1):
            script.read(session.shown(number))
        for number, question in enumerate(sample.questions):
            if category := CATEGORIES.get(question["category"]):
                cited = _cited_turns(question, sample)
                source = min(cited, default=None)
                script.ask(
                    question["question"],
                    [scored_reference(str(question["answer"]), category)],
                    source=source,
                    evidence=[] if source is None else cited[source][:1],
                    cited=cited,
                    category=category,
                    slices=["disputed" if f"locomo_{row}_qa{number}" in disputed else "undisputed"],
                )
            else:
                script.left_out.append(question["question"])
        yield script


def _cited_turns(question: Row, sample: Sample) -> dict[int, list[str]]:
    """The turns that a question cites, in order, under the number of their session, from 0.

    "D3:7" is turn 7 of session 3. Nine questions run several citations together, mistype one or
    cite a turn that does not exist, and four cite nothing.
    """
    cited = re.findall(r"D:?(\d+):(\d+)", " ".join(question["evidence"]))
    turns: dict[int, list[str]] = {}
    for session, turn in sorted((int(s) - 1, int(t) - 1) for s, t in cited):
        if session < len(sample.sessions) and turn < len(sample.sessions[session].turns):
            turns.setdefault(session, []).append(str(sample.sessions[session].turns[turn]))
    return turns
