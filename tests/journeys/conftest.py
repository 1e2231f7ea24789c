import pytest
import tomli_w
from playwright.sync_api import sync_playwright

from tests.support.bench import pupil
from tests.support.install import program
from tests.support.rows import model, provider

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    # The headless shell draws pages with the same engine, in half the time.
    path = program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser):
    """Any error in the browser's console fails the test, and so does a Content-Security-Policy violation."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.set_default_timeout(15_000)
    page.errors = []
    page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    yield page
    page.context.close()
    assert page.errors == []


@pytest.fixture
def bench(install, upstream):
    config = {
        "providers": [provider(base_url=upstream.url)],
        "models": [model("tiny", 0.1, 0.2), model("cheap", 1, 2), model("dear", 10, 20)],
        "routing": {"mode": "on", "default_bar": 0.8},
    }
    install.apply(tomli_w.dumps(config))
    upstream.scripts = {"tiny": pupil(30), "cheap": pupil(96), "dear": pupil(100)}
    return install
