"""`bench compare NEW OLD --fail-if-worse POINTS`."""

import json

import pytest

from longturn.scoring.compare import Comparison, Difference, regression_in
from longturn.scoring.stats.intervals import Estimate
from support import bench, right_rows, write_rows


@pytest.mark.parametrize(
    ("difference", "is_worse", "is_unseen"),
    [
        (Estimate(-6, -9, -1), True, False),
        (Estimate(-6, -12, 0), True, False),
        (Estimate(-5, -7, -3), False, True),
        (Estimate(-3, -4, -2), False, False),
        (Estimate(20, -2, 40), False, False),
        (Estimate(-50, None, None), True, False),
    ],
)
def test_worse_is_down_by_more_than_the_points(difference, is_worse, is_unseen):
    found = regression_in(Comparison(difference, {"t": Difference(difference, None, 9, 9)}), 5)
    assert (len(found.worse), len(found.not_ruled_out)) == (is_worse, is_unseen)


def test_a_memory_that_is_dead_in_a_few_episodes_fails_and_the_lost_questions_are_named(old):
    rows = [row | {"prediction": ""} if "/niah/3/" in row["id"] else row for row in right_rows()]
    said = bench("compare --fail-if-worse 3", write_rows(rows, "new.jsonl"), old, code=1).stdout
    assert "niah -12.5 [-" in said
    assert "In niah, 9 questions earned less: demo/niah/3/0, demo/niah/3/1," in said


@pytest.fixture
def old():
    return write_rows(right_rows(), "old.jsonl")


def test_a_drop_in_one_task_fails_though_the_overall_drop_is_allowed(old):
    rows = [row | {"prediction": "?"} if "/niah/" in row["id"] else row for row in right_rows()]
    new = write_rows(rows, "new.jsonl")
    assert "points: niah -100.0" in bench("compare --fail-if-worse 50", new, old, code=1).stdout
    printed = bench("compare --fail-if-worse 50 --format json", new, old, code=1).stdout
    assert [drop["task"] for drop in json.loads(printed)["regression"]["worse"]] == ["niah"]
    assert "There is no drop" in bench("compare --fail-if-worse 50", old, new).stdout
    bench("compare", new, old)


def test_runs_that_are_too_small_to_see_the_drop_say_so_and_pass(old):
    printed = bench("compare --fail-if-worse 2", old, old).stdout
    assert "too small to rule out a drop of more than 2 points" in printed


def test_a_task_that_the_new_run_lacks_does_not_pass_unseen(old):
    new = write_rows(right_rows("niah", "qasper", "qmsum", "prefeval"), "new.jsonl")
    assert "no score in dialong" in bench("compare --fail-if-worse 5", new, old, code=2).stderr
    bench("compare --fail-if-worse 5 --partial", new, old)


@pytest.mark.parametrize("points", ["-1", "nan", "101"])
def test_points_must_lie_from_0_to_100(old, points):
    assert "from 0 to 100" in bench("compare --fail-if-worse", points, old, old, code=2).stderr
