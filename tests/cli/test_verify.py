"""`bench verify`, from a copied answer key to the mark on the site."""

import csv
import json
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from longturn.core.episodes import Script
from longturn.recipes.table import RECIPES
from longturn.scoring import score
from longturn.site.charts.costs import cost_views
from support import (
    HOSTILE,
    bench,
    commit,
    edit_metadata,
    git,
    read_rows,
    right_rows,
    scored,
    submitted,
    write_rows,
)

SUITE = """name = "tills"
[tasks.t]
type = "values"
recipe = "tills"
"""
WINDOW = "--system bm25 --set window=25"
CHEAT, HONEST = Path("submissions/tills/cheat"), Path("submissions/tills/honest")


def tills(sources, *, seed: str = "", episodes: int = 40):
    """Each shop's till is in a text of its own, so a short window keeps only some of them."""
    numbers = random.Random(seed)
    for row in range(episodes):
        script, shops = Script(row), ["bakery", "florist", "chemist", "cobbler", "tailor"]
        cash = {shop: numbers.randrange(1000, 9999) for shop in shops}
        for shop in numbers.sample(shops, 5):
            script.read(f"The {shop} counted {cash[shop]} coins.")
        for shop in numbers.sample(shops, 4):
            question = f"What did the {shop} count?"
            script.ask(question, [str(cash[shop])], source=None, value_kind="number")
        yield script


@pytest.fixture(autouse=True)
def _board(monkeypatch):
    monkeypatch.setitem(RECIPES, "tills", tills)
    Path("submissions/tills").mkdir(parents=True)
    Path("submissions/tills/suite.toml").write_text(SUITE)


def submit_the_key():
    exported = bench("data export --suite tills --with-answers").stdout.splitlines()
    rows = [
        {"id": each["id"], "prediction": each["answers"][0], "fingerprint": episode["fingerprint"]}
        for episode in map(json.loads, exported)
        for each in episode["events"]
        if each["type"] == "question"
    ]
    submitted(rows, "cheat", method="bm25", settings={"window": 25}, authors=["Mallory"])


def submit_a_run():
    bench("run --suite tills -o honest.jsonl --submit honest --author Ann", WINDOW)


def follow_the_commands(folder, *flags, code=0):
    """Run what `bench verify` prints, and return what its last command says."""
    draw, run, verify = bench("verify", folder).stdout.splitlines()
    draw, file = draw.split(" > ")
    Path(file).write_text(bench(draw.removeprefix("bench ")).stdout)
    bench(run.removeprefix("bench "))
    return bench(verify.removeprefix("bench "), *flags, code=code).stdout


@pytest.fixture
def caught():
    submit_the_key()
    follow_the_commands(CHEAT, "--record --by Bo", code=1)


def entry(name):
    return next(each for each in scored("submissions/tills")["entries"] if each["name"] == name)


def test_a_copied_key_is_warned_of_rerun_and_marked_and_an_honest_row_holds(monkeypatch):
    monkeypatch.setattr("secrets.token_hex", lambda _: "fixed")
    Path(".gitignore").write_text("/*.jsonl*\n/*.toml\n/_site\n")
    git("init -b main")
    commit()
    git("switch -c proposal")
    submit_the_key()
    submit_a_run()
    commit()
    said = bench("check-pr --base main").stdout
    assert "cheat: warning [needs-rerun]" in said and "honest: warning" not in said

    git("switch main")
    git("merge proposal")
    assert "Outcome: lower." in follow_the_commands(CHEAT, "--record --by Bo", code=1)
    assert "Outcome: holds." in follow_the_commands(HONEST, "--record --by Bo")
    commit()
    bench("site build --suite tills")
    outcomes = {
        each["name"]: each["rerun"]["outcome"]
        for each in json.loads(Path("_site/data/tills.json").read_text())["boards"][0]["entries"]
    }
    assert outcomes == {"cheat": "lower", "honest": "holds"}
    page = Path("_site/boards/tills/index.html").read_text()
    assert all(each in page for each in ("is not ranked", "rerun lower<", "rerun holds<"))

    git("switch -c own-rerun")
    shutil.copytree(HONEST, other := HONEST.with_name("other"))
    edit_metadata(other, name="other")
    commit()
    assert bench("check-pr --base main", code=1).stdout.count("error [rerun]") == 3


