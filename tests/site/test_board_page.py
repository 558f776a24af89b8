"""The board, and its page for each task."""

import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from crowd import name_of
from looking import PHONE, is_in_sight, is_within
from sample import LONG_METHOD


def names(page):
    return page.locator(".lt-board tbody tr:visible th a")


def test_sorting_searching_and_filtering_are_kept_in_the_address(page):
    page.goto("./")
    page.get_by_role("button", name="dialong").click()
    expect(names(page)).to_have_text(["hostile", "bm25", "bm25-window", "floor", "only+niah.md"])
    page.get_by_role("button", name="dialong").click()
    page.get_by_label("Filter the board").select_option("baselines")
    page.get_by_label("Search the board").fill("BM25")
    expect(names(page)).to_have_text(["bm25-window", "bm25"])
    page.goto(page.url)
    expect(names(page)).to_have_text(["bm25-window", "bm25"])
    expect(page.get_by_role("status")).to_have_text("2 of 5 entries match.")


def test_the_board_reads_without_javascript(browser, home):
    page = browser.new_context(java_script_enabled=False).new_page()
    page.goto(f"{home}boards/demo/")
    expect(names(page)).to_have_count(5)
    expect(page.locator(".lt-cards")).to_contain_text("Not above a baseline")
    expect(page.get_by_label("Search the board")).to_be_hidden()
    page.get_by_role("link", name="niah", exact=True).first.click()
    expect(page.locator(".lt-board")).to_contain_text("Retention gap")


def test_a_search_ignores_accents_and_goes_along_to_a_task(crowded):
    crowded.goto("./")
    crowded.get_by_label("Search the board").fill("jose nunez")
    crowded.locator(".lt-views").get_by_text("qmsum").click()
    expect(crowded.locator(".lt-board tbody tr:visible th a")).to_have_text([name_of(7)])


def test_every_table_of_a_task_follows_the_search(page):
    page.goto("../talks/tasks/t/")
    page.get_by_label("Search the board").fill("zep")
    expect(page.locator(".lt-table tbody tr:visible th a")).to_have_text(["zep", "zep"])


def test_one_filter_hides_the_baselines_and_keeps_the_imported_runs(page):
    page.goto("../talks/")
    page.get_by_label("Filter the board").select_option(label="Hide the baselines")
    expect(names(page)).to_have_text(["zep", "wordy", "old"])
    expect(page.locator(".lt-categories tbody tr:visible a")).to_have_text(["zep", "wordy"])


def test_entries_that_lack_a_task_have_a_table_of_their_own_without_dashes(page):
    page.goto("../errands/")
    part = page.locator(".lt-filtered", has_text="only 8k, with their ranks in that task")
    expect(part.locator("tbody th a")).to_have_text(["small"])
    expect(page.locator(".lt-board td:not(.lt-rank)", has_text="–")).to_have_count(0)
    page.get_by_label("Search the board").fill("fading")
    expect(part).to_be_hidden()


def test_an_overall_score_that_is_not_above_the_controls_is_marked(crowded, entries):
    crowded.goto("./")
    rows = crowded.locator(".lt-board").first.locator("tr:has(td:nth-child(3) .lt-below) th a")
    marked = set(rows.all_inner_texts())
    assert marked == {name for name, entry in entries.items() if entry["above_control"] is False}
    assert "kv-ivf" in marked and name_of(0) not in marked


def test_a_lead_that_is_not_above_the_control_is_not_called_real(page):
    page.goto("../talks/")
    expect(page.locator(".lt-cards .lt-big").nth(1)).to_have_text("Not above the control")
    expect(page.locator(".lt-cards .lt-below")).to_be_visible()


def test_on_a_phone_a_rows_model_and_method_can_be_read(page):
    page.set_viewport_size(PHONE)
    page.goto("../talks/")
    method = page.get_by_text(LONG_METHOD)
    assert is_within(method.bounding_box(), page.locator("th", has=method).bounding_box())


def test_each_task_and_its_headline_are_explained(crowded):
    crowded.goto("./")
    expect(crowded.locator(".lt dl").last).to_contain_text("The geometric mean of ROUGE-1")
    expect(crowded.locator(".lt dl").last).to_contain_text("Summarise what meetings said")


@pytest.mark.parametrize("path", ["./", "retention/"])
def test_on_a_phone_a_table_scrolls_and_keeps_its_names(crowded, path):
    crowded.set_viewport_size(PHONE)
    crowded.goto(path)
    box = crowded.locator(".lt-wide:visible").first
    box.evaluate("box => box.scrollTo(9999, 0)")
    assert is_within(box.locator("tbody th").first.bounding_box(), box.bounding_box())
    assert crowded.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize("width", [390, 900, 1700])
def test_the_head_sticks_and_never_covers_the_focus(crowded, width):
    crowded.set_viewport_size({"width": width, "height": 800})
    crowded.goto("./")
    board = crowded.locator(".lt-board").first
    board.locator("tbody a").nth(14).focus()
    board.locator("tbody a").nth(14).evaluate("link => link.scrollIntoView({block: 'center'})")
    for _ in range(14 + board.locator("thead button").count()):
        crowded.keyboard.press("Shift+Tab")
        assert is_in_sight(crowded.locator(":focus")), crowded.locator(":focus").inner_text()
    board.locator("tbody a").nth(40).focus()
    assert is_in_sight(board.get_by_role("button", name="Submission"))


def test_a_board_with_one_task_shows_its_categories_and_no_tab_for_that_task(page):
    page.goto("../talks/")
    heads = page.locator(".lt-categories thead button")
    expect(heads).to_have_text(["Submission", "other", "temporal"])
    expect(page.locator(".lt-views")).to_have_count(0)


EMPTY_COLUMNS = """tables => tables.flatMap(table => {
  const rows = [...table.tBodies[0].rows];
  const isEmpty = ({ cellIndex }) => rows.every(r => /^–?$/.test(r.cells[cellIndex].innerText));
  const heads = [...table.tHead.rows[0].cells].filter(head => head.checkVisibility());
  return heads.filter(isEmpty).map(head => head.innerText);
})"""


@pytest.mark.parametrize(
    ("suite", "row"), [("talks", "zep"), ("origins", "acme"), ("errands", "small"), ("mine", "a")]
)
def test_no_table_has_a_column_with_nothing_in_it(page, suite, row):
    task = "8k" if suite == "errands" else "t"
    for path in ("", f"tasks/{task}/", "retention/", f"submissions/{row}/"):
        page.goto(f"../{suite}/{path}")
        assert page.locator(".lt-table:visible").evaluate_all(EMPTY_COLUMNS) == [], path


def test_only_a_leader_that_gives_a_cost_has_a_card_for_it(page):
    for suite, cards in (("mine", []), ("origins", ["What it costs"])):
        page.goto(f"../{suite}/")
        headings = ["Who leads", "Is the lead real?", *cards]
        expect(page.locator(".lt-cards h2")).to_have_text(headings)


@pytest.mark.parametrize("path", ["talks/", "origins/", "talks/tasks/t/", "errands/tasks/8k/"])
def test_a_board_says_no_sentence_twice(page, path):
    page.goto(f"../{path}")
    sentences = Counter(re.split(r"\.\s|\n", page.locator(".lt article").inner_text()))
    assert [
        s for s, times in sentences.items() if times > 1 and len(s.split()) > 9 and "·" not in s
    ] == []
    assert page.get_by_text("may not come from").or_(page.get_by_text("may come from")).count() < 2
