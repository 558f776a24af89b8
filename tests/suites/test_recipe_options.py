"""A recipe's `options`, a task's other keys, and when prepared data is made again."""

from pathlib import Path

import pytest

from longturn.core import storage as code
from longturn.suites import cache
from longturn.suites.cache import answer_key
from longturn.suites.suite import load_suite
from support import bench


def suite_with(keys, source='recipe = "demo/niah"'):
    Path("suite.toml").write_text(f'name = "mine"\n[tasks.niah]\n{source}\n{keys}\n')
    return "suite.toml"


def key_with(keys):
    return answer_key(load_suite(suite_with(keys)).tasks["niah"])


def test_a_change_of_options_or_bands_is_noticed():
    assert [len(key_with(f"options.episodes = {n}").episodes) for n in (2, 3, 2)] == [2, 3, 2]
    assert key_with("options.episodes = 2\nbands = [10, 20]").band_edges == (10, 20)
    assert key_with("options.episodes = 2").band_edges == (2000, 4000, 8000, 16_000, 32_000)


@pytest.mark.parametrize(
    ("package", "is_kept"), [("recipes", False), ("core", False), ("site", True)]
)
def test_prepared_data_is_made_again_when_the_code_that_made_it_changes(
    monkeypatch, package, is_kept
):
    monkeypatch.setattr(code, "ROOT", Path("longturn"))
    monkeypatch.setattr(cache, "code_digest", code.code_digest.__wrapped__)
    file = Path("longturn", package, "inner/file.py")
    file.parent.mkdir(parents=True)
    file.write_text("one")
    task = load_suite(suite_with("options.episodes = 1")).tasks["niah"]
    answer_key(task)
    assert cache.is_prepared(task)
    file.write_text("two")
    assert cache.is_prepared(task) == is_kept


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("options.episode = 2", "has no option 'episode'. It has: episodes"),
        ('options.episodes = "two"', "cannot take episodes = 'two': Expected `int`"),
        ("options.episodes = 0", "cannot take episodes = 0"),
        ("bands = [20, 10]", "larger than the one before it"),
        ("bands = [0]", "$.bands[0]"),
        ("band = [10]", "no key `band`. Did you mean bands?"),
        ('boards = ["x"]', "no key `boards`"),
        ("corrections = 5", "$.corrections"),
    ],
)
def test_a_bad_key_is_named_when_the_suite_is_read(keys, cause):
    assert cause in bench("data show --suite", suite_with(keys), code=2).stderr


def test_options_need_a_recipe():
    suite = suite_with("options.episodes = 2", 'load = { path = "json" }')
    assert "options are for a recipe" in bench("data show --suite", suite, code=2).stderr
