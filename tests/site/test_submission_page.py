import re

from playwright.sync_api import expect

from support import HOSTILE


def test_a_hostile_submission_shows_as_typed(page):
    page.goto("submissions/hostile/")
    for selector in (".lt-text", ".lt pre >> nth=0"):
        assert page.locator(selector).text_content() == HOSTILE
    page.get_by_role("link", name="example.org").hover()
    page.goto("examples/?submission=hostile&task=qasper")
    assert page.locator(".lt-examples dd").nth(1).text_content() == HOSTILE
    page.goto("compare/?a=hostile&b=<img src=x onerror=window.hacked=1>")
    expect(page.get_by_role("alert")).to_contain_text("<img src=x")


def test_each_field_is_isolated_and_authors_are_a_list(crowded):
    crowded.goto("submissions/odd/")
    assert crowded.locator(".lt-text").evaluate("p => getComputedStyle(p).direction") == "rtl"
    expect(crowded.locator(".lt dd li bdi")).to_have_text(["Turing, Alan", "Hopper, Grace"])


def test_a_stale_entry_offers_no_command_that_would_fail(page):
    page.goto("../talks/submissions/old/")
    expect(page.locator(".lt")).to_contain_text("cannot be scored on today’s data")
    expect(page.locator(".lt")).not_to_contain_text("bench score")


def test_an_entry_without_a_command_says_so(page):
    page.goto("../talks/submissions/wordy/")
    expect(page.locator(".lt")).to_contain_text("Its authors give no command")
    expect(page.locator(".lt")).to_contain_text("That is not significantly above the control.")


def test_a_row_that_may_be_first_has_the_checks_warning_and_one_that_was_rerun_has_not(page):
    page.goto("submissions/hostile/")
    expect(page.locator(".lt-problems")).to_contain_text("needs-rerun")
    expect(page.locator(".lt-problems")).to_contain_text("verify submissions/demo/hostile")
    for path in ("submissions/bm25/", "../origins/submissions/honest/"):
        page.goto(path)
        expect(page.locator(".lt")).not_to_contain_text("needs-rerun")


def test_a_withheld_value_in_the_command_is_explained(page):
    page.goto("../mine/submissions/a/")
    expect(page.locator(".lt")).to_contain_text("WITHHELD stands for a value that was not")
    page.goto("submissions/bm25/")
    expect(page.locator(".lt")).not_to_contain_text("WITHHELD")


def test_a_gap_between_unlike_questions_has_its_caveat_once_and_reach_is_a_sentence(page):
    page.goto("submissions/bm25-window/")
    expect(page.get_by_text("may simply be harder")).to_have_count(1)
    expect(page.get_by_text("may simply be harder")).to_contain_text("also holds in qasper,")
    expect(page.get_by_text("may simply be harder")).not_to_contain_text("dialong")
    reaches = re.findall(r"Its reach [^.]*", page.locator(".lt").inner_text())
    sentence = (
        r"Its reach is (at least )?[\d,]+ tokens(, with an interval from [\d,]+ (to .*|upward))?"
    )
    assert reaches and all(re.fullmatch(sentence, each) for each in reaches)
