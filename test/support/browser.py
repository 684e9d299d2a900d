"""Headless Chromium for tests and benchmarks: the one on PATH, driven by Playwright."""

import os
import shutil
from contextlib import contextmanager

import pytest

LAPTOP = {"width": 1366, "height": 768}
PHONE = {"width": 390, "height": 844}
SMALL = {"width": 720, "height": 480}
PATIENCE_MS = 90_000  # software rendering on a busy machine

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
_SOFTWARE_WEBGL = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-gpu-compositing",  # all but WebGL is drawn quicker without an emulated GPU
]
NO_BROWSER = "no browser: install Chromium (apt install chromium), or set COLBAG_BROWSER to one"


def find_browser():
    """Return the browser's path, or None."""
    chosen = os.environ.get("COLBAG_BROWSER")
    return next(filter(None, map(shutil.which, [chosen] if chosen else _NAMES)), None)


def require_browser():
    """Skip the calling test if there is no browser. Where ``CI`` is set, fail it instead."""
    if find_browser() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(NO_BROWSER)


@contextmanager
def chromium(*, webgl=False):
    """Yield a Playwright browser that can reach loopback only."""
    require_browser()
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        flags = _FLAGS + (_SOFTWARE_WEBGL if webgl else ["--disable-gpu"])
        browser = playwright.chromium.launch(executable_path=find_browser(), args=flags)
        try:
            yield browser
        finally:
            browser.close()


def open_page(browser, url, viewport=SMALL, **options):
    """Open ``url`` as a new visitor. ``options`` are those of Playwright's ``new_context``.

    The page's ``errors`` collects uncaught exceptions, and ``requested`` every address it asks for.
    """
    page = browser.new_context(viewport=viewport, **options).new_page()
    page.set_default_timeout(PATIENCE_MS)
    page.errors, page.requested = [], []
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("request", lambda request: page.requested.append(request.url))
    page.goto(url)
    return page
