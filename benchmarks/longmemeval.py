"""Measure the memory that `longmemeval` takes, on a made-up file of the official one's size.

python benchmarks/longmemeval.py SOURCES
"""

from __future__ import annotations

import json
import random
import sys
from pathlib import Path

from harness import BENCH, scratch, timed

from longturn.recipes.longmemeval import FILE

SESSIONS, TURNS, CHARACTERS = 48, 10, 1080


def write_full_size(sources: Path, target: Path) -> Path:
    """The questions of the file in `sources`, each with a history cut from Moby-Dick."""
    text = " ".join((sources / "haystack/2701-0.txt").read_text("utf-8-sig").split())
    samples, draw = json.loads((sources / FILE).read_bytes()), random.Random(0)

    def session() -> list[dict[str, str]]:
        starts = (draw.randrange(len(text) - CHARACTERS) for _ in range(TURNS))
        return [
            {"role": ("user", "assistant")[at % 2], "content": text[start : start + CHARACTERS]}
            for at, start in enumerate(starts)
        ]

    for sample in samples:
        ids = [*sample["answer_session_ids"], *(f"filler_{n}" for n in range(SESSIONS))][:SESSIONS]
        sample["haystack_session_ids"] = draw.sample(ids, SESSIONS)
        sample["haystack_dates"] = [sample["question_date"]] * SESSIONS
        sample["haystack_sessions"] = [session() for _ in ids]
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(json.dumps(samples, ensure_ascii=False), "utf-8")
    return target


def main(sources: Path) -> None:
    with scratch() as folder:
        print(f"{write_full_size(sources, folder / FILE).stat().st_size / 1e6:.0f} MB")
        suite, out = ["--suite", "longmemeval"], folder / "bm25.jsonl"
        for name, words in {
            "prepare": ["data", "prepare", *suite, "--sources", folder],
            "run bm25": ["run", *suite, "--system", "bm25", "-o", out],
            "score": ["score", out],
        }.items():
            taken = timed(BENCH, *words)
            print(f"{name}: {taken.seconds:.1f} s, {taken.mebibytes:.0f} MiB", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
