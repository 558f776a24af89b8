from playwright.sync_api import expect

from looking import plotted


def test_errands_comes_first_with_its_chart_of_score_by_length(page):
    page.goto("../../")
    first = page.locator(".lt-boards section").first
    expect(first.locator("h2")).to_have_text("errands")
    expect(first.locator(".xtick")).to_have_text(["8k", "32k", "128k"])
    assert [len(points) for points in plotted(page).values()] == [3, 3, 1]
    expect(first.locator("tbody .lt-key")).to_have_text(["●", "■", "▲"])


def test_a_later_round_is_named_beside_the_commands_that_enter_the_first(page):
    page.goto("../../")
    expect(page.locator(".lt-note", has_text="drawn afresh").locator("a")).to_have_text("errands-2")
    expect(page.locator(".lt dd", has_text="A fresh draw of errands")).to_have_count(1)


def test_a_lead_that_is_not_above_the_control_is_marked_beside_the_control(page):
    page.goto("../../")
    talks = page.locator(".lt-boards section", has=page.get_by_role("heading", name="talks"))
    expect(talks).to_contain_text(
        "zep leads, with a score that is not significantly above the control"
    )
    expect(talks.locator("tbody th a")).to_have_text(["shortcut", "zep", "wordy", "floor"])
    expect(talks.locator(".lt-below")).to_have_count(3)


def test_a_board_with_no_entries_has_a_link_but_no_card_and_no_tab(page):
    page.goto("../../")
    shown = ["errands", "multi-turn123", "dialong", "mine", "origins", "talks", "demo"]
    expect(page.locator(".lt-boards h2")).to_have_text(shown)
    expect(page.locator(".md-tabs__item")).to_have_text(["Home", *shown, "Docs"])
    page.locator(".lt dt").get_by_role("link", name="locomo").click()
    expect(page.locator(".lt")).to_contain_text("bench run --suite locomo")


def test_the_board_of_multi_turn123_shows_each_of_its_tasks(page):
    page.goto("../multi-turn123/")
    expect(page.locator(".lt-board tbody td b")).to_have_count(5)
