"""The `retention` suite, which tricks cannot win. Its pinned fingerprints hold its data."""

from bisect import bisect_left
from collections import Counter

import pytest

from longturn.core.text.words import content_stems
from longturn.scoring import score
from longturn.suites.cache import read_episodes
from longturn.suites.suite import load_suite
from support import bench

SUITE = load_suite("retention")
EDGES = [4000, 8000, 16_000, 32_000, 64_000]


def result(system, *flags):
    bench("run --suite retention -o p.jsonl --system", system, *flags)
    return score("p.jsonl")[0].tasks


@pytest.mark.parametrize("name", SUITE.tasks)
def test_every_episode_reads_100k_tokens_and_then_asks_in_every_distance_band(retention, name):
    episodes = list(read_episodes(SUITE.tasks[name]))
    assert len(episodes) == 30 and SUITE.tasks[name].fingerprint
    for episode in episodes:
        assert 95_000 < sum(map(len, episode.texts)) / 4 < 115_000
        assert list(episode.events) == [*episode.texts, *episode.questions]
        assert all(text.turns for text in episode.texts)
        assert {bisect_left(EDGES, question.distance) for question in episode.questions} == set(
            range(6)
        )
        asked = [
            each for question in episode.questions for each in question.facts or [question.text]
        ]
        assert len(set(asked)) == len(asked)
    distances = [[question.distance for question in episode.questions] for episode in episodes]
    assert not any(each in (sorted(each), sorted(each, reverse=True)) for each in distances)


def test_a_probe_is_balanced_and_a_fact_is_true_in_some_episodes_and_false_in_others(retention):
    labels = Counter()
    for question in retention["facts"].questions:
        assert 2 * len(question.answers) == len(question.facts)
        labels.update((fact, n in question.answers) for n, fact in enumerate(question.facts, 1))
    often = [fact for fact, true in labels if true and labels[fact, True] >= 5]
    assert sum(labels[fact, False] > 0 for fact in often) > 0.9 * len(often) > 50


def test_a_preference_lies_once_in_a_users_turn_and_shares_no_word_with_its_question(retention):
    for episode in read_episodes(SUITE.tasks["preferences"]):
        turns = [turn for text in episode.texts for turn in text.turns]
        assert [turn.speaker for turn in turns] == ["User", "Assistant"] * (len(turns) // 2)
        for question in episode.questions:
            assert [turn.speaker for turn in turns if question.answers[0] in turn.text] == ["User"]
            assert not set(content_stems(question.text)) & set(content_stems(question.answers[0]))
        assert len(episode.questions) == 20


@pytest.mark.parametrize("system", ["floor", "shortcut"])
def test_without_memory_each_task_scores_under_8(retention, system):
    assert [task.score.value < 8 for task in result(system).values()] == [True, True]


@pytest.mark.parametrize(("window", "reach"), [(8500, 8000), (33_000, 32_000)])
def test_the_reach_of_a_windowed_system_is_the_edge_of_the_last_band_that_it_covers(
    retention, window, reach
):
    facts = result("bm25", f"--task facts --set window={window}")["facts"]
    assert facts.reach.value == reach


def test_with_no_window_bm25_is_above_0_and_forgets_nothing(retention):
    facts = result("bm25", "--task facts")["facts"]
    assert facts.score.low > 0 and facts.retention_gap.low < 0 < facts.retention_gap.high
    assert facts.reach.value == max(question.distance for question in retention["facts"].questions)
