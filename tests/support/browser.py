"""Chromium, which may open local files and nothing else."""

import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        no_hosts = "--host-resolver-rules=MAP * ~NOTFOUND"
        yield playwright.chromium.launch(executable_path=chromium, args=[no_hosts])


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page asks for anything more, or logs an error."""
    context = browser.new_context(offline=True)
    context.set_default_timeout(60_000)
    faults = []

    def open_file(path, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        own = (path.as_uri(), "data:", "blob:")
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.goto(path.as_uri())
        return page

    yield open_file
    context.close()
    assert faults == []
