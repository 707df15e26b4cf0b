from playwright.sync_api import expect
from sqlalchemy import insert

from agelens.db.tables import Trial
from agelens.services import studies
from tests.support.browser import staff_page
from tests.support.rated_study import add_study


def test_an_exclusion_appears_by_itself_and_one_click_reverses_it(db, server, browser):
    study = add_study(db, [0], [30], [0], n_faces=20)
    page = staff_page(browser, server.url, db)
    page.goto(f"/studies/{study.id}/monitor")
    expect(page.get_by_text("No rater is flagged")).to_be_visible()

    with db.write() as session:
        same = {"study_id": study.id, "rater_id": study.rater_ids[0], "age": 30}
        session.execute(insert(Trial), [{**same, "face_id": face} for face in study.face_ids[1:]])
        studies.data_changed(session, study.id)

    expect(page.get_by_text("Answered 30 for 20 of 20 faces.")).to_be_visible(timeout=120_000)
    page.get_by_role("button", name="Include").click()
    expect(page.get_by_text("Kept by an admin")).to_be_visible(timeout=30_000)
    assert page.problems == []
