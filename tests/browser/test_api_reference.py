"""The API's reference in use: a token is given and requests are sent, with no fault on the way."""

import pytest
from playwright.sync_api import expect

from tests.support.audit import faults_of
from tests.support.browser import LAPTOP, PHONE, new_page
from tests.support.processes import Server
from tests.support.site import token_for


def try_out(page, method, path):
    operation = page.locator(f".opblock-{method}", has=page.locator(f'[data-path="{path}"]'))
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Try it out").click()
    return operation


@pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_study_is_created_and_read_from_the_reference(axe, browser, db, device):
    with Server(db.config, worker=False) as server:
        page = new_page(browser, server.url, device=device)
        page.goto("/docs")
        page.get_by_role("button", name="Authorize", exact=True).click()
        dialog = page.locator(".modal-ux")
        dialog.get_by_role("textbox").fill(token_for(db, "api", "admin"))
        assert faults_of(page, axe) == []
        dialog.get_by_role("button", name="Authorize").click()
        dialog.get_by_role("button", name="Close").first.click()

        create = try_out(page, "post", "/api/v1/studies")
        create.get_by_label("Request body", exact=True).fill('{"name": "Twins"}')
        create.get_by_role("button", name="Execute").click()
        expect(create.locator(".live-responses-table")).to_contain_text("Twins")
        read = try_out(page, "get", "/api/v1/studies/{study_id}")
        read.get_by_label("study_id", exact=True).fill("1")
        read.get_by_role("button", name="Execute").click()
        expect(read.locator(".live-responses-table")).to_contain_text("Twins")
        assert faults_of(page, axe) == []
