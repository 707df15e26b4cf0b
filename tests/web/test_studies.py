import pytest

from agelens.services import overview, studies
from agelens.services.analysis import update
from tests.support.rating import Person, add_study

pytestmark = pytest.mark.both_databases


def read(db, study_id=1):
    with db.read() as session:
        study = studies.get(session, study_id)
        view = overview.of(session, study)
        return study, view, overview.forecast(session, study, view)


def test_a_new_study_takes_its_designs_numbers_and_its_name_stays_text(admin, db):
    form = {"name": "<b>Trial</b>", "design": "paper", "paper_raters": 7, "survey_raters": 3}
    page = admin.post("/new-study", data=form).text
    assert "&lt;b&gt;Trial" in page
    assert "<b>" not in page
    assert read(db)[0].settings.ratings_per_face == 7
    assert admin.post("/new-study", data=form).status_code == 409


def test_settings_are_validated_saved_and_logged(admin, db):
    add_study(db, 2, faces_per_rater=5)
    refused = admin.post("/studies/1/settings", data={"ratings_per_face": "0"})
    assert "Ratings per face: input should be greater than or equal to 1" in refused.text
    form = {"questions": "Device? | Phone | Laptop\r\n\r\nTown?", "faces_per_rater": ""}
    page = admin.post("/studies/1/settings", data=form | {"auto_exclude": "False"}).text
    settings = read(db)[0].settings
    assert [(q.label, q.choices) for q in settings.questions] == [
        ("Device?", ("Phone", "Laptop")),
        ("Town?", ()),
    ]
    assert (settings.faces_per_rater, settings.auto_exclude) == (None, False)
    assert "faces per rater from <code>5</code>" in page


def test_the_forecast_counts_ratings_raters_time_and_pay(db):
    pairs = [{"person": f"p{n // 2}"} for n in range(100)]
    add_study(db, pairs, ratings_per_face=9, pay_per_hour=12)
    forecast = read(db)[2]
    assert (forecast.ratings, forecast.raters) == (900, 18)  # each sees one photo of 50 people
    assert forecast.seconds == 900 * 4 + 18 * 90
    assert forecast.cost == pytest.approx(17.4)


def test_a_narrower_interval_forecasts_more_ratings(db):
    wide, _ = add_study(db, 10, name="wide", interval_width=8)
    narrow, _ = add_study(db, 10, name="narrow", interval_width=4)
    assert 50 < read(db, wide)[2].ratings < read(db, narrow)[2].ratings / 2


def test_the_next_step_follows_the_study(db):
    study_id, code = add_study(db, 4, ratings_per_face=1)
    person = Person(db, code)
    person.answer(person.hand().trials[0])
    study, view, _ = read(db)
    assert (overview.next_step(study, view), view.collected, view.goal) == ("collect", 1, 4)
    person.rate_all()
    update.refresh(db, study_id)
    assert overview.next_step(*read(db)[:2]) == "read"
