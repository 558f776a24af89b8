"""Simulate reruns on fresh draws of `errands`, and print the rates of `docs/maintaining.md`.

python benchmarks/reruns.py [TRIALS]

It exits with 1 if, on the whole suite, an honest row is called lower in over 3% of its reruns, or
one that claims 15 points too much in under 90%.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Sequence

import numpy as np

from longturn.scoring.reruns import RerunDifference, mean_difference, outcome_of
from longturn.scoring.stats.resampling import Sums
from longturn.suites.suite import load_suite
from longturn.suites.task import Task

CORRELATION = 0.1
ANSWERABLE_KINDS = 5
MADE_UP = 0.25
"""The share of the unanswerable questions that a system answers where it misses all others."""
EXCESS = 15
SCORES = (20, 50, 80)


def simulated_sums(task: Task, score: float, draw: str, random: np.random.Generator) -> Sums:
    """A system that truly has this score. Its chance in an episode is from a beta distribution."""
    episodes, each = task.options["episodes"], task.options["questions"]
    answerable, cost = ANSWERABLE_KINDS * each, MADE_UP / ANSWERABLE_KINDS
    right, weight = (score / 100 + cost) / (1 + cost), 1 / CORRELATION - 1
    chances = random.beta(right * weight, (1 - right) * weight, episodes)
    earned = random.binomial(answerable, chances) - random.binomial(each, MADE_UP * (1 - chances))
    return Sums.of(
        f"{draw}/{task.name}", np.stack([earned, np.full(episodes, answerable)], 1) * 1.0
    )


def rates(tasks: Sequence[Task], score: float, excess: float, trials: int) -> dict[str, float]:
    """How often each outcome comes, where the submission truly scores `excess` above its system."""
    random = np.random.default_rng([score, excess, *(task.options["tokens"] for task in tasks)])

    def outcome() -> str:
        shortfalls = [
            RerunDifference.on_a_draw(
                simulated_sums(task, score, "rerun", random),
                simulated_sums(task, score + excess, "submission", random),
            )
            for task in tasks
        ]
        return outcome_of(mean_difference(shortfalls))

    counts = Counter(outcome() for _ in range(trials))
    return {name: counts[name] / trials for name in ("lower", "holds", "unsure")}


def main(trials: str = "4000") -> None:
    suite, passed = load_suite("errands"), True
    for names in ([], ["32k"], ["8k"]):
        for score in SCORES:
            tasks = suite.select(names)
            honest, inflated = (rates(tasks, score, excess, int(trials)) for excess in (0, EXCESS))
            print(
                f"{names[0] if names else 'all'}, scoring {score}: an honest row is lower in "
                f"{honest['lower']:.1%} and holds in {honest['holds']:.1%}; "
                f"one {EXCESS} too high is lower in {inflated['lower']:.1%} "
                f"and holds in {inflated['holds']:.1%}"
            )
            passed &= bool(names) or (honest["lower"] <= 0.03 and inflated["lower"] >= 0.9)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
