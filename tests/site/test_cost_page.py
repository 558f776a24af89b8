import json
import re
from http.server import SimpleHTTPRequestHandler

import pytest
from playwright.sync_api import expect

from crowd import FAMILIES, SOME_INPUT_TOKENS, SOME_OUTPUT_TOKENS, ZERO_COSTS, name_of, write_entry
from longturn.scoring import score
from longturn.scoring.report.numbers import number, seconds
from longturn.site.charts.costs import axis_of, cost_views
from looking import PHONE, hold, is_in_sight, is_within, middle_of, of_each_trace, plotted
from support import CHECKOUT, bench, right_rows, serving


def cost_row(page, name):
    return page.locator(f'.lt-costs tr[data-name="{name}"]')


def latencies(folder, task=""):
    lines = (folder / "demo/kv-ivf/predictions.jsonl").read_text().splitlines()
    return [row["usage"]["latency_s"] for row in map(json.loads, lines) if task in row["id"]]


@pytest.mark.parametrize("task", ["", "prefeval"])
def test_the_chart_and_the_table_give_one_latency_the_mean_over_questions(
    crowded, crowd_folder, task
):
    crowded.goto(f"cost/?cost=latency&task={task}")
    wanted = f"{sum(latencies(crowd_folder, task)) / len(latencies(crowd_folder, task)):.3g} s"
    expect(cost_row(crowded, "kv-ivf").locator("td").nth(1)).to_have_text(wanted)
    words = [each for points in plotted(crowded).values() for each in points]
    assert any(each.startswith("kv-ivf:") and each.endswith(wanted) for each in words)


def test_the_tables_scores_are_the_commands(crowded, entries):
    crowded.goto("cost/")
    rows = crowded.locator(".lt-costs tbody tr")
    expect(rows).to_have_count(64)
    for name, shown in rows.evaluate_all(
        "all => all.map(r => [r.dataset.name, r.cells[1].textContent])"
    ):
        value, low, high = map(number, entries[name]["overall"].values())
        mark = " ‡" if entries[name]["above_control"] is False else ""
        assert shown == f"{value}{mark} {low} to {high}"


def test_a_cost_of_0_is_not_given_and_one_that_some_questions_lack_is_incomplete(crowded):
    crowded.goto("cost/?cost=tokens")
    reasons = crowded.locator(".lt-left-out li")
    expect(reasons).to_have_count(3)
    expect(reasons.nth(0)).to_contain_text(name_of(ZERO_COSTS))
    for name in map(name_of, (SOME_INPUT_TOKENS, SOME_OUTPUT_TOKENS)):
        expect(reasons.nth(1)).to_contain_text(f"{name} (5 of 296)")
        expect(cost_row(crowded, name)).to_contain_text("(incomplete)")
        assert name not in str(plotted(crowded))
    expect(reasons.nth(2)).to_contain_text("same tasks")
    crowded.locator("select[name=cost]").select_option("latency")
    expect(cost_row(crowded, name_of(ZERO_COSTS))).to_contain_text("not given")


def test_it_opens_on_the_families_and_each_has_a_look_of_its_own(crowded):
    crowded.goto("cost/")
    costs = [words.rpartition(" ")[2] for words in plotted(crowded)["family-0"]]
    assert costs == ["2%", "10%", "20%", "50%"]
    for field in ("marker.color", "marker.symbol"):
        looks = [v for name, v in of_each_trace(crowded, field).items() if "family" in name]
        assert len(set(looks)) == FAMILIES
    crowded.get_by_role("button", name="Budget").click()
    expect(crowded.locator(".lt-costs tbody tr").first).to_contain_text("budget 2%")


def test_another_score_keeps_the_cost(crowded):
    crowded.goto("cost/?task=overall")
    expect(crowded.locator("select[name=cost]")).to_have_value("budget")
    assert "cost=budget" in crowded.url
    crowded.locator("select[name=task]").select_option("prefeval")
    expect(crowded.locator("[data-key=score]")).to_contain_text("in prefeval")
    expect(crowded.locator("select[name=cost]")).to_have_value("budget")


