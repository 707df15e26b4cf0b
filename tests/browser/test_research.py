import re

from playwright.sync_api import expect

from agelens.jobs.inline import finish
from agelens.services import quality
from agelens.services.analysis.update import refresh
from tests.support.browser import staff_page
from tests.support.processes import Server
from tests.support.rich_study import add_rich_study

DARK_ACCENT = "#4fd1bf"


def test_a_researcher_explores_a_study(db, browser):
    study = add_rich_study(db)
    home = f"/studies/{study.id}"
    with Server(db.config, worker=False) as server:
        page = staff_page(browser, server.url, db, "researcher", studies=[study.id])

        # The page takes in new statistics by itself.
        page.goto(f"{home}/results/variance")
        expect(page.get_by_text("Working out the statistics")).to_be_visible()
        with db.write() as session:
            quality.set_rater_excluded(session, study.id, study.rater_ids[0], True, actor="test")
        refresh(db, study.id)
        card = page.locator('[data-chart="variance"]')
        points = card.locator(".mark-symbol.role-mark path")
        expect(points).to_have_count(40)
        expect(page.get_by_text("leave out 1 rater")).to_be_visible()

        page.emulate_media(color_scheme="dark")
        expect(card.locator(f'.mark-line path[stroke="{DARK_ACCENT}"]')).to_have_count(1)
        page.set_viewport_size({"width": 400, "height": 768})
        page.wait_for_function("() => document.querySelector('svg.marks')?.clientWidth < 400")
        page.set_viewport_size({"width": 1366, "height": 768})
        page.wait_for_function("() => document.querySelector('svg.marks')?.clientWidth > 900")

        card.get_by_text("Table").press("Enter")
        expect(card.get_by_role("link", name="39.jpg")).to_be_attached()
        points.last.hover()
        expect(page.locator("#vg-tooltip-element")).to_contain_text("39.jpg")
        points.last.click()
        expect(page.get_by_role("heading", name="39.jpg")).to_be_visible()
        expect(page.locator('[data-chart="guesses"] .mark-rect path').first).to_be_attached()

        page.goto(f"{home}/faces")
        page.get_by_label("Search").fill("person-7")
        expect(page.locator(".name")).to_have_text(["14.jpg", "15.jpg"])
        expect(page).to_have_url(re.compile("search=person-7"))

        # Opening the map asks for it to be drawn.
        page.goto(f"{home}/map")
        expect(page.get_by_text("Drawing the map")).to_be_visible()
        finish(db, study.id)
        expect(page.locator("#legend")).to_contain_text("years")
        page.get_by_label("Colour by").select_option("state")
        expect(page.locator("#legend")).to_contain_text("Queued")
        page.locator("canvas").press("ArrowRight")
        expect(page.locator("#preview")).to_contain_text("Looks")
        opens = page.locator("#preview").get_attribute("href")
        page.locator("canvas").press("Enter")
        expect(page).to_have_url(opens)
        assert page.problems == []
