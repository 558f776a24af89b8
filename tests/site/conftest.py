"""Two built sites in Chromium, served under a sub-path: the sample, and the crowd."""

import json
import os
import shutil
from contextlib import chdir, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright

from crowd import write_crowded_board
from longturn.site.building import build
from sample import write_sample
from support import absent, serving

BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser")
"""The shell comes first, because the whole browser builds a window for each tab."""
NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"

expect.set_options(timeout=30_000)


def built_once(name, write, tmp_path_factory):
    """A folder with `submissions` and their site, which all the workers of a run share."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with FileLock(f"{folder}.lock"):
        if not (folder / "www/some/project").exists():
            folder.mkdir()
            with chdir(folder):
                write()
                build("submissions", "www/some/project")
    return folder


@pytest.fixture(scope="session")
def folder(tmp_path_factory, demo_rows):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GITHUB_REPOSITORY", "a/b")
        built = built_once("sample", partial(write_sample, demo_rows), tmp_path_factory)
    return built / "submissions"


@pytest.fixture(scope="session")
def crowd_folder(tmp_path_factory):
    built = built_once("crowd", partial(write_crowded_board, "submissions"), tmp_path_factory)
    return built / "submissions"


@pytest.fixture(scope="session")
def entries(crowd_folder):
    """The crowd as `bench score --format json` gives it. test_build.py holds the file to that."""
    document = json.loads((crowd_folder.parent / "www/some/project/data/demo.json").read_text())
    return {entry["name"]: entry for entry in document["boards"][0]["entries"]}


@contextmanager
def served(submissions):
    class Files(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=submissions.parent / "www")

    with serving(Files) as address:
        yield f"{address}/some/project/"


@pytest.fixture(scope="module")
def home(folder):
    with served(folder) as address:
        yield address


@pytest.fixture(scope="module")
def crowd_home(crowd_folder):
    with served(crowd_folder) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running, which other modules' tests must not meet."""
    program = next(filter(None, map(shutil.which, BROWSERS)), None) or absent("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[NO_OTHER_HOST])


def watched_tab(browser, home):
    """One tab for a module's tests, since a new one compiles the chart library again."""
    faults = []
    context = browser.new_context(base_url=f"{home}boards/demo/", has_touch=True)
    inside = home, "blob:"  # The page itself makes the file of a download.
    context.on("request", lambda asked: asked.url.startswith(inside) or faults.append(asked.url))
    page = context.new_page()
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("response", lambda response: response.status >= 400 and faults.append(response.url))
    yield page, faults
    context.close()


def lent(page, faults):
    """The tab fails its test on a console error, a failed request, or one that leaves the site."""
    faults.clear()
    yield page
    hacked = page.evaluate("window.hacked")
    page.evaluate("location.protocol === 'http:' && localStorage.clear()")
    page.goto("about:blank")
    page.unroute_all()
    page.mouse.move(0, 0)
    page.set_viewport_size({"width": 1280, "height": 720})
    page.emulate_media(color_scheme="light", reduced_motion="no-preference")
    assert (hacked, faults) == (None, [])


@pytest.fixture(scope="module")
def sample_tab(browser, home):
    yield from watched_tab(browser, home)


@pytest.fixture(scope="module")
def crowd_tab(browser, crowd_home):
    yield from watched_tab(browser, crowd_home)


@pytest.fixture
def page(sample_tab):
    yield from lent(*sample_tab)


@pytest.fixture
def crowded(crowd_tab):
    yield from lent(*crowd_tab)
