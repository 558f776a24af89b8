"""The browser's differences, intervals and p-values are the command's."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from crowd import name_of
from longturn.scoring.compare import compare, compare_sums
from longturn.scoring.report.numbers import number
from longturn.scoring.stats.resampling import RESAMPLES, seed_of
from pairs import random_pair
from support import bench


def as_printed(text):
    return text.replace("−", "-")


@pytest.mark.parametrize("other", ["bm25-window", "floor", "hostile", "only+niah.md"])
def test_the_browser_compares_as_the_command_does(page, folder, other):
    page.goto("compare/?a=bm25")
    page.locator("select[name=b]").select_option(other)
    page.goto(page.url)
    ours = compare(folder / "demo/bm25", folder / "demo" / other)
    wanted = [ours.overall] * bool(ours.overall) + [task.difference for task in ours.tasks.values()]
    cells = page.locator("td[data-value]")
    expect(cells).to_have_count(len(wanted))
    for shown, estimate in zip(
        cells.evaluate_all("all => all.map(c => ({...c.dataset}))"), wanted, strict=True
    ):
        numbers = [float(shown[name]) for name in ("value", "low", "high")]
        assert numbers == pytest.approx([estimate.value, estimate.low, estimate.high], abs=1e-6)


def test_the_browser_compares_lopsided_episodes_as_the_command_does(page, folder):
    page.goto("../mine/compare/?a=a&b=b")
    ours = compare(folder / "mine/a", folder / "mine/b").overall
    shown = page.locator("td[data-value]").first.evaluate("cell => ({...cell.dataset})")
    assert [float(shown[end]) for end in ("low", "high")] == pytest.approx([ours.low, ours.high])


IN_THE_BROWSER = """async ([pairs, levels, draws]) => {
  const { difference, overall } = await import("../../../assets/longturn/bootstrap.js");
  return pairs.map((tasks) => {
    const each = tasks.map(([a, b, seed]) => difference(a, b, seed, draws));
    const { p, low, high, interval } = each.length > 1 ? overall(each) : each[0];
    return [p, low, high, levels.map(interval).map(({ low, high }) => low > 0 || high < 0)];
  });
}"""


def test_the_browsers_p_is_pythons_and_fits_its_interval_at_every_level(page):
    random, levels = np.random.default_rng(2), [0.001, 0.01, 0.05, 0.2, 0.45, 0.8, 0.99]
    pairs = [random_pair(random) for _ in range(60)]
    sent = [[[a[n].parts, b[n].parts, seed_of(n)] for n in a] for a, b in pairs]
    page.goto("compare/")
    shown = page.evaluate(IN_THE_BROWSER, [sent, levels, RESAMPLES])
    for (a, b), (p, low, high, leaves_out_zero) in zip(pairs, shown, strict=True):
        ours = compare_sums(a, b, list(a))
        wanted = [ours.p_value, ours.overall.low, ours.overall.high]
        assert [p, low, high] == pytest.approx(wanted, abs=1e-6)
        assert leaves_out_zero == [p < level for level in levels]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("ties", "blank"),
        ("kv-ivf", "bm25-window"),
        *((name_of(0), name_of(n)) for n in (1, 12, 40)),
    ],
)
def test_compare_shows_what_the_command_prints(crowded, crowd_folder, a, b):
    crowded.goto(f"compare/?a={a}&b={b}")
    said = bench("compare", crowd_folder / "demo" / a, crowd_folder / "demo" / b).stdout
    printed = {
        row[0]: row[1:] for row in re.findall(r"(?m)^(\w+) +(\S+) \[(\S+), (\S+)\] +(\S+)", said)
    }
    assert printed
    rows = crowded.locator(".lt-differences tbody tr")
    expect(rows).to_have_count(len(printed))
    for label, difference, p in rows.evaluate_all(
        "all => all.map(r => [0, 1, 2].map(n => r.cells[n].textContent))"
    ):
        value, low, _, high = as_printed(difference).split()
        assert (value, low, high, p) == printed[label.split()[0].lower()]
    if a == "ties":
        assert (
            compare(crowd_folder / "demo" / a, crowd_folder / "demo" / b)
            .tasks["prefeval"]
            .difference.value
            == 56.25
        )
        assert printed["prefeval"][0] == "+56.2"


def test_the_browser_rounds_as_the_command_does(crowded):
    values = [n / 200 for n in range(-400, 400)] + [56.25 + 1e-13, 56.75, 0.04999]
    crowded.goto("compare/")
    script = "async values => { const page = await import('../../../assets/longturn/page.js');"
    shown = crowded.evaluate(script + "return values.map(v => page.number(v, true)); }", values)
    assert list(map(as_printed, shown)) == [number(value, True) for value in values]


def test_the_browser_separates_a_run_that_is_worse_by_one_question_in_each_episode(page):
    page.goto("compare/")
    others = [[[9, 10]] * worse + [[10, 10]] * (30 - worse) for worse in (1, 6, 15, 30)]
    sent = [[[[[10, 10]] * 30, other, 1]] for other in others]
    shown = page.evaluate(IN_THE_BROWSER, [sent, [], RESAMPLES])
    lows = [low for _, low, _, _ in shown]
    assert lows == sorted(lows) and lows[0] > -5
    assert shown[-1][0] < 0.01
