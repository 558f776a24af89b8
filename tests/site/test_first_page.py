import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from crowd import write_entry
from longturn.scoring import score
from longturn.site.gather import gather
from longturn.site.lead import lead_of
from longturn.site.pages import write_pages
from sample import EMPTY, SHOWN
from support import own_suite, right_rows


def line_of(page, suite):
    page.goto("../../")
    return page.locator(".lt-boards section", has=page.locator(f"h2 a[href='boards/{suite}/']"))


def test_the_boards_stand_in_the_files_order_and_only_those_with_entries_have_a_tab(page):
    page.goto("../../")
    expect(page.locator(".lt-boards h2 a")).to_have_text([*SHOWN, *EMPTY])
    expect(page.locator(".md-tabs__item")).to_have_text(["Home", *SHOWN, "Guide", "Reference"])


def test_a_board_says_who_leads_with_what_score_and_how_sure_that_is(page):
    expect(line_of(page, "errands")).to_contain_text("fading leads with 76.7 (")
    expect(line_of(page, "errands")).to_contain_text("It has no rival yet.")
    expect(line_of(page, "origins")).to_contain_text("acme leads with 75.0 (")
    expect(line_of(page, "origins")).to_contain_text("The lead is not like for like.")


def test_a_board_of_baselines_says_whom_it_is_for_and_how_to_be_the_first(page):
    line = line_of(page, "multi-turn123")
    expect(line).to_contain_text("For KV-cache methods")
    expect(line).to_contain_text("This board has only baselines so far. The best, bm25, scores")
    expect(line).not_to_contain_text("lead")
    line.get_by_role("link", name="Submit the first entry").click()
    expect(page.locator("#enter + ol")).to_contain_text("bench run --suite multi-turn123")
    expect(page.locator(".lt")).not_to_contain_text("Who leads")


def test_a_board_with_no_entries_has_one_line(page):
    expect(line_of(page, "errands-2")).to_contain_text("A fresh draw of errands")
    line_of(page, "locomo").get_by_role("link", name="Submit the first entry").click()
    expect(page.locator(".lt")).to_contain_text("bench run --suite locomo")


def test_a_lead_that_is_not_above_the_control_is_marked_beside_the_control(page):
    talks = line_of(page, "talks")
    expect(talks).to_contain_text("That is not significantly above the control.")
    expect(talks.locator("tbody th a")).to_have_text(["shortcut", "zep", "wordy", "floor"])
    expect(talks.locator(".lt-below")).to_have_count(3)


def test_a_bar_runs_to_100(page):
    bar = line_of(page, "origins").locator("tr", has_text="bm25").locator(".lt-bar")
    assert "--v:16.7%" in bar.get_attribute("style")


@pytest.mark.parametrize(("known", "verdict"), [(10, "Not above a baseline"), (30, "Yes")])
def test_a_baseline_never_leads(known, verdict):
    rows = [{"context": f"Text {n}.", "question": "Code?", "answer": f"c{n}"} for n in range(30)]
    path = own_suite(rows, folder=Path("submissions/mine"))
    path.write_text(path.read_text().replace('"mine"', '"mine"\nbaselines = ["bm25"]'))
    right = right_rows(suite="mine")
    for name, count in (("bm25", 15), ("theirs", known)):
        answers = right[:count] + [row | {"prediction": "?"} for row in right[count:]]
        write_entry("submissions", name, answers, "mine")
    lead = lead_of(score("submissions/mine")[0])
    assert ([entry.name for entry in lead.leaders], lead.verdict) == (["theirs"], verdict)
    write_pages(gather([Path("submissions")]), Path("docs"))
    for page in ("docs/index.md", "docs/boards/mine/index.md"):
        assert bool(re.search("leads with|Who leads", Path(page).read_text())) == (verdict == "Yes")


def test_the_board_of_multi_turn123_shows_each_of_its_tasks(page):
    page.goto("../multi-turn123/")
    expect(page.locator(".lt-board tbody td b")).to_have_count(5)
