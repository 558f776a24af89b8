import gzip
import json
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from urllib.request import urlopen

import pytest

from longturn.baselines.entries import Baseline, make_entry
from longturn.scoring.costs import pareto_front
from longturn.scoring.stats.ranks import Rank
from longturn.site import data as answers
from longturn.site.gather import gather
from longturn.site.pages import write_pages
from longturn.suites.suite import load_suite
from support import (
    BENCH,
    CHECKOUT,
    bench,
    bench_process,
    edit_metadata,
    own_suite,
    right_rows,
    scored,
    sequence_row,
    submitted,
)


def contents(folder="_site"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def page(path=""):
    return Path("_site", path, "index.html").read_text()


def rendered(path=""):
    """A page without the theme, since MkDocs takes most of a build's time."""
    if not Path("docs").exists():
        write_pages(gather([Path("submissions")], ["demo"]), Path("docs"))
    return Path("docs", path, "index.md").read_text()


def test_the_same_submissions_give_the_same_bytes_and_the_scores_of_the_command(submissions):
    bench("site build")
    first = contents()
    bench_process("site build")  # Another process orders its sets otherwise.
    assert contents() == first
    assert json.loads(Path("_site/data/demo.json").read_text())["boards"] == [scored(submissions)]
    assert "Its data is generated" in page()
    assert "reference baseline" in page("boards/demo")


def test_with_no_submissions_each_board_says_how_to_submit():
    assert "No entries yet" in rendered() and "bench run --suite demo" in rendered("boards/demo")


def test_an_invalid_submission_fails_by_name_and_the_last_site_stays(submissions):
    bench("site build")
    before = contents()
    (submissions / "demo/floor/predictions.jsonl").write_text("[]")
    assert "demo/floor" in bench("site build", code=1).stderr
    assert contents() == before
    assert sorted(path.name for path in Path().iterdir()) == ["_site", "submissions"]
    assert "demo/floor" in bench("site build --keep-going").stderr
    assert "demo/floor" in page() and not Path("_site/boards/demo/submissions/floor").exists()


def test_a_suite_whose_data_cannot_be_had_is_left_out_only_on_request(submissions):
    own_suite([sequence_row()], folder="submissions/mine")
    submitted([{"id": "mine/t/0/0", "prediction": "x"}])
    Path("submissions/mine/rows.jsonl").unlink()
    bench("site build", code=2)
    bench("site build --suite demo")
    assert "the suite mine" in bench("site build --keep-going").stderr
    assert "could not be loaded" in page("boards/mine") and "the suite mine" in page()


def test_a_stale_submission_is_listed_unranked(submissions):
    fingerprints = scored(submissions)["entries"][0]["metadata"]["fingerprints"]
    edit_metadata(submissions / "demo/bm25", fingerprints=fingerprints | {"niah": "v1:old"})
    bench("validate submissions", code=1)
    assert "run again: bm25" in bench("site build").stderr
    assert "v1:old" in rendered("boards/demo/submissions/bm25")
    last = json.loads(Path("docs/data/demo.json").read_text())["boards"][0]["entries"][-1]
    assert (last["name"], last["stale"], last["rank"], last["tasks"]) == ("bm25", True, None, {})


def test_names_that_differ_only_by_case_fail(submissions):
    edit_metadata(
        shutil.copytree(submissions / "demo/bm25", submissions / "demo/BM25"), name="BM25"
    )
    assert "name-taken" in bench("site build", code=1).stderr


@pytest.mark.parametrize("out", ["submissions", ".", "_site"])
def test_a_folder_with_files_of_yours_is_refused(submissions, out):
    bench("site build --suite dialong")
    Path("_site/CNAME").write_text("mine")
    before = contents(".")
    assert "no build wrote" in bench("site build --out", out, code=2).stderr
    assert contents(".") == before


def test_each_submission_adds_the_same_number_of_files():
    sizes = []
    for name in "abc":
        submitted(right_rows(), name)
        write_pages(gather([Path("submissions")], ["demo"]), Path(name))
        sizes.append(len(contents(name)))
    assert sizes[1] - sizes[0] == sizes[2] - sizes[1] == 13


def test_warnings_and_the_judge_show_on_a_submissions_page(server):
    server.script = lambda _: "Yes"
    bench("judge", submitted(right_rows("prefeval")), server.flags)
    shown = rendered("boards/demo/submissions/mine")
    assert "copied-references" in shown and "model-judged, by <b><bdi>scripted</bdi></b>" in shown


def test_the_pareto_front_holds_what_nothing_beats():
    assert pareto_front([(1, 10), (1, 5), (2, 10), (3, 30), (4, 20)]) == {(1, 10), (3, 30)}


def test_serve_serves_the_board(submissions):
    with subprocess.Popen(
        [BENCH, "site", "serve", "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            address = next(line.split()[1] for line in server.stdout if line.startswith("Open"))
            assert b"bm25-window" in urlopen(f"{address}boards/demo/").read()
        finally:
            server.kill()


def test_mkdocs_builds_strictly_in_a_checkout(submissions, monkeypatch):
    monkeypatch.setenv("GITHUB_REPOSITORY", "a/b")
    shutil.copy(CHECKOUT / "mkdocs.yml", ".")
    for folder in ("docs", "site"):
        shutil.copytree(CHECKOUT / folder, folder)
    command = [Path(sys.executable).with_name("mkdocs"), "build", "--strict"]
    subprocess.run(command, check=True)
    assert "bm25-window" in page("boards/demo")
    assert Path("site/hook.py").exists() and "github.com/a/b/fork" in page("submitting")
    (submissions / "demo/floor/predictions.jsonl").write_text("")
    assert b"demo/floor" in subprocess.run(command, capture_output=True, check=False).stderr
    assert "bm25-window" in page("boards/demo")
    bench("site build --keep-going")


def test_an_invalid_copy_does_not_evict_its_original(submissions):
    shutil.copytree(submissions / "demo/bm25", submissions / "demo/a-copy")
    [board] = gather([submissions], ["demo"], keep_going=True).boards
    assert [entry.name for entry in board.entries] == ["bm25", "bm25-window", "floor"]


def test_a_submission_outside_its_suites_folder_is_not_dropped_in_silence(submissions):
    (submissions / "demo").rename("loose")
    assert (
        "named for its suite" in bench("site build --suite demo --submissions loose", code=2).stderr
    )


def test_an_exact_tie_for_the_lead_names_both_entries():
    for name in ("one", "two"):
        submitted(right_rows(), name)
    assert "tie for the lead" in rendered() and "A tie for the lead" in rendered("boards/demo")
    assert re.search(r">one</a> and <a [^>]*>two<", rendered("boards/demo"))


def test_a_lead_that_holds_only_as_a_pair_says_so(submissions):
    submitted(right_rows())
    site = gather([submissions])
    unsure = [replace(entry, rank=Rank(1, 2)) for entry in site.boards[0].entries]
    write_pages(replace(site, boards=[replace(site.boards[0], entries=unsure)]), Path("docs"))
    shown = Path("docs/boards/demo/index.md").read_text()
    assert "Only as a pair" in shown and "which is stricter" in shown


@pytest.mark.parametrize(
    "origin",
    [
        "git@example.org:a/b.git",
        "https://me:secret@example.org/a/b",
        "ssh://git@example.org:22/a/b",
    ],
)
def test_the_site_leads_back_to_the_repository_that_it_is_built_from(submissions, origin):
    subprocess.run(f"git init -q && git remote add origin {origin}", shell=True, check=True)
    for step in ('href="https://example.org/a/b"', "https://example.org/a/b/fork", "git push"):
        assert step in rendered()
    link = "https://example.org/a/b/blob/HEAD/submissions/demo/bm25/predictions.jsonl"
    assert link in rendered("boards/demo/submissions/bm25") and "secret" not in rendered()


def test_a_row_made_by_publish_gives_its_predictions_and_a_command_that_works(monkeypatch):
    monkeypatch.setenv("GITHUB_REPOSITORY", "a/b")
    make_entry(Baseline("floor", "floor"), load_suite("demo"), Path("_baselines"))
    bench("site build --suite demo --submissions _baselines")
    shown = page("boards/demo/submissions/floor")
    link, command = re.search(
        r'(?s)Download <a href="(.*?)".*?<pre>bench (.*?)</pre>', shown
    ).groups()
    shutil.copy(Path("_site/boards/demo/submissions/floor", link), "floor.jsonl")
    assert "floor on demo" in bench(command).stdout
    assert "https://github.com/a/b" in page()


def test_a_killed_build_leaves_nothing_once_the_next_has_run(submissions):
    kept = Path("._site-february/notes.txt")
    kept.parent.mkdir()
    kept.touch()
    before = set(Path().iterdir())
    with subprocess.Popen([BENCH, "site", "build", "--suite", "demo"]) as building:
        while not list(Path().glob("._site-*/docs")) and building.poll() is None:
            time.sleep(0.01)
        building.send_signal(signal.SIGSTOP)
        assert "Another command" in bench("site build --suite demo", code=2).stderr
        building.kill()
    assert list(Path().glob("._site-*/docs"))
    bench("site build --suite demo")
    assert set(Path().iterdir()) - before == {Path("_site")} and kept.exists()


def shown_answers(name):
    files = list(Path("docs/data/demo/answers", name).glob("*.bin"))
    shown = [each for file in files for each in json.loads(gzip.decompress(file.read_bytes()))]
    return shown, sum(file.stat().st_size for file in files)


def test_an_entrys_answers_are_shortened_to_fit_its_share_of_the_site(submissions, monkeypatch):
    noise, rows = random.Random(0), right_rows("qasper")
    letters = [chr(code) for code in (*range(1, 9), *range(0x4E00, 0x9FFF))]
    submitted([row | {"prediction": "".join(noise.choices(letters, k=20_000))} for row in rows])
    rendered()
    shown, size = shown_answers("mine")
    assert size <= answers.ANSWER_BYTES * len(rows)
    assert [line for text, line in shown if len(text) > 100] == list(range(1, len(rows) + 1))
    copied = [file.stem for file in Path("docs/data/demo/predictions").iterdir()]
    assert "bm25" in copied and "mine" not in copied

    whole, size = shown_answers("bm25")
    assert all(isinstance(each, str) or each[1] == 0 for each in whole)
    monkeypatch.setattr(answers, "SITE_BYTES", 4 * int(0.9 * size))
    shutil.rmtree("docs")
    rendered()
    assert shown_answers("bm25")[1] <= 0.9 * size
