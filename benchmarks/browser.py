"""Drive headless Chromium for the benchmarks of the explorer."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Page, sync_playwright

from wordstrata.explorer.server import ExplorerServer

_PAGE_TIMEOUT_MILLISECONDS = 600_000
_BROWSER_ARGUMENTS = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
_AWAIT_PAINT = (
    "() => new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)))"
)


@contextmanager
def open_page() -> Iterator[Page]:
    """Yield a page of a browser that has no GPU, and that reaches only the loopback interface."""
    executable_path = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=executable_path, args=_BROWSER_ARGUMENTS
        )
        page = browser.new_page(viewport={"width": 1360, "height": 850})
        page.set_default_timeout(_PAGE_TIMEOUT_MILLISECONDS)
        yield page


def wait_until_drawn(page: Page) -> None:
    """Wait until the page's content, which a map fetches separately, is drawn."""
    page.wait_for_function("() => !document.querySelector('[aria-busy=true]')")
    page.evaluate(_AWAIT_PAINT)


def load_view(page: Page, server: ExplorerServer, path: str) -> None:
    """Navigate to `path`, which must have a query string, and wait until it is drawn."""
    origin, _, token_argument = server.url.partition("/?")
    response = page.goto(f"{origin}{path}&{token_argument}")
    if not (response and response.ok):
        raise RuntimeError(f"{path} failed: {page.inner_text('body')}")
    wait_until_drawn(page)
