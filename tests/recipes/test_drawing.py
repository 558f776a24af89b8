"""`bench data draw`. The test of a draw of errands is with that suite's other tests."""

import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from longturn.core.episodes import Script
from longturn.recipes.table import RECIPES
from longturn.suites.cache import answer_key
from longturn.suites.suite import load_suite
from support import bench, write_rows

SUITE = """name = "old"
description = "Caf\u00e9 \\"quoted\\" ##[error]"
baselines = ["bm25"]

[tasks.t]
type = "qa"
recipe = "echo"
options = { seed = "first" }
corrections = "fixes.jsonl"
alike_at_every_distance = true
credit.text = "Ann"

[published.theirs]
address = "https://example.org/run.json"
sha256 = "%s"
model = "m"
method = "m"
date = 2026-01-01
run_by = "Bo"
licence = "MIT"
""" % ("0" * 64)


def echo(sources, *, seed: str = ""):
    script = Script(0)
    script.read(f"The seed is {seed}.")
    script.ask("What is the seed?", [seed], source=0)
    yield script


@pytest.fixture
def old(monkeypatch):
    monkeypatch.setitem(RECIPES, "echo", echo)
    write_rows([{"id": "old/t/0/0", "answers": ["x"], "reason": "A test."}], "fixes.jsonl")
    Path("old.toml").write_text(SUITE, encoding="utf-8")
    return load_suite("old.toml")


def draw(suite, seed="new", name="fresh", *flags, code=0):
    return bench("data draw", [suite, "--seed", seed, "--name", name], *flags, code=code)


@pytest.mark.parametrize("seed", ["new", "a \"b\" \\n 'c' ##[x] é 🌱", "2027"])
def test_a_draw_is_the_old_suite_with_its_seed_pinned_and_without_its_old_answers(old, seed):
    Path("fresh.toml").write_text(printed := draw("old.toml", seed).stdout, encoding="ascii")
    fresh = load_suite("fresh.toml")
    assert (fresh.name, fresh.drawn_from, old.drawn_from) == ("fresh", "old", None)
    assert (fresh.description, fresh.baselines) == (old.description, old.baselines)
    assert fresh.published == {}
    key = answer_key(task := fresh.tasks["t"])
    assert key.questions[0].answers == (seed,)
    changes = {"options": {"seed": seed}, "fingerprint": key.fingerprint, "corrections": None}
    assert task == replace(old.tasks["t"], suite="fresh", suite_file=fresh.path, **changes)
    assert draw("old.toml", seed).stdout == printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["locomo"], "locomo/qa cannot be drawn afresh"),
        (["dialong"], "dialong/memory cannot be drawn afresh"),
        (["old.toml", "first"], "was drawn with that seed"),
        (["old.toml", " "], "The seed must be a line of text"),
        (["old.toml", "a\nb"], "The seed must be a line of text"),
        (["old.toml", "new", "Round 2"], "must be lower-case"),
        (["old.toml", "new", "old"], "a suite named old already"),
        (["old.toml", "new", "errands"], "a suite named errands already"),
    ],
)
def test_a_draw_that_cannot_be_made_prints_nothing_and_says_why(old, arguments, message):
    result = draw(*arguments, code=2)
    assert message in result.stderr and result.stdout == ""


def test_retention_can_be_drawn_afresh(shared):
    text = load_suite("retention").path.read_text(encoding="utf-8")
    Path("short.toml").write_text(text.replace("fingerprint =", "options.episodes = 1\n#"))

    def fingerprints(seed):
        printed = draw("short.toml", seed, "fresh", "--sources", shared / "sources").stdout
        return {task["fingerprint"] for task in tomllib.loads(printed)["tasks"].values()}

    assert len(fingerprints("one") | fingerprints("two")) == 4
