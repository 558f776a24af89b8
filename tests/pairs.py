"""Random pairs of submissions, as the sums that are compared."""

import numpy as np

from longturn.scoring.stats.resampling import Sums


def random_pair(random):
    """One to three tasks. Some have few episodes, lopsided ones, or few that differ."""
    first, second = {}, {}
    for name in "xyz"[: random.integers(1, 4)]:
        episodes = random.choice([2, 5, 8, 12, 30])
        sizes = np.where(random.random(episodes) < 0.1, random.choice([9, 90]), 9)
        right = random.binomial(sizes, 0.6)
        differs = random.random(episodes) < random.choice([0.2, 1, 1])
        other = np.where(differs, random.binomial(sizes, random.uniform(0.2, 0.7)), right)
        first[name], second[name] = (
            Sums.of(name, np.column_stack([each, sizes]).astype(float)) for each in (right, other)
        )
    return first, second
