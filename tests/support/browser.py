"""Real Chromium, driven by Playwright."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from agelens.web.access import SESSION_COOKIE
from tests.support.site import token_for

LAPTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@contextmanager
def chromium():
    path = os.environ.get("AGELENS_TEST_CHROMIUM") or shutil.which("chromium")
    if path is None:
        pytest.skip("needs Chromium: put it on PATH or set AGELENS_TEST_CHROMIUM")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_QUIET)
        yield browser
        browser.close()


def new_page(browser, url, *, device=LAPTOP, **options):
    """A page in a fresh profile. `page.problems` collects console errors and foreign requests."""
    page = browser.new_context(base_url=url, **device, **options).new_page()
    page.set_default_timeout(60_000)
    page.problems = []
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    page.on("console", lambda line: line.type == "error" and page.problems.append(line.text))
    ours = (url, "blob:", "data:")
    page.on("request", lambda sent: sent.url.startswith(ours) or page.problems.append(sent.url))
    return page


def staff_page(browser, url, db, role="admin", *, studies=(), **options):
    page = new_page(browser, url, **options)
    token = token_for(db, "session", role, studies=studies)
    page.context.add_cookies([{"name": SESSION_COOKIE, "value": token, "url": url}])
    return page


def type_age(page, age):
    """As a rater does: once the face is there, into whatever has the focus."""
    page.locator("#face img").wait_for()
    page.keyboard.type(f"{age}\n")
