"""Who ran each row, which rows compare, and what came of a rerun."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from crowd import write_entry
from longturn.scoring import score
from longturn.site.gather import gather
from longturn.site.lead import lead_of
from longturn.site.pages import write_pages
from looking import plotted
from sample import CAVEAT
from support import bench, own_suite, right_rows

BOARD = "../origins/"


def names(page):
    return page.locator(".lt-board tbody tr:visible th a")


@pytest.mark.parametrize("path", ["", "tasks/t/"])
def test_each_row_says_who_ran_it_with_which_reader_and_on_whose_word(page, path):
    page.goto(BOARD + path)
    said = {
        "acme": "imported.*run by Acme, its makers.*Setup 1 · answers written by m2",
        "honest": "rerun holds.*Setup 2 .*Rerun by Bo on the same questions",
        "rival": "imported.*run by Acme, a competitor.*Setup 1",
        "silent": "self-reported.*reader not stated",
        "bm25": "run by this board.*\nno reader",
        "copied": "rerun lower.*by Ann and 1 more.*Setup 2 .* by m1.*25.0 where it claims 100",
    }
    expect(names(page)).to_have_text(list(said))
    for row, pattern in zip(page.locator(".lt-board tbody th").all(), said.values(), strict=True):
        assert re.search(pattern, row.inner_text(), re.DOTALL), row.inner_text()


@pytest.mark.parametrize(
    ("choice", "kept"),
    [
        ("Run by this board", ["bm25"]),
        ("Rerun", ["honest", "copied"]),
        ("Self-reported", ["silent"]),
        ("Imported", ["acme", "rival"]),
        ("Hide rows that failed a rerun", ["acme", "honest", "rival", "silent", "bm25"]),
    ],
)
def test_the_board_is_filtered_by_who_vouches_for_a_row(page, choice, kept):
    page.goto(BOARD)
    page.get_by_label("Filter by who vouches for a row").select_option(label=choice)
    expect(names(page)).to_have_text(kept)


def test_grouping_by_setup_goes_with_a_search_and_is_kept_in_the_address(page):
    page.goto(BOARD)
    page.get_by_label("Group the rows").select_option("setup")
    page.goto(page.url)
    expect(names(page)).to_have_text(["acme", "rival", "honest", "copied", "silent", "bm25"])
    headings = page.locator(".lt-group:visible")
    expect(headings).to_contain_text(["run by Acme", "Setup 2: m1", "a setup of its own"])
    page.get_by_label("Search the board").fill("rival")
    expect(headings).to_have_text(["Setup 1: m2; prompt: Short; run by Acme."])


@pytest.mark.parametrize(
    "path",
    [
        "",
        "cost/",
        "compare/?a=copied",
        "examples/?submission=copied",
        "submissions/copied/",
    ],
)
def test_a_lower_rerun_shows_wherever_the_score_stands(page, path):
    page.goto(BOARD + path)
    expect(page.locator(".lt .lt-warn", has_text="rerun lower").first).to_be_visible()
    if path == "cost/":
        assert any("copied (rerun lower)" in each for each in plotted(page)["other entries"])


def test_compare_names_the_metric_links_to_both_rows_and_says_when_setups_differ(page):
    page.goto(f"{BOARD}compare/?a=honest&b=acme")
    expect(page.locator(".lt-differences tbody th")).to_contain_text("strict recall")
    expect(page.locator(".lt-caution")).to_contain_text("differ in how they were run")
    page.locator("select[name=b]").select_option("silent")
    expect(page.locator(".lt-caution")).to_contain_text("do not both state")
    page.locator("select[name=b]").select_option("copied")
    expect(page.locator(".lt-caution")).to_be_hidden()
    expect(page.locator(".lt-sides a")).to_have_text(["honest", "copied"])
    page.locator(".lt-sides a").last.click()
    expect(page.get_by_role("region", name="The rerun")).to_contain_text("−75.0")


def test_the_leaders_card_and_the_first_page_say_when_the_first_two_differ_in_setup(page):
    for path in (BOARD, "../../"):
        page.goto(path)
        expect(page.locator(".lt")).to_contain_text("differ in their reader, prompt and harness")


@pytest.mark.parametrize(("reader", "verdict"), [("m1", "Yes"), ("m2", "Not like for like")])
def test_a_lead_is_called_real_only_over_a_row_that_is_not_known_to_differ(reader, verdict):
    rows = [{"context": f"Text {n}.", "question": "Code?", "answer": f"c{n}"} for n in range(30)]
    own_suite(rows, folder=Path("submissions/mine"))
    right, setup = right_rows(suite="mine"), {"reader": "m1", "prompt": "the task's"}
    wrong = [row | {"prediction": "?"} for row in right]
    write_entry("submissions", "first", right, "mine", **setup)
    write_entry("submissions", "second", wrong, "mine", **setup | {"reader": reader})
    assert lead_of(score("submissions/mine")[0]).verdict == verdict
    write_pages(gather([Path("submissions")]), Path("docs"))
    home = Path("docs/index.md").read_text()
    assert ("not like for like" in home, "is significant" in home) == (reader > "m1", reader < "m2")


def test_a_rerun_that_holds_looks_unlike_a_self_reported_row(page):
    for path in ("", "cost/"):
        page.goto(BOARD + path)
        marks = [page.locator(".lt-mark", has_text=each) for each in ("holds", "self-reported")]
        colours = {
            each.evaluate("mark => getComputedStyle(mark).backgroundColor") for each in marks
        }
        assert len(colours) == 2


@pytest.mark.parametrize(
    "path",
    [
        "../../",
        "",
        "?sort=name",
        "tasks/t/",
        "retention/",
        "cost/",
        "compare/",
        "examples/?submission=zep",
        "submissions/zep/",
    ],
)
def test_a_caveat_stands_wherever_the_score_does(page, path):
    page.goto(f"../talks/{path}")
    expect(page.locator(".lt-caveat:visible").first).to_have_text(CAVEAT)


@pytest.mark.parametrize("form", ["text", "csv", "json", "markdown", "latex"])
def test_every_download_has_the_caveat_and_what_the_runs_own_judge_passed(folder, form):
    printed = bench("score --format", form, folder / "talks/zep", folder / "talks/wordy").stdout
    assert CAVEAT in printed and "87.5" in printed


@pytest.mark.parametrize("path", ["", "tasks/t/"])
def test_what_a_runs_own_judge_passed_stands_beside_the_headline(page, path):
    page.goto(f"../talks/{path}")
    cell = page.locator(".lt-board tr", has_text="zep").locator(".lt-reported")
    expect(cell).to_have_text(re.compile(r"87\.5 .* to .*A kind judge"))


@pytest.mark.parametrize("path", ["retention/", "cost/", "compare/", "examples/"])
def test_a_link_to_a_task_that_is_gone_says_so(page, path):
    page.goto(f"{path}?task=gone")
    expect(page.locator(".lt-message")).to_contain_text("the task “gone”, which is not here")
