import re

import pytest
from playwright.sync_api import expect

from looking import hold


def show_all(page):
    while (more := page.get_by_role("button", name="Show more")).is_visible():
        more.click()


def test_compare_lists_every_question_that_differs_by_side_and_slice(crowded):
    crowded.goto("compare/?a=kv-ivf&b=bm25-window&task=niah")
    wins, losses = map(int, re.findall(r"on (\d+)", crowded.get_by_role("status").inner_text()))
    assert wins > 3 and wins + losses > 20
    show_all(crowded)
    expect(crowded.locator(".lt-examples article")).to_have_count(wins + losses)
    crowded.get_by_label("Show").select_option("a")
    expect(crowded.locator(".lt-examples article")).to_have_count(min(wins, 20))
    show_all(crowded)
    expect(crowded.locator(".lt-examples article")).to_have_count(wins)
    scores = list(map(float, crowded.locator(".lt-examples dt b").all_inner_texts()))
    assert [a > b for a, b in zip(scores[::2], scores[1::2], strict=True)] == [True] * wins
    crowded.get_by_label("Slice").select_option("delayed")
    expect(crowded.get_by_role("status")).to_contain_text("Of 32 questions")


def test_neither_of_two_right_or_two_wrong_answers_is_the_better(page):
    """A right answer of `wordy` lacks one word of twelve, and a wrong one holds one."""
    page.goto("../talks/compare/?a=wordy&b=zep")
    expect(page.get_by_role("status")).to_have_text(
        "Of 24 questions, A does better on 0 and B on 6. "
        "A has 12 marked “high overlap” and 12 “low overlap”, "
        "and B has 18 marked “high overlap” and 6 “low overlap”."
    )
    page.get_by_label("Show").select_option(label="Both: low overlap (6)")
    marks = page.locator(".lt-examples dt .lt-mark")
    expect(marks).to_have_text(["low overlap"] * 12)
    page.get_by_label("Show").select_option(label="B: high overlap, A: low overlap (6)")
    expect(marks).to_have_text(["low overlap", "high overlap"] * 6)


def test_a_summary_is_neither_right_nor_wrong(page):
    page.goto("compare/?a=bm25&b=floor&task=qmsum")
    expect(page.locator(".lt-examples article").first).to_be_visible()
    expect(page.locator(".lt-examples dt .lt-mark")).to_have_count(0)
    expect(page.get_by_role("status")).not_to_contain_text("wrong")


def test_on_dialong_the_misjudged_facts_are_marked_and_no_filter_asks_for_a_wrong_answer(page):
    page.goto("compare/?a=hostile&b=floor&task=dialong")
    expect(page.get_by_role("status")).to_have_text(
        "Of 64 questions, A does better on 64 and B on 0."
    )
    expect(page.locator("select[name=side]")).not_to_contain_text("wrong")
    card = page.locator(".lt-examples article").first
    true = re.findall(r"\d+", card.locator("dd").nth(1).inner_text())
    facts = card.locator("dd").first.locator("li").all_inner_texts()
    marked = [fact.endswith("B misjudged it") for fact in facts]
    assert marked == [fact.partition(".")[0] not in true for fact in facts] and any(marked)
    expect(card).not_to_contain_text("A misjudged")


def test_a_choice_that_another_task_lacks_leaves_the_link(page):
    page.goto("compare/?a=bm25&b=floor&task=niah&side=only-a&slice=delayed")
    expect(page.locator("select[name=side]")).to_have_value("only-a")
    page.locator("select[name=task]").select_option("qmsum")
    expect(page.locator(".lt-examples article").first).to_contain_text("demo/qmsum/")
    assert "side=" not in page.url and "slice=delayed" in page.url


def test_another_task_keeps_the_readers_place_and_focus(page):
    held = hold(page, "**/questions/qasper.json")
    page.goto("compare/?a=bm25&b=bm25-window")
    task = page.locator("select[name=task]")
    expect(task).to_be_visible()
    task.focus()
    task.evaluate("select => select.scrollIntoView()")
    place = task.bounding_box()
    page.keyboard.press("ArrowDown")
    expect(page.get_by_text("Loading…")).to_be_visible()
    assert task.bounding_box() == place
    held().continue_()
    expect(page.locator(".lt-examples article").first).to_contain_text("demo/qasper/")
    expect(task).to_be_focused()
    assert task.bounding_box() == place


def test_a_copied_link_names_both_of_its_pair(crowded, entries):
    crowded.goto("compare/")
    crowded.locator("select[name=b]").select_option("kv-ivf")
    assert f"a={next(iter(entries))}" in crowded.url and "b=kv-ivf" in crowded.url


@pytest.mark.parametrize(
    "path", ["compare/?a=gone", "compare/?b=gone", "examples/?submission=gone"]
)
def test_a_link_to_a_removed_submission_says_so_and_shows_no_other(crowded, path):
    crowded.goto(path)
    expect(crowded.get_by_role("alert")).to_contain_text("gone is not on this board")
    expect(crowded.locator(".lt-result")).to_be_hidden()


def test_a_load_that_hangs_and_then_fails_never_shows_the_last_pair(browser, crowd_home):
    page = browser.new_page()
    held = hold(page, "**/sums/kv-ivf.json")
    page.goto(f"{crowd_home}boards/demo/compare/?a=floor&b=bm25-window")
    expect(page.locator(".lt-differences")).to_be_visible()
    page.locator("select[name=b]").select_option("kv-ivf")
    expect(page.get_by_text("Loading…")).to_be_visible()
    expect(page.locator(".lt-differences")).to_be_hidden()
    held().fulfill(status=503)
    expect(page.get_by_role("alert")).to_contain_text("Could not load")
    expect(page.locator(".lt-differences")).to_be_hidden()
    page.close()