@pytest.mark.usefixtures("caught")
def test_a_pull_request_cannot_quietly_shed_a_rerun():
    git("init -b main")
    commit()
    git("switch -c deleted")
    (CHEAT / "rerun.json").unlink()
    commit()
    assert "error [rerun]" in bench("check-pr --base main", code=1).stdout
    git("switch -c edited main")
    first, *others = read_rows(CHEAT / "predictions.jsonl")
    write_rows([first | {"prediction": "7"}, *others], CHEAT / "predictions.jsonl")
    commit()
    said = bench("check-pr --base main").stdout
    assert "It has been rerun" in said
    assert (entry("cheat")["rerun"]["outcome"], entry("cheat")["rank"]) == ("lower", None)


@pytest.mark.usefixtures("caught")
def test_a_lower_rerun_outlasts_changes_that_move_no_score():
    rows = [row | {"usage": {"latency_s": 1}} for row in read_rows(CHEAT / "predictions.jsonl")]
    write_rows(reversed(rows), CHEAT / "predictions.jsonl")
    edit_metadata(CHEAT, method="another")
    for file in CHEAT.iterdir():
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert entry("cheat")["rerun"]["outcome"] == "lower"


@pytest.mark.usefixtures("caught")
def test_every_form_of_a_board_marks_a_lower_row():
    submit_a_run()
    for form in ("text", "markdown", "latex"):
        said = bench("score submissions/tills --format", form).stdout.replace("\\", "")
        assert "cheat (rerun lower)" in said and "honest (" not in said
        assert "Rerun by Bo on a fresh draw" in said and "where it claims 100.0" in said
    assert "cheat (rerun lower)" in bench("score", CHEAT).stdout
    assert "significantly lower" in bench("compare", HONEST, CHEAT).stdout
    rows = csv.DictReader(bench("score submissions/tills --format csv").stdout.splitlines())
    marks = [(row["provenance"], row["rerun"], row["rerun_by"]) for row in rows]
    assert marks == [("self-reported", "", ""), ("rerun", "lower", "Bo")]
    frame = score("submissions/tills")[0].to_frame()
    assert set(frame[frame.rerun == "lower"].name) == {"cheat"}


@pytest.mark.usefixtures("caught")
def test_the_outcome_is_recomputed_from_the_stored_answers():
    draw = CHEAT / "rerun.toml"
    write_rows(right_rows(suite=draw), CHEAT / "rerun.jsonl")
    assert entry("cheat")["rerun"]["outcome"] == "holds"
    edit_metadata(CHEAT, method="a system that nobody reran")
    assert entry("cheat")["rerun"] is None
    assert "now names another system" in entry("cheat")["warnings"][0]["message"]


@pytest.mark.usefixtures("caught")
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('drawn_from = "tills"', "", "was not drawn from tills"),
        ("fingerprint =", "# ", "has no fingerprint"),
        ("fingerprint =", 'instruction = "Say 1."\nfingerprint =', "in instruction"),
        ('recipe = "tills"(?s:.*)', 'load = { path = "absent/data" }', "in recipe"),
    ],
)
def test_a_draw_that_is_not_the_suites_is_refused_unloaded(old, new, message):
    draw = CHEAT / "rerun.toml"
    draw.write_text(re.sub(old, new, draw.read_text()))
    assert message in bench("verify", CHEAT, "cheat-rerun.jsonl --suite", draw, code=2).stderr
    [warning] = entry("cheat")["warnings"]
    assert warning["code"] == "stale-rerun" and message in warning["message"]


def test_on_the_same_questions_a_small_rerun_is_unsure_and_a_whole_one_holds():
    submit_a_run()
    bench("run --suite tills -o again.jsonl --limit 6", WINDOW)
    said = bench("verify", HONEST, "again.jsonl").stdout
    assert "so are 100% of the answers" in said and "About 20 episodes" in said
    assert "Outcome: unsure." in said and "Check that" not in said
    bench("run --suite tills -o again.jsonl", WINDOW)
    result = json.loads(bench("verify", HONEST, "again.jsonl --format json").stdout)
    assert (result["outcome"], result["mean"]["episodes"]) == ("holds", 40)
    assert result["mean"]["difference"] == {"value": 0, "low": 0, "high": 0}


