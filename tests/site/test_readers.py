"""What readers do once they go further than the board, on 60 entries with long names."""

import json
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from crowd import FORGETTING, name_of, write_crowd, write_entry
from longturn.scoring import compare, score
from longturn.scoring.figures import number
from longturn.site import build
from support import CHECKOUT, bench, right_rows, sequence_row, write_rows

ARABIC = "وصف النظام (v2)"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crowd") / "submissions"
    write_crowd(folder)
    for name in ("kv-ivf", "bm25-window"):
        shutil.copytree(CHECKOUT / "submissions/demo" / name, folder / "demo" / name)
    rows = right_rows("prefeval")
    shifted = [row | {"prediction": rows[at - 1]["prediction"]} for at, row in enumerate(rows)]
    shifted[0] |= {"prediction": "word " * 400, "note": "cut"}
    authors = ["Turing, Alan", "Hopper, Grace"]
    write_entry(folder, "odd", shifted, description=ARABIC, authors=authors)
    write_entry(folder, "ties", rows[:9] + [row | {"prediction": ""} for row in rows[9:]])
    write_entry(folder, "blank", [row | {"prediction": ""} for row in rows])
    return folder


@pytest.fixture(scope="module")
def entries(folder):
    return {entry.name: entry for entry in score(folder)[0].entries}


def cost_row(page, name):
    return page.locator(f'.lt-costs tr[data-name="{name}"]')


def plotted(page):
    """Each trace's name, with the words of its points."""
    page.locator(".lt-chart .trace").first.wait_for(state="attached")
    return dict(
        page.evaluate("document.querySelector('.lt-chart').data.map(t => [t.name, t.customdata])")
    )


def as_printed(text):
    return text.replace("−", "-")


def latencies(folder, task=""):
    lines = (folder / "demo/kv-ivf/predictions.jsonl").read_text().splitlines()
    return [row["usage"]["latency_s"] for row in map(json.loads, lines) if task in row["id"]]


@pytest.mark.parametrize("task", ["", "prefeval"])
def test_the_chart_and_the_table_give_one_latency_the_mean_over_questions(page, folder, task):
    page.goto(f"cost/?cost=latency&task={task}")
    wanted = f"{sum(latencies(folder, task)) / len(latencies(folder, task)):.3g} s"
    expect(cost_row(page, "kv-ivf").locator("td").nth(1)).to_have_text(wanted)
    words = [each for points in plotted(page).values() for each in points]
    assert any(each.startswith("kv-ivf:") and each.endswith(wanted) for each in words)


def test_entries_left_out_of_a_cost_chart_are_named_with_the_reason(page):
    page.goto("cost/?cost=tokens")
    reasons = page.locator(".lt-left-out li")
    expect(reasons).to_have_count(3)
    expect(reasons.nth(0)).to_contain_text("do not give this cost.bm25-window")
    expect(reasons.nth(1)).to_contain_text(f"only some questions.{name_of(1)} (5 of 296)")
    expect(reasons.nth(2)).to_contain_text("same tasks")
    expect(cost_row(page, name_of(1))).to_contain_text("(incomplete)")
    assert not any(name_of(1) in words for words in plotted(page)["front"])


def test_a_cost_of_0_leaves_the_axis_logarithmic(page):
    page.goto("cost/?cost=latency")
    expect(page.locator(".xtick").first).to_have_text("0")
    assert page.evaluate("document.querySelector('.lt-chart').layout.xaxis.type") == "log"


def test_a_family_is_a_curve_and_the_table_sorts_by_the_chosen_cost(page):
    page.goto("cost/")
    assert [words.rpartition(" ")[2] for words in plotted(page)["family-0"]] == ["2%", "10%", "50%"]
    named = page.locator(".annotation-text").all_text_contents()
    assert [name for name in named if name.startswith("family-0")] == ["family-0"]
    page.get_by_role("button", name="Budget").click()
    expect(page.locator(".lt-costs tbody tr").first).to_contain_text("2%")


def is_within(inner, outer):
    return (
        outer["x"] - 1 <= inner["x"]
        and inner["x"] + inner["width"] <= outer["x"] + outer["width"] + 1
    )


