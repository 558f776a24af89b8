"""Scores by length and by category: on the site, in the terminal and in the downloads."""

import csv

from playwright.sync_api import expect

from looking import of_each_trace, plotted
from support import bench


def cells(table):
    script = (
        "rows => rows.map(r => [...r.cells].map(c => (c.querySelector('a, b') ?? c).textContent))"
    )
    return table.locator("tbody tr").evaluate_all(script)


def test_the_chart_and_the_table_run_from_short_to_long(page):
    page.goto("../errands/length/")
    assert cells(page.locator(".lt-sortable")) == [
        ["fading", "100.0", "80.0", "50.0"],
        ["shortcut", "0.0", "0.0", "0.0"],
        ["small", "50.0", "–", "–"],
    ]
    scores = {"fading": [100, 80, 50], "shortcut": [0, 0, 0], "small": [50]}
    assert of_each_trace(page, "y") == scores
    assert plotted(page)["small"][0].startswith("small, 8k: 50.0")
    expect(page.locator("select[name=task]")).to_be_hidden()


def test_each_entry_has_a_table_of_kind_of_question_by_length(page):
    fading = [
        ["lookup", "100.0", "60.0", "0.0"],
        ["when", "100.0", "100.0", "100.0"],
        ["unknown: made up", "0.0", "0.0", "0.0"],
    ]
    page.goto("../errands/length/")
    assert cells(page.locator(".lt-kinds").first) == fading
    page.goto("../errands/submissions/small/")
    assert cells(page.locator(".lt-kinds"))[2] == ["unknown: made up", "100.0", "–", "–"]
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
