import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@pytest.fixture
def visit(browser):
    """Open a page, and fail the test if it raises an error or asks for anything elsewhere."""
    origins, faults, contexts = ["data:"], [], []

    def guard(route):
        if route.request.url.startswith(tuple(origins)):
            route.continue_()
        else:
            faults.append(route.request.url)
            route.abort()

    def open_page(url, other_browser=False):
        if other_browser or not contexts:
            contexts.append(browser.new_context(viewport={"width": 1280, "height": 800}))
            contexts[-1].set_default_timeout(20_000)
            contexts[-1].route("**", guard)
        origins.append("/".join(url.split("/")[:3]) + "/")
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