def test_on_a_phone_every_point_can_be_named_and_no_label_is_cut_or_covered(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("cost/?cost=latency")
    cost_row(page, name_of(41)).hover()
    expect(page.locator(".lt-readout")).to_contain_text(f"{name_of(41)}: ")
    boxes = [each.bounding_box() for each in page.locator(".annotation-text").all()]
    assert boxes and all(is_within(box, {"x": 0, "width": 390}) for box in boxes)
    for at, a in enumerate(boxes):
        for b in boxes[:at]:
            apart = a["x"] > b["x"] + b["width"] or b["x"] > a["x"] + a["width"]
            assert apart or abs(a["y"] - b["y"]) > 9


@pytest.mark.parametrize("path", ["./", "retention/"])
def test_on_a_phone_a_table_scrolls_and_keeps_its_names(page, path):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(path)
    box = page.locator(".lt-wide:visible").first
    box.evaluate("box => box.scrollTo(9999, 0)")
    assert is_within(box.locator("tbody th").first.bounding_box(), box.bounding_box())
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize("width", [900, 1280, 1700])
def test_the_head_sticks_and_a_sort_button_with_the_focus_is_in_sight(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto("./")
    button, bar = (
        page.get_by_role("button", name="qasper"),
        page.locator(".md-header").bounding_box(),
    )
    page.locator(".lt-board tbody tr").nth(40).scroll_into_view_if_needed()
    assert bar["height"] <= button.bounding_box()["y"] < 700
    page.locator("tbody a").first.focus()
    page.keyboard.press("Shift+Tab")
    assert page.locator(":focus").bounding_box()["y"] >= bar["height"]


def chips(page):
    return page.locator(".lt-chips button")


def test_retention_opens_on_every_entry_and_draws_who_forgets_most(page, entries):
    page.goto("retention/")
    having = [entry for entry in entries.values() if "niah" in entry.tasks]
    expect(page.locator(".lt-heat:visible tbody tr")).to_have_count(len(having))
    expect(page.get_by_role("status")).to_contain_text(f"4 of {len(having)}")
    most = sorted(having, key=lambda entry: -entry.tasks["niah"].retention_gap.value)[:4]
    assert list(plotted(page)) == [entry.name for entry in most]
    assert {entry.name for entry in most} <= {"bm25-window", *map(name_of, FORGETTING)}


def test_a_curve_is_added_on_a_choice_up_to_a_stated_limit_and_keeps_its_colour(page):
    def colours():
        return dict(
            page.evaluate(
                "document.querySelector('.lt-chart').data.map(t => [t.name, t.line.color])"
            )
        )

    page.goto("retention/")
    page.get_by_label("A submission to add").focus()
    for _ in range(9):
        page.keyboard.press("ArrowDown")
    expect(chips(page)).to_have_count(4)
    for count in range(5, 9):
        page.get_by_role("button", name="Add", exact=True).click()
        expect(chips(page)).to_have_count(count)
    expect(page.get_by_role("status")).to_contain_text("8 is the limit")
    expect(page.get_by_role("button", name="Add", exact=True)).to_be_disabled()
    expect(page.locator(".lt-chart").first.locator(".trace")).to_have_count(8)
    before = colours()
    chips(page).first.click()
    expect(page.locator(".lt-chart").first.locator(".trace")).to_have_count(7)
    assert colours().items() < before.items()


def test_a_curves_numbers_are_the_commands(page, entries):
    page.goto("retention/?show=kv-ivf&task=qasper")
    slices = entries["kv-ivf"].tasks["qasper"].slices
    scores = [s.metrics["f1"] for n, s in slices.items() if n.startswith("dist") and s.episodes > 1]
    wanted = [f"{number(e.value)} ({number(e.low)} to {number(e.high)})" for e in scores]
    assert [words.rpartition(": ")[2] for words in plotted(page)["kv-ivf"]] == wanted
    page.locator(".lt-chart .point").first.hover(force=True)
    expect(page.locator(".lt-readout").first).to_contain_text(wanted[0])


def test_the_cost_tables_scores_are_the_commands(page, folder):
    page.goto("cost/")
    printed = bench("score --format markdown", folder).stdout
    rows = page.locator(".lt-costs tbody tr")
    expect(rows).to_have_count(62)
    for name, shown in rows.evaluate_all(
        "all => all.map(r => [r.dataset.name, r.cells[1].textContent])"
    ):
        value, low, _, high = shown.split()
        assert f"| {name} | {value} [{low}, {high}] |" in printed


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("ties", "blank"),
        ("kv-ivf", "bm25-window"),
        *((name_of(0), name_of(n)) for n in (1, 12, 40)),
    ],
)
def test_compare_shows_what_the_command_prints(page, folder, a, b):
    page.goto(f"compare/?a={a}&b={b}")
    said = bench("compare", folder / "demo" / a, folder / "demo" / b).stdout
    printed = {
        row[0]: row[1:] for row in re.findall(r"(?m)^(\w+) +(\S+) \[(\S+), (\S+)\] +(\S+)", said)
    }
    assert printed
    rows = page.locator(".lt-differences tbody tr")
    expect(rows).to_have_count(len(printed))
    for label, difference, p in rows.evaluate_all(
        "all => all.map(r => [0, 1, 2].map(n => r.cells[n].textContent))"
    ):
        value, low, _, high = as_printed(difference).split()
        assert (value, low, high, p) == printed[label.lower()]
    if a == "ties":
        assert (
            compare(folder / "demo" / a, folder / "demo" / b).tasks["prefeval"].difference.value
            == 56.25
        )
        assert printed["prefeval"][0] == "+56.2"


