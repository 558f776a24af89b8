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
