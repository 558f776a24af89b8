"""How many needles `kv-ivf` finds at each budget, and what its index costs beside the prefill.

python benchmarks/kv_needles.py SOURCES
"""

from __future__ import annotations

import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

from longturn.baselines.kv_ivf import KvIvf
from longturn.baselines.kv_ivf.context import Context
from longturn.runner.prompts import pose
from longturn.suites import load_suite
from longturn.suites.episodes import Asked
from longturn.suites.needles import NOUNS
from longturn.suites.rebuilt.niah import sentences
from longturn.suites.rebuilt.sources import Sources
from longturn.suites.seeded import Seeded

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
HAY_TOKENS = 7600
SETTINGS = [("full", 1.0), ("ivf", 0.1), ("ivf", 0.05), ("ivf", 0.02), ("window", 1.0)]
seconds: Counter[str] = Counter()


def timed(step: Callable[..., None]) -> Callable[..., None]:
    def wrapper(*arguments: object) -> None:
        start = time.perf_counter()
        step(*arguments)
        seconds[step.__name__] += time.perf_counter() - start

    return wrapper


def main(sources: Path) -> None:
    system, task = KvIvf(model=MODEL), load_suite("demo").tasks["niah"]
    book = sentences(Sources(sources))
    found: Counter[tuple[str, float]] = Counter()
    shares: dict[tuple[str, float], list[float]] = {setting: [] for setting in SETTINGS}
    for number in range(3):
        hay, tokens = [], 0
        for sentence in book[3000 * number :]:
            tokens += len(system._checkpoint.encode(f" {sentence}"))
            if tokens > HAY_TOKENS:
                break
            hay.append(sentence)
        random = Seeded(f"benchmark/{number}")
        needles = {noun: str(random.between(100_000, 999_999)) for noun in random.sample(NOUNS, 10)}
        stated = (
            f"The secret number for the {noun} is {value}." for noun, value in needles.items()
        )

        system.attention = "ivf"
        system.reset()
        system.read(" ".join(random.scatter(stated, among=hay)))
        for setting in SETTINGS:
            system.attention, system.budget = setting
            for noun, value in needles.items():
                asked = Asked("", f"What is the secret number for the {noun}?")
                answer = system.answer(pose(task, asked))
                found[setting] += value in answer.prediction
                shares[setting].append(answer.usage["attended_share"])
        print(f"{answer.usage['input_tokens']} tokens: {dict(found)}", file=sys.stderr)

    for (attention, budget), read in shares.items():
        label = f"ivf, budget {budget:.0%}" if attention == "ivf" else attention
        print(
            f"{label:16} {found[attention, budget]:2}/30 needles, {fmean(read):6.1%} of keys read"
        )
    print(f"index / prefill: {seconds['index'] / seconds['prefill']:.1%} ({dict(seconds)})")


if __name__ == "__main__":
    with patch.multiple(Context, prefill=timed(Context.prefill), index=timed(Context.index)):
        main(Path(sys.argv[1]))