def test_the_browser_rounds_as_the_command_does(page):
    values = [n / 200 for n in range(-400, 400)] + [56.25 + 1e-13, 56.75, 0.04999]
    page.goto("compare/")
    script = "async values => { const page = await import('../../../assets/longturn/page.js');"
    shown = page.evaluate(script + "return values.map(v => page.number(v, true)); }", values)
    assert list(map(as_printed, shown)) == [number(value, True) for value in values]


def show_all(page):
    while (more := page.get_by_role("button", name="Show more")).is_visible():
        more.click()


def test_compare_lists_every_question_that_differs_by_side_and_slice(page):
    page.goto("compare/?a=kv-ivf&b=bm25-window&task=niah")
    wins, losses = map(int, re.findall(r"on (\d+)", page.get_by_role("status").inner_text()))
    assert wins > 3 and wins + losses > 20
    show_all(page)
    expect(page.locator(".lt-examples article")).to_have_count(wins + losses)
    page.get_by_label("Better").select_option("a")
    expect(page.locator(".lt-examples article")).to_have_count(min(wins, 20))
    show_all(page)
    expect(page.locator(".lt-examples article")).to_have_count(wins)
    scores = list(map(float, page.locator(".lt-examples dt b").all_inner_texts()))
    assert [a > b for a, b in zip(scores[::2], scores[1::2], strict=True)] == [True] * wins
    page.get_by_label("Slice").select_option("delayed")
    expect(page.get_by_role("status")).to_contain_text("Of 32 questions")


def test_a_copied_link_names_both_of_its_pair(page, entries):
    page.goto("compare/")
    page.locator("select[name=b]").select_option("kv-ivf")
    assert f"a={next(iter(entries))}" in page.url and "b=kv-ivf" in page.url


@pytest.mark.parametrize(
    "path", ["compare/?a=gone", "compare/?b=gone", "examples/?submission=gone"]
)
def test_a_link_to_a_removed_submission_says_so_and_shows_no_other(page, path):
    page.goto(path)
    expect(page.get_by_role("alert")).to_contain_text("gone is not on this board")
    expect(page.locator(".lt-result")).to_be_hidden()


def test_a_link_to_a_removed_submissions_curve_says_so_and_shows_the_others(page):
    page.goto("retention/?show=gone,kv-ivf")
    expect(page.get_by_role("alert")).to_contain_text("gone is not on this board")
    assert list(plotted(page)) == ["kv-ivf"]


def test_a_load_that_hangs_and_then_fails_never_shows_the_last_pair(browser, home):
    page, held = browser.new_page(), []
    page.goto(f"{home}boards/demo/compare/")
    expect(page.locator(".lt-differences")).to_be_visible()
    page.route("**/sums/kv-ivf.json", lambda route: held.append(route))
    page.locator("select[name=b]").select_option("kv-ivf")
    expect(page.get_by_text("Loading…")).to_be_visible()
    expect(page.locator(".lt-differences")).to_be_hidden()
    held[0].fulfill(status=503)
    expect(page.get_by_role("alert")).to_contain_text("Could not load")
    expect(page.locator(".lt-differences")).to_be_hidden()
    page.close()


