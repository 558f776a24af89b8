"""What holds across the site: access, the focus, links, downloads and the search."""

import re
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urldefrag, urljoin
from urllib.request import urlopen

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from looking import PHONE, is_in_sight
from sample import REPOSITORY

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


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
@pytest.mark.parametrize(
    "path",
    [
        *SECTIONS,
        "../../",
        "../talks/",
        "../locomo/",
        "../errands/length/",
        "../../formats/",
        "../../running/",
    ],
)
def test_no_page_has_a_serious_accessibility_fault_or_spills_sideways(page, path, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})
    page.goto(f"./{path}", wait_until="networkidle")
    expect(page.get_by_text("Loading the chart…")).to_have_count(0)
    found = Axe().run(page).response["violations"]
    serious = [v for v in found if v["impact"] in ("serious", "critical")]
    assert [(v["id"], [node["html"] for node in v["nodes"][:3]]) for v in serious] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("path", ["../talks/", "../../hosting/"])
def test_on_a_phone_every_stop_of_the_focus_is_in_sight_and_the_first_skips(page, path):
    page.set_viewport_size(PHONE)
    page.emulate_media(reduced_motion="reduce")
    page.goto(path)
    page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_have_text("Skip to content")
    stops = 0
    while not page.locator(".md-content :focus").count():
        page.keyboard.press("Tab")
        # The theme's switch is a radio button, which shows as the label that follows it.
        assert is_in_sight(page.locator(":focus:not(.md-option), .md-option:focus + label"))
        assert (stops := stops + 1) < 6


def test_on_a_phone_the_keyboard_opens_the_menu(page):
    page.set_viewport_size(PHONE)
    page.goto("../../")
    link = page.locator(".md-sidebar--primary").get_by_role("link", name="Home")
    expect(link).to_be_hidden()
    page.get_by_title("Menu").press("Enter")
    expect(link).to_be_in_viewport()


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


def test_the_submitting_page_links_to_the_builds_own_repository(page):
    page.goto("../../submitting/")
    link = page.get_by_role("link", name="Fork the repository")
    expect(link).to_have_attribute("href", f"{REPOSITORY}/fork")


@pytest.mark.parametrize("path", ["retention/?show=kv-ivf", "cost/"])
def test_a_chart_downloads_as_svg_with_its_legend(crowded, path):
    crowded.emulate_media(color_scheme="dark")
    crowded.goto(path)
    with crowded.expect_download() as download:
        crowded.get_by_label("Download as SVG").first.click()
    svg = Path(download.value.path()).read_text()
    assert svg.startswith("<svg") and ("kv-ivf" in svg or "family-2" in svg)
    assert "rgb(84, 91, 100)" in svg  # The light theme's ink, for paper.


@pytest.mark.parametrize(
    ("typed", "place"),
    [("--dry-run", "running/"), ("--workers", "running/"), ("zep", "talks/submissions/zep/")],
)
def test_the_search_finds_a_flag_or_an_entry_first(page, typed, place):
    page.goto("../../formats/")
    page.get_by_placeholder("Search").fill(typed)
    page.get_by_placeholder("Search").press("End")
    first = page.locator(".md-search-result__item").first
    expect(first).to_contain_text(typed)
    expect(first.locator("a").first).to_have_attribute("href", re.compile(place))
