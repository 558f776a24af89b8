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
"""The shell comes first, because the whole browser builds a window for each test."""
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


def watched_page(browser, home):
    """A page that fails its test on a console error, a failed request, or one that leaves."""
    faults = []
    context = browser.new_context(base_url=f"{home}boards/demo/", has_touch=True)
    inside = home, "blob:"  # The page itself makes the file of a download.
    context.on("request", lambda asked: asked.url.startswith(inside) or faults.append(asked.url))
    page = context.new_page()
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("response", lambda response: response.status >= 400 and faults.append(response.url))
    yield page
    assert page.evaluate("window.hacked") is None
    context.close()
    assert faults == []


@pytest.fixture
def page(browser, home):
    yield from watched_page(browser, home)


@pytest.fixture
def crowded(browser, crowd_home):
    yield from watched_page(browser, crowd_home)
