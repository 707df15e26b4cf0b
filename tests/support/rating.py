"""Small studies, and raters who call the services directly."""

from collections import Counter

from sqlalchemy import insert, select

from agelens.db.tables import COUNTED, Face, Image, Photo, QueueEntry, Study, Trial
from agelens.services import invitations, queue, studies
from agelens.services.rating import joining, path, trials
from agelens.services.rating.answers import Answer


def add_study(db, faces, *, design="survey", name="study", picture=lambda n: b"", **settings):
    """`faces` is a count, or each face's columns. Returns the study's id and an open code."""
    columns = [{}] * faces if isinstance(faces, int) else faces
    with db.write() as session:
        study = studies.create(session, name=name, design=design, features="lbp", settings=settings)
        photos = [
            {"study_id": study.id, "sha256": str(n), "width": 1, "height": 1}
            for n in range(len(columns))
        ]
        ordered = insert(Photo).returning(Photo.id, sort_by_parameter_order=True)
        photo_ids = session.scalars(ordered, photos).all()
        pictures = [{"photo_id": i, "part": 0, "data": picture(n)} for n, i in enumerate(photo_ids)]
        session.execute(insert(Image), pictures)
        shared = {"study_id": study.id, "face_found": True, "detector": "as-is"}
        rows = [
            {**shared, "photo_id": photo_id, "name": f"secret-{n}.jpg", **own}
            for n, (photo_id, own) in enumerate(zip(photo_ids, columns, strict=True))
        ]
        session.execute(insert(Face), rows)
        studies.data_changed(session, study.id)
        return study.id, invitations.create(session, study.id, {}, actor="test").code


def queue_all(db, study_id, target):
    with db.write() as session:
        faces = session.scalars(select(Face.id).where(Face.study_id == study_id)).all()
        queue.add(session, study_id, [queue.Pick(face, target, "random", "") for face in faces])


class Person:
    def __init__(self, db, code, recruit=None):
        self.db = db
        with db.write() as session:
            rater, self.token = joining.join(session, code, recruit or joining.Recruit())
            study = studies.get(session, rater.study_id)
            path.advance_to_rating(session, study, rater, path.Reply(consent=True))
        self.id = rater.id

    def hand(self):
        with self.db.write() as session:
            return trials.current(session, self.token)

    def answer(self, trial, age=30):
        with self.db.write() as session:
            return trials.answer(session, self.token, trial.id, Answer(age))

    def amend(self, trial, age):
        with self.db.write() as session:
            return trials.amend(session, self.token, trial.id, Answer(age))

    def rate_all(self, age_of=lambda trial: 30):
        """Returns the trials, in the order that they were answered."""
        done, hand = [], self.hand()
        while hand.trials:
            done.append(hand.trials[0])
            hand = self.answer(done[-1], age_of(done[-1]))
        return done


def counted(db):
    """The number of counted ratings, by face."""
    with db.read() as session:
        return Counter(session.scalars(select(Trial.face_id).where(COUNTED)))


def assert_queue_is_sound(db, study_id):
    with db.read() as session:
        study = session.get(Study, study_id)
        main = session.scalars(select(Trial).filter_by(study_id=study_id, kind="main")).all()
        entries = session.scalars(select(QueueEntry).filter_by(study_id=study_id)).all()
    live = [t for t in main if t.state == "reserved" or (t.state == "rated" and not t.excluded)]
    slots = Counter(t.face_id for t in live)
    skips = Counter(t.face_id for t in main if t.state == "skipped" and not t.excluded)
    for entry in entries:
        assert entry.taken == slots[entry.face_id] <= entry.target
        assert entry.skips == skips[entry.face_id]
    paid = [t for t in main if t.state in ("reserved", "rated") and t.excluded != "late"]
    assert study.spent == len(paid)
    assert study.design != "learn" or study.spent <= study.settings.budget
    assert max(Counter((t.rater_id, t.face_id) for t in main).values(), default=1) == 1
