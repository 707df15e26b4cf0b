import hashlib
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import select

from agelens.db.tables import Base, Face, FeatureVector, Image, Job, ModelRun, Rater, Study
from agelens.errors import InvalidInput
from agelens.jobs.inline import finish
from agelens.services import invitations, studies
from agelens.services.analysis import snapshot, stored
from agelens.services.analysis.saving import Overtaken, Writer
from agelens.services.backups.backup import back_up
from agelens.services.erasure import erase, subjects
from agelens.services.erasure.preview import preview
from agelens.services.erasure.subjects import Request
from agelens.services.intake import uploads
from agelens.services.intake.metadata import import_metadata
from agelens.services.intake.photos import import_photos
from agelens.services.intake.ratings import import_ratings
from agelens.services.intake.sources import from_bytes
from agelens.services.training import train
from agelens.vision.sketches import draw
from tests.support import rating
from tests.support.processes import run
from tests.support.site import api_client, signed_in
from tests.support.trained_study import add_trainable_study

NAME, PERSON, PARTICIPANT = "Wilhelmina-0.jpg", "Wilhelmina Q", "PID-5f3a9c"
PHOTOS = [draw(20 + 5 * n, n) for n in range(8)]


@pytest.fixture
def study(db):
    """A face and a rater that have left a mark in every place that can hold one."""
    with db.write() as session:
        made = studies.create(session, name="skin", design="survey", features="lbp")
    names = [NAME, *(f"other-{n}.jpg" for n in range(1, 8))]
    photos = [*zip(names, PHOTOS, strict=True), ("Wilhelmina-again.jpg", PHOTOS[0])]
    import_photos(db, made.id, from_bytes(photos), faces="as-is", source=NAME)
    facts = [
        {"image": name, "person": f"p{n // 2}" if n > 1 else PERSON, "condition": "ab"[n % 2]}
        for n, name in enumerate(names)
    ]
    import_metadata(db, made.id, facts)
    rows = [
        {"image": name, "rater": rater, "age": 20 + 5 * n + (n * r) % 3}
        for n, name in enumerate(names)
        for r, rater in enumerate([PARTICIPANT if n else PARTICIPANT.lower(), "b", "c"])
    ]
    for _ in range(2):  # the second report quotes the first one's file name
        import_ratings(db, made.id, rows, source=f"{PARTICIPANT}.csv")
    finish(db, made.id)
    with db.write() as session:
        left = PHOTOS[0] + PARTICIPANT.encode()
        upload = uploads.begin(session, made.id, "faces", source=NAME, size=len(left))
        uploads.add_chunk(session, made.id, upload.id, 0, left)
        session.add(
            Job(study_id=made.id, kind="import", state="failed", message=NAME + PARTICIPANT)
        )
    if db.is_sqlite:
        with closing(sqlite3.connect(db.path)) as connection:
            connection.execute(f"VACUUM INTO '{db.path}.before-upgrade-0000.sqlite'")
            (killed_restore := db.path.parent / ".restoring-1").mkdir()
            connection.execute(f"VACUUM INTO '{killed_restore}/backup.sqlite'")
    return made


def face_id(db, name=NAME):
    with db.read() as session:
        return session.scalar(select(Face.id).filter_by(name=name))


def traces_of_face(db):
    """With a piece of each long value that is the face's alone, and that no page end splits."""
    with db.read() as session:
        images = session.scalars(select(Image.data).order_by(Image.photo_id)).all()
        vectors = session.scalars(select(FeatureVector.vector).order_by("face_id")).all()
    traces = [hashlib.sha256(PHOTOS[0]).hexdigest().encode(), b"Wilhelmina-0", b"Wilhelmina-again"]
    for own, *others in (images, vectors, PHOTOS):
        pieces = [own[at : at + 256] for at in range(1000, 5000, 256)]
        traces.append(found(db, [p for p in pieces if not any(p in o for o in others)])[0])
    return traces


def found(db, traces):
    """In the raw files of SQLite, and in the rows of PostgreSQL."""
    if db.is_sqlite:
        stored = b"".join(p.read_bytes() for p in db.path.parent.rglob("*") if p.is_file())
    else:
        with db.read() as session:
            rows = [row for t in Base.metadata.sorted_tables for row in session.execute(select(t))]
        stored = b"".join(v if isinstance(v, bytes) else str(v).encode() for r in rows for v in r)
    return [trace for trace in traces if trace in stored]


@pytest.mark.both_databases
def test_an_erased_face_leaves_no_trace_and_the_rest_stays(db, study):
    traces = traces_of_face(db)
    assert found(db, traces) == traces

    outcome = erase.erase(db, Request(study.id, face_id(db)), actor="test")
    assert (found(db, traces), outcome.unfinished) == ([], None)
    finish(db, study.id)
    with db.read() as session:
        summary = stored.get(session, study.id, "summary").value
    assert (summary["n_faces"], summary["n_ratings"]) == (7, 21)


@pytest.mark.both_databases
def test_an_erased_rater_leaves_no_trace(admin, db, study):
    traces = [PARTICIPANT.encode(), PARTICIPANT.lower().encode()]
    assert found(db, traces) == traces
    with db.read() as session:
        rater_id = subjects.rater_named(session, study.id, PARTICIPANT.lower())

    assert "and 8 ratings" in admin.get(f"/studies/{study.id}/erase?rater={rater_id}").text
    admin.post(f"/studies/{study.id}/erase?rater={rater_id}", follow_redirects=False)
    assert found(db, traces) == []
    assert admin.get(f"/studies/{study.id}/export/ratings.csv").text.count("\n") == 1 + 16
    assert admin.get(f"/studies/{study.id}/import").status_code == 200


