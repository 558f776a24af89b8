"""The rule that calls a rerun lower."""

import runpy

import numpy as np
import pytest

from longturn.scoring.reruns import RerunDifference, episodes_to_settle, mean_difference, outcome_of
from longturn.scoring.stats.intervals import Estimate
from longturn.scoring.stats.resampling import Sums
from longturn.suites.suite import load_suite
from support import CHECKOUT


def sums(earned, draw="same"):
    return Sums.of(draw, np.array([(each, 10.0) for each in earned]))


@pytest.mark.parametrize(
    ("difference", "outcome"),
    [
        ((-2.1, -4, -0.1), "lower"),
        ((-2, -4, -0.1), "holds"),
        ((-5, -9.9, 0), "holds"),
        ((-5, -10, 0), "unsure"),
        ((30, 20, 40), "holds"),
        ((-90, None, None), "unsure"),
    ],
)
def test_the_outcome_follows_the_interval(difference, outcome):
    assert outcome_of(Estimate(*difference)) == outcome


def test_simulated_reruns_seldom_accuse_an_honest_row_and_catch_an_inflated_one():
    """So few trials show only a gross fault. `benchmarks/reruns.py` holds the rule to 3%."""
    rates = runpy.run_path(str(CHECKOUT / "benchmarks/reruns.py"))["rates"]
    tasks = load_suite("errands").select()
    assert rates(tasks, 50, 0, trials=300)["lower"] <= 0.05
    assert rates(tasks, 50, 15, trials=100)["lower"] >= 0.9


@pytest.mark.parametrize("episodes", [1, 2, 4])
def test_a_few_episodes_that_happen_to_agree_settle_nothing(episodes):
    submitted = sums([4, 6] * 15)
    for earned in (3, 5):
        shortfall = RerunDifference.on_a_draw(sums([earned] * episodes, "fresh"), submitted)
        assert outcome_of(mean_difference([shortfall])) == "unsure"


def test_as_many_episodes_as_are_advised_do_settle_it():
    def shortfall(episodes):
        return [
            RerunDifference.on_a_draw(sums([2, 8] * (episodes // 2), "fresh"), sums([4, 6] * 15))
        ]

    assert outcome_of(mean_difference(shortfall(10))) == "unsure"
    advised = episodes_to_settle(shortfall(10), 0)
    assert advised <= 75 and outcome_of(mean_difference(shortfall(advised))) == "holds"


def test_no_rerun_settles_a_claim_whose_own_score_is_too_unsure():
    shortfall = RerunDifference.on_a_draw(sums([0, 10] * 5, "fresh"), sums([0, 10] * 5))
    assert episodes_to_settle([shortfall], 0) is None
