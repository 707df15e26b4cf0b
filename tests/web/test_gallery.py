import pytest
from sqlalchemy import select

from agelens.db.tables import FaceName, Trial
from agelens.services.analysis.update import refresh
from tests.support.markup import chart_rows, soup, words
from tests.support.rated_study import add_study
from tests.support.site import signed_in

pytestmark = pytest.mark.both_databases
NAMES = ["émile.jpg", "100%.jpg", "<b>c.jpg", "unrated.jpg"]


@pytest.fixture
def study(db):
    made = add_study(
        db,
        [0, 0, 0, 1, 1, 2],
        [20, 30, 70, 10, 11, 60],
        n_faces=4,
        faces={"name": NAMES, "person": ["Ann", "Ann", None, None], "condition": list("abab")},
    )
    with db.write() as session:
        for name, face_id in zip([*NAMES, "alias.png"], made.face_ids * 2, strict=False):
            session.add(FaceName(study_id=made.id, name=name, face_id=face_id))
    refresh(db, made.id)
    return made


def test_the_gallery_sorts_filters_and_searches(admin, study):
    def found(**query):
        page = soup(admin.get(f"/studies/{study.id}/faces", params=query))
        return [NAMES.index(words(name)) for name in page.select(".name")]

    assert found(youngest="", oldest="", search=" ") == [0, 1, 2, 3]
    assert found(sort="age") == [1, 0, 2, 3]
    assert found(sort="age", order="down") == [2, 0, 1, 3]
    assert found(sort="sd", order="down") == [0, 1, 2, 3]
    assert found(show="unrated") == [3]
    assert found(show="queued", condition="b") == [1, 3]
    assert found(youngest=10, oldest=10) == [1]
    assert found(search="%") == [1]
    assert found(search="e\u0301mile") == found(search="ALIAS") == [0]
    assert found(search="ann") == [0, 1]
    assert found(search="nobody") == found(show="unusual") == []
    for bad in ({"sort": "id; --"}, {"youngest": "nan"}, {"search": "\0"}):
        assert admin.get(f"/studies/{study.id}/faces", params=bad).status_code == 422


def test_pages_keep_the_filters_and_hold_every_face_once(db, admin):
    study = add_study(db, range(100), [30] * 100)
    refresh(db, study.id)
    names, link = [], {"href": f"/studies/{study.id}/faces?sort=age&order=down"}
    while link:
        assert "sort=age" in link["href"]
        page = soup(admin.get(link["href"]))
        names += [words(name) for name in page.select(".name")]
        link = page.select_one("a[rel=next]")
    assert names == [f"{index}.jpg" for index in range(100)]


def test_only_an_admin_excludes_and_restores_a_rating_and_it_shows_at_once(db, app, admin, study):
    path = f"/studies/{study.id}/faces/{study.face_ids[0]}"
    page = soup(admin.get(path))
    assert "Perceived age 40.0" in words(page)
    assert "Also imported as alias.png" in words(page)
    assert [words(name) for name in page.select(".name")] == ["100%.jpg"]
    with db.read() as session:
        wild = session.scalar(select(Trial.id).where(Trial.age == 70))
    address = page.select_one(f"#rating-{wild} form")["action"]

    researcher = signed_in(app, "researcher", studies=[study.id])
    assert not soup(researcher.get(path)).select("main form")
    assert researcher.post(address, data={"excluded": True}).status_code == 403

    page = soup(admin.post(address, data={"excluded": True}))
    assert "Perceived age 25.0" in words(page)
    assert [row["age"] for row in chart_rows(page, "guesses")] == [20, 30]
    assert "Perceived age 40.0" in words(soup(admin.post(address, data={"excluded": False})))

    other = add_study(db, [], [], name="other")
    assert admin.get(f"/studies/{other.id}/faces/{study.face_ids[0]}").status_code == 404
    elsewhere = admin.post(f"/studies/{other.id}/ratings/{wild}", data={"excluded": True})
    assert elsewhere.status_code == 404