NEAREST_MARKS = """chart => [...chart.querySelectorAll('.annotation-text')].map(label => {
  const box = label.getBoundingClientRect();
  const marks = [...chart.querySelectorAll('.trace')].flatMap((trace, at) =>
    [...trace.querySelectorAll('.point')].map((mark, place) => {
      const { x, y, width, height } = mark.getBoundingClientRect();
      const across = Math.max(box.left - x - width / 2, x + width / 2 - box.right, 0);
      const down = Math.max(box.top - y - height / 2, y + height / 2 - box.bottom, 0);
      return [Math.hypot(across, down), chart.data[at].customdata[place]];
    }));
  const least = Math.min(...marks.map(([distance]) => distance));
  return [label.textContent, marks.filter(([d]) => d < least + 1).map(([, words]) => words)];
})"""


def test_the_shipped_kv_rows_are_drawn_by_what_they_read_with_each_label_by_its_own_mark(browser):
    bench("site build --suite demo --submissions", CHECKOUT / "submissions")
    with serving(SimpleHTTPRequestHandler) as address:
        page = browser.new_page()
        page.goto(f"{address}/_site/boards/demo/cost/")
        [window] = (each for each in plotted(page)["other entries"] if "kv-window" in each)
        expect(page.locator("select[name=cost]")).to_have_value("keys_read")
        assert 1 < float(window.rpartition(" ")[2].rstrip("%")) < 10
        for cost in ("keys_read", "budget", "memory"):
            page.goto(f"{address}/_site/boards/demo/cost/?task=niah&cost={cost}")
            assert ("kv-window" in str(plotted(page))) == (cost != "budget")
            labels = page.locator(".lt-chart").evaluate(NEAREST_MARKS)
            assert len(labels) > 4
            for label, nearest in labels:
                assert any(re.match(f"{label}(:|-budget)", each) for each in nearest), nearest
        page.close()


def test_a_family_can_be_picked_out_by_pointer_keyboard_and_touch(crowded):
    def button(number):
        return crowded.get_by_role("button", name=f"family-{number}")

    def expect_picked(number):
        expect(crowded.locator(".annotation-text")).to_have_text([f"family-{number}"])
        bright = [name for name, v in of_each_trace(crowded, "opacity").items() if v == 1]
        assert bright == [f"family-{number}"]

    crowded.goto("cost/")
    button(9).hover()
    expect_picked(9)
    button(2).focus()
    crowded.keyboard.press("Tab")
    expect_picked(3)
    crowded.keyboard.press("Enter")
    rows = crowded.locator(".lt-costs tbody tr:visible th a")
    expect(rows).to_have_text([name_of(each) for each in (3, 13, 23, 33)])
    button(8).tap()
    expect_picked(8)
    crowded.reload()
    expect_picked(8)
    expect(button(8)).to_have_attribute("aria-pressed", "true")
    button(8).tap()
    expect(rows).to_have_count(64)


def test_on_a_phone_the_marks_are_spread_and_a_row_rings_one_that_is_in_sight(crowded):
    crowded.set_viewport_size(PHONE)
    crowded.goto("cost/?cost=latency")
    expect(crowded.locator(".xtick").first).to_have_text("less")
    marks = [middle_of(each) for each in crowded.locator(".trace:has(.js-line) .point").all()]
    assert max(marks) - min(marks) > 90
    boxes = [each.bounding_box() for each in crowded.locator(".annotation-text").all()]
    assert boxes and all(is_within(box, {"x": 0, "width": 390}) for box in boxes)
    for at, a in enumerate(boxes):
        for b in boxes[:at]:
            apart = a["x"] > b["x"] + b["width"] or b["x"] > a["x"] + a["width"]
            assert apart or abs(a["y"] - b["y"]) > 9

    link = cost_row(crowded, name_of(41)).get_by_role("link")
    link.focus()
    expect(crowded.locator(".lt-readout")).to_contain_text(f"{name_of(41)}: ")
    assert "ring" in crowded.evaluate(
        "document.querySelector('.lt-chart').layout.shapes.map(s => s.name)"
    )
    assert is_in_sight(crowded.locator(".lt-chart")) and is_in_sight(link)