def test_a_search_ignores_accents_and_goes_along_to_a_task(page):
    page.goto("./")
    page.get_by_label("Search the board").fill("jose nunez")
    page.locator(".lt-views").get_by_text("qmsum").click()
    expect(page.locator(".lt-board tbody tr:visible th a")).to_have_text([name_of(7)])


def test_a_column_says_that_its_scale_is_the_bars_and_each_task_is_explained(page):
    page.goto("./")
    expect(page.locator("th[data-key=task-qmsum]")).to_contain_text("bar ends at")
    expect(page.locator(".lt dl")).to_contain_text("Summarise what meetings said")


def test_examples_explain_a_score_under_0_a_note_and_a_cut(page):
    page.goto("examples/?submission=odd")
    first, second = (page.locator(".lt-examples article").nth(n) for n in (0, 1))
    expect(first).to_contain_text("Noted “cut”")
    link = first.get_by_role("link", name="line 1 of its predictions")
    assert "word " * 400 in page.request.get(link.evaluate("link => link.href")).text()
    expect(second).to_contain_text("Under 0")
    page.goto("examples/?submission=kv-ivf&task=niah")
    expect(
        page.locator(".lt-examples article", has_text="References").first.locator("li")
    ).to_have_count(3)


def test_each_field_is_isolated_and_authors_are_a_list(page):
    page.goto("submissions/odd/")
    assert page.locator(".lt-text").evaluate("p => getComputedStyle(p).direction") == "rtl"
    expect(page.locator(".lt dd li bdi")).to_have_text(["Turing, Alan", "Hopper, Grace"])


@pytest.mark.parametrize("path", ["retention/?show=kv-ivf", "cost/"])
def test_a_chart_downloads_as_svg_with_its_legend(page, path):
    page.emulate_media(color_scheme="dark")
    page.goto(path)
    with page.expect_download() as download:
        page.get_by_label("Download as SVG").first.click()
    svg = Path(download.value.path()).read_text()
    assert svg.startswith("<svg") and ("kv-ivf" in svg or "family-2" in svg)
    assert "rgb(84, 91, 100)" in svg  # The light theme's ink, for paper.


def test_the_docs_search_finds_a_flag(page):
    page.goto("../../running/")
    page.get_by_placeholder("Search").press_sequentially("--workers")
    expect(page.locator(".md-search-result__item").first).to_contain_text("workers")


def test_the_official_boards_show_entries_and_the_human_line(page, home, folder):
    sessions = [
        f"{c},{n},Ann: I keep {n} bees.,Ann keeps bees.,Ann keeps ants."
        for c in "ab"
        for n in (1, 2)
    ]
    Path("t.csv").write_text(
        "\n".join(["conversation,session,dialogue,true_facts,false_facts", *sessions])
    )
    write_rows([sequence_row()] * 2, "sequence.jsonl")
    write_rows(
        [
            {"context": f"User: I hate {x}.", "queries": ["?"], "answers": [f"I hate {x}."]}
            for x in ("fish", "jazz")
        ],
        "static.jsonl",
    )
    for suite in ("multi-turn123", "dialong"):
        text = re.sub(r"https://raw\S+csv", "../../t.csv", bench("data show --suite", suite).stdout)
        for task, file in (("prefeval", "static"), (r"\w+", "sequence")):
            local = f'path = "json", data_files = "../../{file}.jsonl"'
            text = re.sub(rf'path = "ezh18/multi-turn123", name = "{task}"', local, text)
        Path("submissions", suite).mkdir(parents=True)
        Path("submissions", suite, "suite.toml").write_text(text)
        bench(f"run --suite {suite} --system bm25 -o {suite}.jsonl --submit bm25 --author A")
    build("submissions", folder.parent / "www/some/project/official")
    page.goto(f"{home}official/")
    expect(page.locator(".lt-boards h2").first).to_have_text("multi-turn123")
    page.goto(f"{home}official/boards/multi-turn123/")
    expect(page.locator(".lt-board tbody td b")).to_have_count(5)
    page.goto(f"{home}official/boards/dialong/retention/")
    expect(page.locator('[data-chart="memory-accuracy"]')).to_contain_text("human 84.0 (published)")
