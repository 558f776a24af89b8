"""Scores by length and by category: on the site, in the terminal and in the downloads."""

import csv
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from playwright.sync_api import expect

from crowd import write_entry
from looking import PHONE, middle_of, of_each_trace, plotted
from support import bench, own_suite, right_rows, serving, write_rows


def cells(table):
    script = (
        "rows => rows.map(r => [...r.cells].map(c => (c.querySelector('a, b') ?? c).textContent))"
    )
    return table.locator("tbody tr").evaluate_all(script)


def test_one_systems_rows_on_two_suites_make_one_curve_and_one_table(page):
    page.goto("../errands/length/")
    assert cells(page.locator(".lt-sortable")) == [
        ["fading", "100.0", "80.0", "50.0", "0.0"],
        ["shortcut", "0.0", "0.0", "0.0", "–"],
        ["small", "50.0", "–", "–", "–"],
    ]
    scores = {"fading": [100, 80, 50, 0], "shortcut": [0, 0, 0], "small": [50]}
    assert of_each_trace(page, "y") == scores
    assert plotted(page)["small"][0].startswith("small, 8k: 50.0")
    expect(page.locator("select[name=task]")).to_be_hidden()
    page.goto("../errands-1m/length/")
    assert of_each_trace(page, "y") == {"fading": [100, 80, 50, 0], "small": [0]}


def test_only_the_picked_entries_have_a_table(page):
    page.goto("../errands/length/?show=small")
    expect(page.locator("[data-entry]:visible h3 a")).to_have_text(["small"])
    page.get_by_label("A submission to add").select_option("fading")
    page.get_by_role("button", name="Add").click()
    expect(page.locator("[data-entry]:visible h3 a")).to_have_text(["fading", "small"])


def test_rows_of_one_length_stand_at_one_tick_and_a_partial_run_is_labelled(browser):
    rows = [{"context": f"Text {n}.", "question": "Code?", "answer": f"c{n}"} for n in range(4)]
    path = own_suite(rows, folder=Path("submissions/mine"))
    path.write_text(path.read_text() + "\nlength = 8000\n")
    write_entry("submissions", "a", right_rows(suite="mine"), "mine")
    bench("site build", write_rows(right_rows(suite="mine")[:3], "b.jsonl"))
    with serving(SimpleHTTPRequestHandler) as address:
        page = browser.new_page()
        page.goto(f"{address}/_preview/boards/mine/length/")
        assert list(plotted(page)) == ["a", "b (partial)"]
        expect(page.locator(".lt-chips")).to_contain_text("b (partial)")
        tick = middle_of(page.locator(".xtick text"))
        assert all(abs(middle_of(each) - tick) < 10 for each in page.locator(".point").all())


def test_an_entry_keeps_its_colour_wherever_it_stands_in_the_link(page):
    looks = []
    for show in ("fading,small", "small,fading", "small"):
        page.goto(f"../errands/length/?show={show}")
        looks.append(of_each_trace(page, "line.color"))
    assert looks[0] == looks[1] and looks[0]["small"] == looks[2]["small"] != looks[0]["fading"]


@pytest.mark.parametrize("path", ["length/", "tasks/8k/", "retention/", "submissions/small/"])
def test_a_category_and_a_metric_are_explained_where_they_stand(page, path):
    page.goto(f"../errands/{path}")
    said = " ".join(page.locator(".lt-terms:visible").all_inner_texts())
    assert "A number that was given once." in said and "were answered anyway" in said


@pytest.mark.parametrize("path", ["", "tasks/8k/", "retention/", "length/", "submissions/small/"])
def test_correct_has_one_definition_which_gives_the_penalty(page, path):
    page.goto(f"../errands/{path}")
    said = page.locator(".lt dd", has_text="that got the right value").all_text_contents()
    assert said and all("made up for an unanswerable question cancels" in each for each in said)


def test_scores_have_their_own_shades_and_on_a_phone_their_intervals(page):
    page.set_viewport_size(PHONE)
    page.goto("../errands/length/")
    shaded = page.locator(".lt-sortable tbody tr").first.locator(".lt-cell")
    shades = shaded.evaluate_all("cells => cells.map(c => getComputedStyle(c).backgroundColor)")
    assert len(set(shades)) == 4
    expect(shaded.first.locator("small")).to_be_visible()


def test_each_entry_has_a_table_of_kind_of_question_by_length(page):
    fading = [
        ["lookup", "100.0", "60.0", "0.0", "0.0"],
        ["when", "100.0", "100.0", "100.0", "0.0"],
        ["unknown: made up", "0.0", "0.0", "0.0", "0.0"],
    ]
    page.goto("../errands/length/")
    assert cells(page.locator(".lt-kinds").first) == fading
    page.goto("../errands/submissions/small/")
    assert cells(page.locator(".lt-kinds"))[2] == ["unknown: made up", "100.0"]
    expect(page.locator(".lt-kinds .lt-cell")).to_have_count(2)  # More made up is not better.


def test_a_board_without_lengths_has_no_such_page(page):
    page.goto("./")
    expect(page.locator(".lt-sections a", has_text="Length")).to_have_count(0)


def test_the_terminal_and_the_downloads_give_the_categories(folder):
    def printed(form):
        return bench("score --format", form, folder / "errands").stdout

    tables = printed("text").split("correct, by category")
    assert ["small" in table for table in tables[1:]] == [False, True, False]
    assert "fading 60.0 100.0 0.0" in " ".join(tables[1].split())
    assert "| name | lookup | when | unknown: made up |" in printed("markdown")
    assert "8k unknown: made up" in printed("latex")
    assert all("lower is better" in printed(form) for form in ("markdown", "latex"))
    rows = {row["name"]: row for row in csv.DictReader(printed("csv").splitlines())}
    assert rows["fading"]["32k_category_lookup_correct"] == "60.0"
    assert rows["small"]["8k_category_unknown_made_up"] == "100.0"
    assert rows["small"]["32k_category_lookup_correct"] == ""