@pytest.mark.parametrize(
    ("costs", "ticks"),
    [
        ([0, 1, 3], ["0", "1 s", "2 s", "3 s", "4 s", "5 s"]),
        ([0, 0.01, 0.1, 1], ["0", "10 ms", "30 ms", "100 ms", "300 ms", "1 s"]),
        ([34e-6, 2, 3, 4, 8], ["less", "2 s", "3 s", "5 s", "7 s"]),
        ([2, 2, 2, 9000], ["2 s", "more"]),
        ([1e-5, 1e-3, 0.1, 10], ["10 µs", "1 ms", "100 ms", "10 s"]),
    ],
)
def test_the_axis_is_for_the_bulk_of_the_costs_and_keeps_their_order(costs, ticks):
    axis = axis_of(costs, seconds)
    assert [text for _, text in axis.ticks] == ticks
    assert axis.places == sorted(axis.places) and len(set(axis.places)) == len(set(costs))


def test_what_is_not_above_the_control_is_never_on_the_front(crowded, entries):
    crowded.goto("cost/?cost=latency")
    front = [words.partition(":")[0] for words in plotted(crowded)["front"]]
    assert front and all(entries[name]["above_control"] for name in front)
    crowded.locator("select[name=cost]").select_option("keys_read")
    expect(crowded.locator(".lt-hints")).to_contain_text("Methods at several budgets are drawn")


def test_a_board_without_a_front_says_so_and_names_its_stale_entry(page):
    page.goto("../talks/cost/")
    expect(page.locator(".lt-hints")).to_contain_text("There is no front")
    expect(page.locator(".lt-left-out")).to_contain_text("so there is no score.old")


def test_the_table_does_not_wait_for_the_chart_library(browser, home):
    page = browser.new_page()
    held = hold(page, "**/plotly.min.js")
    page.goto(f"{home}boards/demo/cost/", wait_until="domcontentloaded")
    expect(cost_row(page, "bm25")).to_be_visible()
    expect(page.get_by_text("Loading the chart…")).to_be_visible()
    held().abort()
    expect(page.get_by_text("Could not load the chart")).to_be_visible()
    expect(cost_row(page, "bm25")).to_be_visible()
    page.close()


def test_the_chart_has_its_labels_when_the_library_comes_before_the_data(crowded):
    """That is the order on a second visit, when the browser has kept the library."""
    crowded.goto("cost/")
    labels = crowded.locator(".annotation-text")
    expect(labels.first).to_be_visible()
    wanted = labels.all_text_contents()
    crowded.goto("about:blank")
    held = hold(crowded, "**/cost.json")
    crowded.goto("cost/")
    crowded.wait_for_function("window.Plotly")
    held().continue_()
    expect(labels).to_have_text(wanted)


def charts_of(usages, **fields):
    """The overall charts of a board with a row for each name, which has that usage throughout."""
    for name, (usage, about) in usages.items():
        rows = [row | {"usage": usage} for row in right_rows()]
        write_entry("submissions", name, rows, **fields | about)
    return cost_views(score("submissions")[0])[""]


def test_a_cost_that_is_0_throughout_is_not_given_and_heads_no_front():
    keys = ("memory_bytes", "attended_share", "cost_usd")
    usages = {"free": dict.fromkeys(keys, 0), "paid": dict.fromkeys(keys, 1)}
    charts = charts_of({name: (usage, {}) for name, usage in usages.items()})["charts"]
    for kind in ("memory", "keys_read", "money"):
        assert charts[kind]["drawn"] == charts[kind]["front"] == ["paid"]


def test_the_prompts_bytes_of_a_stored_chat_row_are_not_set_beside_a_caches():
    usage = {"memory_bytes": 9}
    view = charts_of({"chat": (usage, {"method": "chat"}), "cache": (usage, {})})
    assert view["charts"]["memory"]["drawn"] == ["cache"]


def test_one_family_on_two_models_is_two_lines_with_their_models_and_budgets():
    rows = {
        f"{model[0]}{budget}": ({}, {"model": model, "budget": budget})
        for model in ("a/small", "b/<i>large")
        for budget in (0.1, 0.5)
    }
    view = charts_of(rows, family="snap")
    assert view["charts"]["budget"]["families"] == [
        ("snap, a/small", ["a0.1", "a0.5"]),
        ("snap, b/ilarge", ["b0.1", "b0.5"]),
    ]
    assert view["rows"][0]["about"] == "a/small, budget 10%"