def test_a_few_whole_episodes_catch_a_copy_and_another_system_is_pointed_out():
    submit_the_key()
    bench("run --suite tills --system floor -o floor.jsonl --limit 11")
    write_rows(read_rows("floor.jsonl")[:-1], "floor.jsonl")
    result = json.loads(bench("verify", CHEAT, "floor.jsonl --format json", code=1).stdout)
    assert (result["outcome"], result["mean"]["episodes"]) == ("lower", 10)
    assert 'the system is "floor" in the rerun, and "bm25" in' in result["departures"][0]
    assert "add --record --by" in bench("verify", CHEAT, "floor.jsonl", code=1).stderr
    bench("verify", CHEAT, "floor.jsonl --record --by Bo", code=1)
    assert "may not be of the same system" in bench("score --format markdown", CHEAT).stdout


@pytest.mark.usefixtures("caught")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("cheat-rerun.jsonl", "Give that draw's file with --suite"),
        ("cheat-rerun.jsonl --suite cheat-draw.toml --record", "go together"),
        ("cheat-rerun.jsonl --suite cheat-draw.toml --record --by mallory", "is an author"),
        ("cheat-rerun.jsonl --suite cheat-draw.toml --record --by Cy", "Add --force"),
        ("cheat-draw.toml --suite cheat-draw.toml", "nothing was compared"),
        ("absent.jsonl", "does not exist"),
        (f"{CHEAT.as_posix()}/predictions.jsonl", "is the submission itself"),
    ],
)
def test_a_wrong_use_is_named_and_changes_nothing(arguments, message):
    before = {file: file.read_bytes() for file in CHEAT.iterdir()}
    assert message in bench("verify", CHEAT, arguments, code=2).stderr
    assert before == {file: file.read_bytes() for file in CHEAT.iterdir()}


@pytest.mark.parametrize(
    ("system", "settings", "mark"),
    [
        ("theirs:System", {}, "--system theirs:System LOADS CODE"),
        ("kvpress", {"press": "SnapKV+theirs:Press"}, "LOADS CODE"),
        ("bm25", {"options": {"index": "theirs:Index"}}, "LOADS CODE"),
        ("chat --set base_url=URL", {"model": "m"}, "base_url=URL SENDS YOUR KEY"),
        ("chat --set=base_url=https://example.org", {}, "SENDS YOUR KEY"),
        ("bm25", {"memory": "http://example.org"}, "SENDS YOUR KEY"),
        ("chat", {"api_key_env": "OTHER"}, "api_key_env=OTHER SENDS A KEY"),
        ("kv-ivf", {"model": "their/model"}, "LOADS MODEL FILES"),
        ("text-ivf", {"embedder": "their/model"}, "LOADS MODEL FILES"),
        ("chat", {"request": {"n": 128}}, "request.n=128 IS PASSED ON UNCHECKED"),
        ("bm25", {"a": "[" * 2000}, "LEFT OUT"),
        ("'an unclosed quote", {}, "RUNS THEIR CODE"),
    ],
)
def test_a_part_that_needs_trust_is_marked_and_its_command_is_commented_out(system, settings, mark):
    Path("theirs.py").write_text("open('imported', 'w')")
    command = f"bench run --system {system}"
    folder = submitted(right_rows(suite="tills"), command=command, settings=settings)
    lines = bench("verify", folder).stdout.splitlines()
    assert any(line.startswith("# ") and mark in line for line in lines)
    assert not any(line.startswith("bench run") for line in lines)
    assert not Path("imported").exists()


@pytest.mark.parametrize("as_comment", ["# ", "bench "], ids=["bash", "as zsh reads comments"])
def test_a_submissions_text_stays_text_in_a_shell(as_comment):
    texts = [
        "$(touch ran)",
        "`touch ran`",
        "a; touch ran",
        "' ; touch ran #",
        "a\ntouch ran",
        HOSTILE,
    ]
    settings = {f"k{n}": text for n, text in enumerate(texts)} | dict.fromkeys(texts, 1)
    command = "touch ran; bench run --system bm25 -o other --submit x && touch ran"
    folder = submitted(right_rows(suite="tills"), command=command, settings=settings)
    lines = bench("verify", folder).stdout.splitlines()
    script = [as_comment + line[2:] if line.startswith("# ") else line for line in lines]
    echo = 'bench() { printf "%s\\n" "$@"; }'
    words = subprocess.check_output(
        ["bash", "-ec", "\n".join([echo, *script])], text=True
    ).splitlines()
    assert not Path("ran").exists() and "--submit" not in words
    assert ("k0=$(touch ran)" in words) == (as_comment == "bench ")


