import numpy as np
import pytest
from scipy import stats

from longturn.core.prediction import Prediction
from longturn.scoring.compare import compare_sums
from longturn.scoring.stats import resampling
from longturn.scoring.stats.differences import MeanDifference, TaskDifference, leaves_out_zero
from longturn.scoring.stats.intervals import (
    gap_estimate,
    percentiles,
    score_estimate,
    tail_share,
    wilson,
)
from longturn.scoring.stats.ranks import Rank, _largest_t, ranks_of
from longturn.scoring.stats.resampling import RESAMPLES, Sums, counts, resample
from longturn.scoring.tasks import score_measured
from longturn.suites.cache import answer_key
from longturn.suites.suite import load_suite
from longturn.suites.task import AnsweredTask
from pairs import random_pair
from support import own_suite

QUESTIONS, TRIALS = 9, 1500


def sums(right, seed="seed"):
    return Sums(seed, tuple((float(each), float(QUESTIONS)) for each in right))


def episode_rates(random, mean, episodes):
    """Questions of one episode have a correlation of 0.3."""
    size = 1 / 0.3 - 1
    return random.beta(mean * size, (1 - mean) * size, episodes)


def compared(a, b):
    return compare_sums(a, b, list(a))


SHAPES = {
    "8": [QUESTIONS] * 8,
    "35": [QUESTIONS] * 35,
    "100": [QUESTIONS] * 100,
    "lopsided": [3] * 32 + [100] * 3,
}


def resampled(random, sizes, rates):
    return Sums.of("seed", np.column_stack([random.binomial(sizes, rates), sizes]).astype(float))


def estimate_of(task):
    return score_estimate(task.value, task.resamples, task.episodes, task.questions)


def coverage_of_a_score(sizes, mean, rates=episode_rates):
    random, covered = np.random.default_rng(len(sizes)), 0
    for _ in range(TRIALS):
        estimate = estimate_of(resampled(random, sizes, rates(random, mean, len(sizes))))
        covered += estimate.low <= 100 * mean <= estimate.high
    print(f"score {len(sizes)} {sum(sizes)} {mean} {covered / TRIALS:.3f}")
    return covered / TRIALS


@pytest.mark.parametrize("mean", [0.5, 0.95])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_score_is_covered_93_times_in_100(shape, mean):
    assert coverage_of_a_score(SHAPES[shape], mean) >= 0.93


def test_an_interval_is_no_wider_than_it_must_be():
    assert coverage_of_a_score(SHAPES["100"], 0.5) < 0.975


def test_ten_large_skewed_episodes_fall_short_as_the_docs_say():
    def seldom_bad(random, _, episodes):
        return random.choice([0.98, 0.58], episodes, p=[0.8, 0.2])

    assert 0.9 < coverage_of_a_score([150] * 10, 0.9) < 0.93
    assert 0.84 < coverage_of_a_score([150] * 10, 0.9, seldom_bad) < 0.9


def test_a_failure_that_no_episode_showed_is_not_allowed_for_as_the_docs_say():
    def dead_once_in_twenty(random, _, episodes):
        return random.choice([1.0, 0.0], episodes, p=[0.95, 0.05])

    assert 0.7 < coverage_of_a_score([10] * 30, 0.95, dead_once_in_twenty) < 0.85


ORDERS = {
    "episode-by-episode": np.arange(300),
    "one-in-each-episode": np.arange(300).reshape(30, 10).T.ravel(),
    **{f"random-{seed}": np.random.default_rng(seed).permutation(300) for seed in range(8)},
}


def with_mistakes(order, mistakes):
    right = np.ones(300)
    right[order[:mistakes]] = 0
    return Sums.of("seed", np.column_stack([right.reshape(30, 10).sum(1), [10.0] * 30]))


@pytest.mark.parametrize("order", ORDERS)
def test_no_better_run_has_a_lower_bound_or_a_worse_rank(order):
    runs = [with_mistakes(ORDERS[order], count) for count in (0, 1, 6, 15, 30)]
    lows, ranks = [estimate_of(run).low for run in runs], ranks_of([[run] for run in runs])
    assert lows == sorted(lows, reverse=True) and lows[0] > 98
    for places in ([rank.best for rank in ranks], [rank.worst for rank in ranks]):
        assert places == sorted(places)


def test_half_a_mistake_is_no_surer_than_none():
    perfect, nearly = (Sums("seed", ((right, 10.0), *[(10.0, 10.0)] * 29)) for right in (10, 9.9))
    assert estimate_of(nearly).low <= estimate_of(perfect).low


def test_a_run_that_is_worse_by_one_question_in_each_episode_is_separated():
    a, b = (with_mistakes(ORDERS["one-in-each-episode"], count) for count in (0, 30))
    assert compared({"t": a}, {"t": b}).p_value < 0.01
    assert ranks_of([[a], [b]]) == [Rank(1, 1), Rank(2, 2)]


