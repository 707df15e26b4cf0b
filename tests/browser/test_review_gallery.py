import re

from playwright.sync_api import expect

from tests.support.browser import staff_page
from tests.support.sketch_study import add_sketch_study


def test_an_admin_corrects_faces_by_keyboard(browser, server, db):
    study_id, _ = add_sketch_study(db, 2, faces="largest")
    page = staff_page(browser, server.url, db)
    page.goto(f"/studies/{study_id}/review")
    page.get_by_role("button", name="Use photo: 0.jpg").press("Enter")
    expect(page.get_by_role("link", name="Whole photo 1")).to_be_visible()
    expect(page.get_by_alt_text("Open 0.jpg")).to_have_attribute("src", re.compile("whole=true"))
    page.get_by_role("button", name="Exclude: 1.jpg").press("Enter")
    expect(page.get_by_role("button", name="Restore: 1.jpg")).to_be_focused()
    expect(page.get_by_role("link", name="Excluded 1")).to_be_visible()
    assert page.problems == []
