"""Check the errands suites whole, and print the figures of `docs/errands.md`.

python benchmarks/errands.py SOURCES

It exits with 1 if a fingerprint is not the pinned one, the parser misses 100, or the tricks pass
their bound.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

from harness import BENCH, scratch, timed

from longturn.core.episodes import CHARACTERS_PER_TOKEN
from longturn.runner.export import exported
from longturn.scoring import score
from longturn.suites.cache import read_episodes
from longturn.suites.suite import load_suite
from longturn.suites.task import Task

sys.path.append(str(Path(__file__).parent.parent / "tests/recipes"))
from errands_solver import solve
from errands_tricks import best_mix_of_tricks

BOUNDS = {"8k": 100, "32k": 10}
"""The most that the tricks may score. For the longer tasks it is `LONG_BOUND`."""
LONG_BOUND = 5


def parser_score(task: Task, folder: Path, window: int | None = None) -> tuple[float, int]:
    """The parser's score, and the most bytes that it kept of an episode."""
    predictions, kept = solve(exported(task, with_answers=False), window)
    (file := folder / "parser.jsonl").write_text("\n".join(map(json.dumps, predictions)))
    return score(file)[0].tasks[task.name].score.value, kept


def check(task: Task, folder: Path) -> bool:
    sizes = [
        (sum(map(len, episode.texts)) // CHARACTERS_PER_TOKEN, len(episode.questions))
        for episode in read_episodes(task)
    ]
    once, for_each_question = sum(t for t, _ in sizes), sum(t * q for t, q in sizes)
    (whole, kept), tricks = parser_score(task, folder), best_mix_of_tricks(task)
    half, _ = parser_score(task, folder, task.window_tokens)
    print(
        f"  {task.name}: {once:,} tokens, or {for_each_question:,} if read for each question; "
        f"the parser scores {whole:.1f} with {kept:,} bytes, and {half:.1f} on the last half; "
        f"the tricks score {tricks:.1f}"
    )
    return whole == 100 and tricks <= BOUNDS.get(task.name, LONG_BOUND)


def main(sources: str) -> None:
    passed = []
    with scratch() as folder:
        for name in ("errands", "errands-1m"):
            took = timed(BENCH, "data", "prepare", "--suite", name, "--sources", sources)
            print(f"{name}: prepared in {took.seconds:.0f} s and {took.mebibytes:.0f} MiB")
            passed += [check(task, folder) for task in load_suite(name).tasks.values()]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