def test_episodes_that_share_sessions_with_their_neighbours_are_covered():
    """A system knows all of a conversation or none of it, wherever its sessions are read."""
    facts = [{"text": "Yes.", "true": True}, {"text": "No.", "true": False}]
    session = {"turns": [{"speaker": "A", "text": "Hello."}], "facts": facts}
    task = load_suite(own_suite([{"sessions": [session] * 4}] * 100, "dialong")).tasks["t"]
    key = answer_key(task)
    sources = [
        (row + (int(question.text.split()[-3]) > 4)) % 100
        for row, episode in enumerate(key.episodes)
        for question in episode
    ]
    answered = AnsweredTask.of(task, key, {q.id: Prediction(q.id, 0, ()) for q in key.questions})
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        parts = (random.random(100) < 0.5)[sources].astype(float), [1.0] * len(sources)
        estimate = score_measured(answered, {"accuracy": parts}).score
        covered += estimate.low <= 50 <= estimate.high
    print(f"shared sessions {covered / 400:.3f}")
    assert covered / 400 >= 0.92


GAPS = {
    "equal": ([5] * 30, [5] * 30),
    "far-in-8": ([5] * 30, [5] * 8 + [0] * 22),
    "far-in-3": ([5] * 30, [5] * 3 + [0] * 27),
    "lopsided": (SHAPES["lopsided"], SHAPES["lopsided"][::-1]),
}


@pytest.mark.parametrize("means", [(0.6, 0.4), (0.95, 0.8)], ids=str)
@pytest.mark.parametrize("shape", GAPS)
def test_a_retention_gap_is_covered_93_times_in_100(shape, means):
    random, covered, trials = np.random.default_rng(0), 0, TRIALS // 2
    for _ in range(trials):
        sides = [
            resampled(random, sizes, episode_rates(random, mean, len(sizes)))
            for sizes, mean in zip(GAPS[shape], means, strict=True)
        ]
        resamples = resample("seed", np.array([side.parts for side in sides]))
        near, far = (
            score_estimate(side.value, own, side.episodes, side.questions)
            for side, own in zip(sides, resamples, strict=True)
        )
        gap = gap_estimate(near, far)
        covered += gap.low <= 100 * (means[0] - means[1]) <= gap.high
    print(f"gap {shape} {means} {covered / trials:.3f}")
    assert covered / trials >= 0.93


@pytest.mark.parametrize("lost", [0.03, 0.15])
@pytest.mark.parametrize("episodes", [8, 35, 100])
def test_the_difference_of_similar_systems_is_covered_91_times_in_100(episodes, lost):
    """B is A, but for a share of A's right answers that it loses, and some that it gains."""
    random, covered = np.random.default_rng(episodes), 0
    truth = 100 * (0.6 * lost - 0.4 * lost / 3)
    for _ in range(TRIALS):
        a = random.binomial(QUESTIONS, episode_rates(random, 0.6, episodes))
        b = a - random.binomial(a, episode_rates(random, lost, episodes))
        b += random.binomial(QUESTIONS - a, lost / 3)
        estimate = TaskDifference.of(sums(a), sums(b)).interval()
        covered += estimate.low <= truth <= estimate.high
    print(f"difference {episodes} {lost} {covered / TRIALS:.3f}")
    assert covered / TRIALS >= 0.91


def test_the_overall_difference_is_covered_90_times_in_100():
    random, covered, sizes = np.random.default_rng(0), 0, {"x": 8, "y": 12, "z": 35}
    for _ in range(400):
        a, b = (
            {
                t: sums(random.binomial(QUESTIONS, episode_rates(random, m, n)), t)
                for t, n in sizes.items()
            }
            for m in (0.6, 0.5)
        )
        overall = MeanDifference.of([TaskDifference.of(a[t], b[t]) for t in sizes]).interval()
        covered += overall.low <= 10 <= overall.high
    assert 0.90 <= covered / 400 < 0.995


def test_the_plain_percentile_interval_agrees_with_scipy():
    random = np.random.default_rng(0)
    sizes = random.integers(1, 20, 40)
    right = random.binomial(sizes, episode_rates(random, 0.5, 40))
    theirs = stats.bootstrap(
        (right, sizes),
        lambda r, s, axis: 100 * r.sum(axis) / s.sum(axis),
        paired=True,
        method="percentile",
        n_resamples=RESAMPLES,
        rng=random,
    )
    ours = Sums.of("seed", np.column_stack([right, sizes]).astype(float)).resamples
    assert percentiles(ours, 0.025) == pytest.approx(theirs.confidence_interval, abs=0.4)
    assert percentiles(theirs.bootstrap_distribution, 0.025) == pytest.approx(
        theirs.confidence_interval
    )


def test_the_tails_and_wilsons_interval_are_the_textbooks():
    assert tail_share(8) == pytest.approx(stats.norm.cdf(-((8 / 7) ** 0.5) * stats.t.ppf(0.975, 7)))
    theirs = stats.binomtest(7, 8).proportion_ci(method="wilson")
    assert wilson(7 / 8, 8) == pytest.approx((100 * theirs.low, 100 * theirs.high))


