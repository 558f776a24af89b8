import pytest
from playwright.sync_api import expect

from crowd import FORGETTING, name_of
from longturn.scoring.report.numbers import number
from looking import middle_of, of_each_trace, plotted


def chips(page):
    return page.locator(".lt-chips button")


def test_retention_opens_on_every_entry_and_draws_who_forgets_most(crowded, entries):
    crowded.goto("retention/")
    having = {name: e["tasks"]["niah"] for name, e in entries.items() if "niah" in e["tasks"]}
    expect(crowded.locator(".lt-heat:visible tbody tr")).to_have_count(len(having))
    expect(crowded.get_by_role("status")).to_contain_text(f"4 of {len(having)}")
    most = sorted(having, key=lambda name: -having[name]["retention_gap"]["value"])[:4]
    assert list(plotted(crowded)) == most
    assert set(most) <= {"bm25-window", *map(name_of, FORGETTING)}


def test_a_curve_is_added_on_a_choice_up_to_a_stated_limit_and_keeps_its_colour(crowded):
    crowded.goto("retention/")
    crowded.get_by_label("A submission to add").focus()
    for _ in range(9):
        crowded.keyboard.press("ArrowDown")
    expect(chips(crowded)).to_have_count(4)
    for count in range(5, 9):
        crowded.get_by_role("button", name="Add", exact=True).click()
        expect(chips(crowded)).to_have_count(count)
    expect(crowded.get_by_role("status")).to_contain_text("8 is the limit")
    expect(crowded.get_by_role("button", name="Add", exact=True)).to_be_disabled()
    expect(crowded.locator(".lt-chart").first.locator(".trace")).to_have_count(8)
    before = of_each_trace(crowded, "line.color")
    chips(crowded).first.click()
    expect(crowded.locator(".lt-chart").first.locator(".trace")).to_have_count(7)
    assert of_each_trace(crowded, "line.color").items() < before.items()


def test_a_curves_numbers_are_the_commands(crowded, entries):
    crowded.goto("retention/?show=kv-ivf&task=qasper")
    slices = entries["kv-ivf"]["tasks"]["qasper"]["slices"]
    scores = [
        s["metrics"]["f1"] for n, s in slices.items() if n.startswith("dist") and s["episodes"] > 1
    ]
    wanted = ["{} ({} to {})".format(*map(number, e.values())) for e in scores]
    assert [words.rpartition(": ")[2] for words in plotted(crowded)["kv-ivf"]] == wanted
    crowded.locator(".lt-chart .point").first.hover(force=True)
    expect(crowded.locator(".lt-readout").first).to_contain_text(wanted[0])


def test_a_link_to_a_removed_submissions_curve_says_so_and_shows_the_others(crowded):
    crowded.goto("retention/?show=gone,kv-ivf")
    expect(crowded.get_by_role("alert")).to_contain_text("gone is not on this board")
    assert list(plotted(crowded)) == ["kv-ivf"]


def test_retention_marks_the_window_and_the_human_line_and_takes_more_series(page):
    page.goto("retention/?show=bm25&task=dialong")
    chart = page.locator('[data-chart="dialong-accuracy"]')
    expect(chart).to_contain_text("human 84.0")
    expect(chart).to_contain_text("window")
    page.get_by_label("A submission to add").select_option("floor")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(chart.locator(".trace")).to_have_count(2)
    page.get_by_label("Remove bm25").click()
    expect(chart.locator(".trace")).to_have_count(1)
    assert "show=floor" in page.url


def test_the_board_of_dialong_has_the_published_human_line(page):
    page.goto("../dialong/retention/")
    expect(page.locator('[data-chart="memory-accuracy"]')).to_contain_text("human 84.0 (published)")


def test_chosen_entries_that_lack_the_task_are_named(page):
    page.goto("retention/?show=bm25,only%2Bniah.md")
    expect(page.get_by_role("status")).to_have_text("Showing 2 of 5.")
    page.locator("select[name=task]").select_option("qasper")
    wanted = "Showing 1 of 4. only+niah.md has no score in qasper."
    expect(page.get_by_role("status")).to_have_text(wanted)


def test_a_band_names_both_of_its_edges_and_the_window_stands_at_its_tick(page):
    page.goto("retention/?task=niah")
    heads = page.locator(".lt-heat:visible thead button")
    expect(heads).to_contain_text(["500 to 1k", "1k to 2k"])
    chart = page.locator('[data-chart="niah-distance"]')
    tick, window = chart.locator(".xtick", has_text="1k"), chart.locator(".shapelayer path").last
    assert middle_of(window) == pytest.approx(middle_of(tick), abs=2)
    section = page.locator("section[data-task=niah]")
    expect(section).to_contain_text("A row has none if it is not significantly above chance")


def test_shades_run_to_100_however_low_the_scores_are(crowded):
    crowded.goto("retention/?task=niah")
    cells = crowded.locator(".lt-cell:visible").evaluate_all(
        "all => all.map(c => [+c.dataset.sort, 100 * c.style.getPropertyValue('--v')])"
    )
    assert cells and all(shade == pytest.approx(score, abs=0.51) for score, shade in cells)


def test_a_task_without_distances_has_no_empty_section_of_curves(page):
    page.goto("../origins/retention/")
    expect(page.locator(".lt-result")).not_to_have_attribute("hidden", "")
    expect(page.get_by_role("heading", name="Curves")).to_be_hidden()
