"""What is wrong with a page as it stands: axe's serious findings, its console and its layout."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

# Parts that arrive after the page has loaded. Audited any sooner, a page passes by being empty.
_UNFINISHED = '[aria-busy="true"], [hx-trigger="load"], .plot:not(:has(svg.marks))'
_SERIOUS_FINDINGS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
  .filter(({impact}) => ["serious", "critical"].includes(impact))
  .flatMap(({id, nodes}) => nodes.slice(0, 5).map(({html}) => `${id}: ${html}`))"""
_OUT_OF_VIEW = """[...document.querySelectorAll("td button")]
  .filter(button => button.getBoundingClientRect().right > innerWidth)
  .map(button => `out of view: ${button.textContent}`)"""
# Chromium goes on listing the finished transitions inside a closed <details>.
_NOTHING_FADES = """() => !document.getAnimations()
  .some(animation => animation instanceof CSSTransition && animation.playState === "running")"""


def axe_source():
    if "AGELENS_TEST_AXE" not in os.environ:
        pytest.skip("needs axe-core: set AGELENS_TEST_AXE to the path of axe.min.js")
    return Path(os.environ["AGELENS_TEST_AXE"]).read_text("utf-8")


def faults_of(page, axe):
    page.evaluate(axe)
    found = []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        page.evaluate("new Promise(requestAnimationFrame)")  # scripts hear of it at the next frame
        page.wait_for_function(_NOTHING_FADES)
        expect(page.locator(_UNFINISHED)).to_have_count(0)
        found += [f"{scheme}: {finding}" for finding in page.evaluate(_SERIOUS_FINDINGS)]
    found += page.evaluate(_OUT_OF_VIEW)
    if page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]:
        found.append("scrolls sideways")
    found += page.problems
    page.problems.clear()
    return found