def test_resamples_are_uniform_and_seeded_by_the_fingerprint():
    resampled = counts("a", 8)
    assert (resampled.sum(0) == 8).all()
    assert np.cov(resampled) == pytest.approx(np.eye(8) - 1 / 8, abs=0.04)
    assert abs(np.corrcoef(resampled[0], counts("b", 8)[0])[0, 1]) < 0.04


def test_where_few_episodes_differ_the_interval_is_widened():
    margin = 100 * (1 - 0.025 ** ((1 + 0.3 * 8) / 72))
    task = compared({"t": sums([9] * 8)}, {"t": sums([9] * 4 + [0] * 4)}).tasks["t"]
    assert task.difference.low == pytest.approx(-margin)
    assert task.difference.high >= 50 + margin
    assert task.p_value >= 0.125


def test_a_difference_that_never_varies_still_has_an_interval():
    difference = compared({"t": sums([9] * 8)}, {"t": sums([0] * 8)}).overall
    assert (difference.value, round(difference.low), difference.high) == (100, 95, 100)


def test_p_is_under_a_level_exactly_when_the_interval_at_that_level_leaves_out_0():
    random, p_values = np.random.default_rng(1), []
    for _ in range(120):
        a, b = random_pair(random)
        tasks = [TaskDifference.of(a[name], b[name]) for name in a]
        overall = MeanDifference.of(tasks) if len(tasks) > 1 else tasks[0]
        result = compared(a, b)
        assert result.overall == overall.interval(0.05)
        for level in (0.001, 0.01, 0.05, 0.1, 0.2, 0.45, 0.8, 0.99):
            assert (result.p_value < level) == leaves_out_zero(overall.interval(level))
        p_values.append(result.p_value)
    assert np.histogram(p_values, [0, 0.01, 0.05, 0.2, 0.8, 1])[0].min() >= 3


def test_an_interval_that_nearly_leaves_out_0_has_a_p_near_its_level():
    result = compared({"t": sums([6, 7, 3, 8, 5, 6, 4, 7] * 2)}, {"t": sums([5] * 16)})
    assert -2 < result.overall.low < 0
    assert 0.05 < result.p_value < 0.15


def test_five_episodes_that_differ_alike_are_no_surer_than_a_sign_test():
    task = compared({"t": sums([9] * 5)}, {"t": sums([0] * 5)}).tasks["t"]
    assert (task.difference.low, task.p_value) == (0, pytest.approx(1 / 16))


def test_ranks_separate_what_differs_and_tie_what_is_identical():
    random = np.random.default_rng(0)
    top, middle, low = (sums(random.binomial(QUESTIONS, rate, 30)) for rate in (0.9, 0.5, 0.1))
    ranks = ranks_of([[middle], [top], [low], [middle]])
    assert ranks == [Rank(2, 3), Rank(1, 1), Rank(4, 4), Rank(2, 3)]


@pytest.mark.parametrize("shared", [True, False], ids=["same-rates", "own-rates"])
@pytest.mark.parametrize("shape", ["8", "35", "lopsided"])
def test_the_ranks_of_twelve_equal_systems_all_hold_93_times_in_100(shape, shared):
    random, held, sizes = np.random.default_rng(0), 0, SHAPES[shape]
    for _ in range(400):
        rates = [episode_rates(random, 0.5, len(sizes)) for _ in range(12)]
        ranks = ranks_of([[resampled(random, sizes, rates[0] if shared else own)] for own in rates])
        held += all(rank.best == 1 for rank in ranks)
    print(f"ranks {shape} {shared} {held / 400:.3f}")
    assert held / 400 >= 0.93


@pytest.mark.parametrize("size", [1, 2, 3, 40, RESAMPLES])
@pytest.mark.parametrize("tail", [0, 0.001, 0.025, 0.4, 0.5])
@pytest.mark.parametrize("decimals", [1, 9])
def test_percentiles_equal_numpys_quantiles(size, tail, decimals):
    resamples = np.random.default_rng(size).normal(size=size).round(decimals)
    wanted = pytest.approx(np.quantile(resamples, [tail, 1 - tail]))
    assert percentiles(resamples, tail) == wanted


@pytest.mark.parametrize("entries", [2, 3, 30])
def test_the_search_that_skips_pairs_finds_the_same_largest_t_as_a_full_one(entries):
    random = np.random.default_rng(entries)
    centred = random.normal(size=(entries, RESAMPLES)) * random.uniform(0.1, 3, (entries, 1))
    differences = centred[:, None] - centred
    weights = 1 / (differences.std(-1) + np.diag([np.inf] * entries))
    largest = abs(differences * weights[..., None]).max((0, 1))
    assert _largest_t(centred, weights) == pytest.approx(np.quantile(largest, 0.95), rel=1e-5)


def test_resamples_are_the_same_in_blocks_and_at_once(monkeypatch):
    sums = np.random.default_rng(0).random((3, 300, 2)) + np.array([0, 1])
    in_blocks = resample("blocks", sums)
    assert counts("blocks", 300).nbytes == 300 * RESAMPLES
    counts.cache_clear()
    monkeypatch.setattr(resampling, "CELLS", 2**30)
    assert (resample("blocks", sums) == in_blocks).all()
    counts.cache_clear()
