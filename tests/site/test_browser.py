"""The built site in Chromium, served under a sub-path."""

import re
import shutil
from html.parser import HTMLParser
from urllib.parse import urldefrag, urljoin
from urllib.request import urlopen

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from longturn.scoring import compare
from longturn.scoring.comparison import compare_sums
from longturn.scoring.resampling import DRAWS, seed_of
from longturn.site import build
from longturn.suites import Suite, load_suite
from pairs import random_pair
from support import HOSTILE, own_suite, right_rows, submitted

SECTIONS = [
    "",
    "tasks/niah/",
    "retention/",
    "cost/",
    "compare/",
    "examples/",
    "downloads/",
    "submissions/hostile/",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, demo_rows):
    folder = shutil.copytree(demo_rows, tmp_path_factory.mktemp("site") / "submissions")
    suite = load_suite("demo").path.read_text() + "human_accuracy = 84.0\n"
    (folder / "demo/suite.toml").write_text(suite)
    rows = [
        r | {"prediction": HOSTILE} if isinstance(r["prediction"], str) else r for r in right_rows()
    ]
    texts = dict.fromkeys(["description", "command"], HOSTILE)
    texts |= dict.fromkeys(["model", "method", "organization"], HOSTILE[:200])
    texts |= {
        "settings": {HOSTILE: HOSTILE},
        "revisions": {HOSTILE: HOSTILE},
        "authors": ['"><b>Zoë'],
    }
    submitted(
        rows, "hostile", folder, url='https://example.org/"onmouseover="window.hacked=1', **texts
    )
    submitted(right_rows("niah"), "only+niah.md", folder)
    return folder


def names(page):
    return page.locator(".lt-board tbody tr:visible th a")


def test_sorting_searching_and_filtering_are_kept_in_the_address(page, home):
    page.goto("./")
    page.get_by_role("button", name="dialong").click()
    expect(names(page)).to_have_text(["hostile", "bm25", "bm25-window", "floor", "only+niah.md"])
    page.get_by_role("button", name="dialong").click()
    page.get_by_label("Filter the board").select_option("baselines")
    page.get_by_label("Search the board").fill("BM25")
    expect(names(page)).to_have_text(["bm25-window", "bm25"])
    page.goto(page.url)
    expect(names(page)).to_have_text(["bm25-window", "bm25"])
    expect(page.get_by_role("status")).to_have_text("2 of 5 entries match.")


def test_the_board_reads_without_javascript(browser, home):
    page = browser.new_context(java_script_enabled=False).new_page()
    page.goto(f"{home}boards/demo/")
    expect(names(page)).to_have_count(5)
    expect(page.locator(".lt-cards")).to_contain_text("Is the lead real?")
    expect(page.get_by_label("Search the board")).to_be_hidden()
    page.get_by_role("link", name="niah", exact=True).first.click()
    expect(page.locator(".lt-board")).to_contain_text("Retention gap")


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


def test_the_browser_compares_lopsided_episodes_as_the_command_does(page, home, folder):
    sizes = [1] * 12 + [30] * 2
    rows = [
        {"context": f"Text {n}", "question": f"{at}?", "answer": f"w{n}x{at}"}
        for n, size in enumerate(sizes)
        for at in range(size)
    ]
    own_suite(rows, "qa", folder="submissions/mine")
    for name, step in (("a", 2), ("b", 5)):
        right = right_rows(suite="mine")
        submitted([r if n % step else r | {"prediction": "?"} for n, r in enumerate(right)], name)
    build("submissions", folder.parent / "www" / "some/project/own", suites=["mine"])
    page.goto(f"{home}own/boards/mine/compare/?a=a&b=b")
    ours = compare("submissions/mine/a", "submissions/mine/b").overall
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
    shown = page.evaluate(IN_THE_BROWSER, [sent, levels, DRAWS])
    for (a, b), (p, low, high, leaves_out_zero) in zip(pairs, shown, strict=True):
        ours = compare_sums(a, b, Suite("", None, dict.fromkeys(a), (), ""))
        wanted = [ours.p_value, ours.overall.low, ours.overall.high]
        assert [p, low, high] == pytest.approx(wanted, abs=1e-6)
        assert leaves_out_zero == [p < level for level in levels]


def test_examples_load_on_demand_and_filter(page):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto("examples/?submission=bm25-window")
    expect(page.locator(".lt-examples article")).to_have_count(20)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".lt-examples article")).to_have_count(40)
    assert sum("/answers/" in url for url in fetched) == 2
    page.get_by_label("Slice").select_option("delayed")
    expect(page.get_by_role("status")).to_have_text("32 of 72 questions match.")
    page.get_by_label("Score").select_option("none")
    expect(page.locator(".lt-examples dt b", has_text="100")).to_have_count(0)
    page.get_by_label("Slice").select_option("in_window")
    expect(page.get_by_role("status")).to_have_text("0 of 72 questions match.")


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
    assert "show=%2Cfloor" in page.url


def test_a_hostile_submission_shows_as_typed(page):
    page.goto("submissions/hostile/")
    for selector in (".lt-text", ".lt pre >> nth=0"):
        assert page.locator(selector).text_content() == HOSTILE
    page.get_by_role("link", name="example.org").hover()
    page.goto("examples/?submission=hostile&task=qasper")
    assert page.locator(".lt-examples dd").nth(1).text_content() == HOSTILE
    page.goto("compare/?a=hostile&b=<img src=x onerror=window.hacked=1>")
    expect(page.get_by_role("alert")).to_contain_text("<img src=x")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
@pytest.mark.parametrize(
    "path", [*SECTIONS, "../../", "../dialong/", "../../formats/", "../../running/"]
)
def test_no_page_has_a_serious_accessibility_fault_or_spills_sideways(page, path, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})
    page.goto(f"./{path}", wait_until="networkidle")
    found = Axe().run(page).response["violations"]
    serious = [v for v in found if v["impact"] in ("serious", "critical")]
    assert [(v["id"], [node["html"] for node in v["nodes"][:3]]) for v in serious] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width


class Links(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found += [(tag, value) for name, value in attributes if name in ("href", "src")]


def test_no_link_is_broken_and_only_anchors_leave_the_site(home):
    seen, waiting = {home}, [home]
    while waiting:
        with urlopen(address := waiting.pop()) as response:
            html = response.read().decode() if "html" in response.headers["Content-Type"] else ""
        assert "Directory listing" not in html and not re.search(r"(?i)\bnan\b", html)
        for tag, link in Links(html).found:
            target = urldefrag(urljoin(address, link)).url.split("?")[0]
            if not target.startswith(home):
                assert tag == "a" and target.startswith("https://"), (address, link)
            elif target not in seen:
                seen.add(target)
                waiting.append(target)
    assert {f"{home}data/demo.csv", f"{home}data/submission.schema.json"} <= seen
