from playwright.sync_api import expect

from agelens.services.training import train
from tests.support.browser import staff_page
from tests.support.grouped_study import add_grouped_study
from tests.support.processes import Server


def test_a_researcher_goes_from_the_matrix_to_a_faces_clusters_and_the_age_check(db, browser):
    study = add_grouped_study(db)
    train(db, study.id)
    with Server(db.config, worker=False) as server:
        page = staff_page(browser, server.url, db, "researcher", studies=[study.id])
        page.goto(f"/studies/{study.id}/age-groups")
        expect(page.locator('[data-chart="age-group-confusion"] svg.marks')).to_contain_text("45+")

        page.get_by_role("link", name="Clusters", exact=True).click()
        page.locator(".strip a").first.click()
        expect(page.locator("#nearest .strip")).to_have_count(3)

        page.get_by_role("link", name="Age check").click()
        page.get_by_label("Legal age").fill("21")
        page.get_by_role("button", name="Show").click()
        expect(page.locator("svg.marks").first).to_contain_text("Under 21, passed")
        assert page.problems == []