@pytest.mark.usefixtures("caught")
def test_a_row_whose_rerun_is_lower_has_no_rank_whatever_is_done_to_its_answers():
    submit_a_run()
    rows = read_rows(CHEAT / "predictions.jsonl")
    for changed in (rows, [row | {"prediction": row["prediction"] + " "} for row in rows]):
        write_rows(
            [row | {"usage": {"latency_s": 1e-9}} for row in changed], CHEAT / "predictions.jsonl"
        )
        assert (entry("cheat")["rank"], entry("honest")["rank"]) == (None, {"best": 1, "worst": 1})
        [board] = score("submissions/tills")
        assert cost_views(board)["t"]["charts"]["latency"]["front"] == ["honest"]
    write_rows(read_rows(HONEST / "predictions.jsonl"), CHEAT / "predictions.jsonl")
    assert entry("cheat")["rerun"]["outcome"] == "lower"

    again = shutil.copy(HONEST / "predictions.jsonl", "again.jsonl")
    bench("verify", CHEAT, write_rows(read_rows(again)[:8], "few.jsonl"), "--record --by B", code=2)
    bench("verify", CHEAT, again, "--record --by B")
    assert entry("cheat")["rank"] and entry("cheat")["rerun"]["outcome"] == "holds"


def test_a_rerun_speaks_only_for_the_tasks_that_were_run_again():
    Path("submissions/tills/suite.toml").write_text(SUITE + SUITE[15:].replace(".t]", ".u]"))
    submit_a_run()
    bench(f"run --suite tills {WINDOW} --task t -o again.jsonl")
    bench("verify", HONEST, "again.jsonl --record --by B")
    [row] = csv.DictReader(bench("score submissions/tills --format csv").stdout.splitlines())
    cells = [row[key] for key in ("provenance", "rerun", "t_rerun", "t_rerun_episodes", "u_rerun")]
    assert cells == ["self-reported", "", "holds", "40", ""]
    bench("site build --suite tills")
    pages = {
        at: Path("_site/boards/tills", at, "index.html").read_text()
        for at in ("", "tasks/t", "tasks/u")
    }
    assert [at for at, page in pages.items() if ">rerun holds<" in page] == ["tasks/t"]
    assert "of t alone, in 40 episodes" in pages[""] and "Nobody has rerun u" in pages[""]


@pytest.mark.usefixtures("caught")
def test_a_full_disk_loses_no_earlier_rerun(monkeypatch):
    before = {file.name: file.read_bytes() for file in CHEAT.iterdir()}
    bench(f"run --suite tills {WINDOW} -o again.jsonl")
    real = Path.open

    def on_a_full_disk(path, mode="r", *rest, **options):
        if "w" in mode and "rerun.jsonl" in path.name:
            raise OSError(28, "No space left on device")
        return real(path, mode, *rest, **options)

    monkeypatch.setattr(Path, "open", on_a_full_disk)
    assert (
        "No space" in bench("verify", CHEAT, "again.jsonl --record --by B --force", code=2).stderr
    )
    assert {file.name: file.read_bytes() for file in CHEAT.iterdir()} == before


def test_where_verify_gives_a_narrower_interval_than_compare_it_says_why():
    bench("run --suite tills -o p.jsonl --submit honest --author A", WINDOW)
    verified = bench("verify", HONEST, "p.jsonl").stdout
    assert "+0.0 [+0.0, +0.0]" in verified and "`bench compare` can be wider" in verified
    assert "+0.0 [+0.0, +0.0]" not in bench("compare p.jsonl", HONEST).stdout
    part = write_rows(read_rows("p.jsonl")[:40], "part.jsonl")
    assert "can be wider" not in bench("verify", HONEST, part).stdout
