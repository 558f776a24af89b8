"""What small memories, and none, score on `retention`, beyond what `shortcut` tries.

python benchmarks/retention_tricks.py SOURCES
"""

from __future__ import annotations

import json
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from statistics import median

from longturn.core.episodes import Episode, KeyedQuestion
from longturn.core.text.words import content_stems
from longturn.scoring import score
from longturn.suites.cache import prepare, read_episodes
from longturn.suites.suite import load_suite

BITS = 448
"""The size of each session's index: 56 bytes, which comes to under 2% of the context."""

Trick = Callable[[Episode], Callable[[KeyedQuestion], object]]


def by_overlap(
    bags: list[set[object]], stems_of: Callable[[str], set]
) -> Callable[[KeyedQuestion], object]:
    """A system that believes the half of the facts whose words its index holds best."""

    def answer(question: KeyedQuestion) -> list[int]:
        held = [max(len(s & bag) / len(s) for bag in bags) for s in map(stems_of, question.facts)]
        return [number for number, share in enumerate(held, 1) if share > median(held)]

    return answer


def stems(text: str) -> set:
    return set(content_stems(text))


def hashed(text: str) -> set:
    return {zlib.crc32(stem.encode()) % BITS for stem in content_stems(text)}


def hashes_of_each_session(episode: Episode) -> Callable[[KeyedQuestion], object]:
    def answer(question: KeyedQuestion) -> object:
        theirs = [
            t for t in episode.texts if all(turn.speaker in question.text for turn in t.turns)
        ]
        return by_overlap([bags[text] for text in theirs], hashed)(question)

    bags = {text: hashed(text) for text in episode.texts}
    return answer


def stated(episode: Episode) -> list[str]:
    return [str(question.answers[0]) for question in episode.questions]


def main(sources: str) -> None:
    suite = load_suite("retention")
    public = prepare(suite.tasks["preferences"], Path(sources)).questions
    prepare(suite.tasks["facts"], Path(sources))

    def guess(question: KeyedQuestion) -> str:
        others = {q.text: str(q.answers[0]) for q in public if q.answers != question.answers}
        alike = sorted(others, key=lambda text: -len(stems(text) & stems(question.text)))
        return " ".join(others[text] for text in alike[:7])

    tricks: dict[tuple[str, str], Trick] = {
        ("facts", "every word that was read"): lambda e: by_overlap(
            [stems(" ".join(e.texts))], stems
        ),
        ("facts", "hashes of each session's words"): hashes_of_each_session,
        ("preferences", "the twenty, choosing by overlap"): lambda e: (
            lambda q: max(stated(e), key=lambda each: len(stems(each) & stems(q.text)))
        ),
        ("preferences", "the twenty, quoting those without overlap"): lambda e: (
            lambda q: " ".join(
                s for p in stated(e) if not stems(p) & stems(q.text) for s in content_stems(p)
            )
        ),
        ("preferences", "public references of like questions"): lambda _: guess,
    }
    for (task, name), trick in tricks.items():
        lines = [
            json.dumps({"id": question.id, "prediction": answer(question)})
            for episode in read_episodes(suite.tasks[task])
            for answer in [trick(episode)]
            for question in episode.questions
        ]
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "trick.jsonl")).write_text("\n".join(lines))
            print(f"{task}: {name}: {score(file)[0].tasks[task].score.value:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
