from playwright.sync_api import expect

from tests.support.browser import staff_page
from tests.support.processes import Server
from tests.support.trained_study import add_sketched_study, sketch


def test_charts_draw_and_photos_are_predicted_or_refused_one_by_one(db, browser):
    study_id = add_sketched_study(db, 22)
    with Server(db.config, worker=False) as server:
        page = staff_page(browser, server.url, db, "researcher", studies=[study_id])
        page.goto(f"/studies/{study_id}/model")
        expect(page.locator('[data-chart="model-predicted"] .mark-symbol path')).to_have_count(22)
        expect(page.locator('[data-chart="model-metadata"]')).to_contain_text("Import metadata")
        assert page.problems == []

        page.get_by_role("link", name="Predict", exact=True).click()
        page.wait_for_url("**/predict")
        files = {"notes.jpg": b"no photo", "a&b.jpg": sketch(100)[0]}
        page.get_by_label("Choose photos").set_input_files(
            [{"name": name, "mimeType": "image/jpeg", "buffer": files[name]} for name in files]
        )
        expect(page.locator(".estimate h2")).to_have_text("a&b.jpg")
        expect(page.locator(".estimate")).to_contain_text("90% interval")
        expect(page.locator("#estimates > .error")).to_contain_text("notes.jpg: The file is not")