@pytest.mark.both_databases
def test_an_erased_study_leaves_no_trace_and_frees_its_heirs(app, db, study):
    traces = [*traces_of_face(db), PERSON.encode(), PARTICIPANT.encode(), b"other-3.jpg"]
    with db.write() as session:
        studies.create(session, name="heir", features="lbp", settings={"prior_study_id": study.id})
    api, address = api_client(app, "admin"), f"/api/v1/studies/{study.id}"

    assert api.delete(address, params={"confirm": "Skin"}).status_code == 422
    assert api.delete(address, params={"confirm": "skin"}).json()["unfinished"] is None
    assert found(db, traces) == []
    (heir,) = api.get("/api/v1/studies").json()["items"]
    assert heir["settings"]["prior_study_id"] is None


def test_the_confirmation_lists_copies_and_offers_the_whole_person(app, admin, db, study, tmp_path):
    for _ in range(2):
        signed_in(app, "researcher", studies=[study.id]).get(
            f"/studies/{study.id}/export/faces.csv"
        )
    back_up(db, tmp_path / "monday.backup", actor="cron")
    with db.write() as session:
        other = studies.create(session, name="pilot", features="lbp")
    import_photos(db, other.id, from_bytes([("x.jpg", PHOTOS[0])]), faces="as-is")

    shown = preview(db, Request(study.id, face_id(db)))
    assert [(copy.what, copy.taken_by, copy.times) for copy in shown.out_of_reach] == [
        ("backup of everything", "cron", 1),
        ("faces (csv)", "researcher", 2),
    ]
    assert preview(db, Request(other.id)).out_of_reach == []
    page = admin.get(f"/studies/{study.id}/erase?face={face_id(db)}").text
    for words in ("monday.backup", "3 ratings", "1 unfinished upload", "pilot", "1 other photo"):
        assert words in page

    api_client(app, "admin").delete(f"/api/v1/studies/{study.id}/faces/{face_id(db)}?same_person=1")
    assert (found(db, [PERSON.encode()]), face_id(db, "other-1.jpg")) == ([], None)


def test_models_keep_only_their_scores_and_a_retrain_follows(db):
    quick = {"age_group_bounds": (110,)}
    first, _ = add_trainable_study(db, 40, 30, settings=quick)
    heir, _ = add_trainable_study(
        db, 40, 30, seed=1, name="heir", settings=quick | {"prior_study_id": first.id}
    )
    for each in (first, heir):
        train(db, each.id)
    request = Request(first.id, first.face_ids[0])
    assert "2 models (1 in studies" in " ".join(preview(db, request).goes)

    outcome = erase.erase(db, request, actor="test")
    assert found(db, [b'"dtype":"F']) == []  # how each model file begins
    for study_id in outcome.studies:
        finish(db, study_id)
    with db.read() as session:
        runs = session.scalars(select(ModelRun).order_by(ModelRun.id)).all()
    states = [(run.state, run.n_faces) for run in runs]
    assert states == [("erased", 40), ("erased", 40), ("ready", 39), ("ready", 40)]
    assert runs[0].scores["overall"]["mae"] > 0
    assert found(db, [b'"dtype":"F'])


@pytest.mark.both_databases
def test_erasing_during_rating_frees_slots_and_spends_a_single_link(db):
    study_id, code = rating.add_study(db, 4, ratings_per_face=2)
    with db.write() as session:
        single = invitations.create(session, study_id, {"kind": "single", "label": "Bo"}, actor="t")
    leaving, staying = rating.Person(db, single.code), rating.Person(db, code)
    leaving.answer(leaving.hand().trials[0])
    held = staying.hand().trials

    erase.erase(db, Request(study_id, held[0].face_id), actor="test")
    erase.erase(db, Request(study_id, rater_id=leaving.id), actor="test")
    assert len(staying.rate_all()) == len(rating.Person(db, code).rate_all()) == 3
    with db.read() as session:
        assert session.get(Study, study_id).spent == 6 + 1  # an erased rating was still paid for
        assert [each.revoked for each, _ in invitations.of_study(session, study_id)] == [
            True,
            False,
        ]


def test_an_analysis_in_flight_cannot_write_the_erased_back(db, study):
    with db.read() as session:
        earlier = Writer(db, snapshot.load(session, study.id))
    erase.erase(db, Request(study.id, face_id(db)), actor="test")
    with pytest.raises(Overtaken):
        earlier.results({"paired": {"persons": [PERSON]}})


def test_an_erasure_that_a_reader_holds_up_says_so_and_is_finished_later(db, study, monkeypatch):
    traces = traces_of_face(db)
    monkeypatch.setattr(erase, "SECONDS_FOR_READERS", 0)
    with db.read() as session:
        session.scalar(select(Face.id))
        outcome = erase.erase(db, Request(study.id, face_id(db)), actor="test")
    assert "traces may remain" in outcome.unfinished
    erase.purge_if_overdue(db, timedelta(minutes=1))
    assert found(db, traces)
    erase.purge_if_overdue(db, timedelta(0))
    assert found(db, traces) == []


def test_a_name_that_could_be_two_raters_is_refused(db):
    study_id, code = rating.add_study(db, 1)
    first, second = rating.Person(db, code), rating.Person(db, code)
    with db.write() as session:
        session.get(Rater, second.id).participant_id = f"r{first.id}"
    with db.read() as session, pytest.raises(InvalidInput, match="another's participant id"):
        subjects.rater_named(session, study_id, f"r{first.id}")


def test_the_command_asks_first(db, study):
    declined = run(db.config, "erase", "face", "skin", NAME, stdin="n\n", check=False)
    assert (declined.returncode, "3 ratings" in declined.stderr) == (1, True)
    assert face_id(db)
    run(db.config, "erase", "face", "skin", "Wilhelmina-again.jpg", "--yes")
    assert face_id(db) is None
