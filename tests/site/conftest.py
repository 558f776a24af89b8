"""Built sites in Chromium, served under a sub-path. A module gives the `folder` of submissions."""

import shutil
from http.server import SimpleHTTPRequestHandler

import pytest
from playwright.sync_api import expect, sync_playwright

from longturn.site import build
from support import absent, serving

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def home(folder):
    root = folder.parent / "www"
    build(folder, root / "some/project")

    class Files(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=root)

    with serving(Files) as address:
        yield f"{address}/some/project/"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or absent("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, home):
    """A page that fails its test on a console error, a failed request, or one that leaves."""
    faults = []
    context = browser.new_context(base_url=f"{home}boards/demo/")
    context.route(
        lambda url: not url.startswith(home), lambda r: (faults.append(r.request.url), r.abort())
    )
    page = context.new_page()
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("response", lambda response: response.status >= 400 and faults.append(response.url))
    yield page
    assert page.evaluate("window.hacked") is None
    context.close()
    assert faults == []
