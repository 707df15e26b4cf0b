import json
import random
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from agelens.clock import now
from agelens.db.tables import FaceName, Import, Job, UploadChunk
from agelens.errors import Conflict, InvalidInput, TooLarge
from agelens.services.intake import reports, uploads
from agelens.services.intake.chunks import CHUNK_BYTES
from agelens.services.intake.tables.table import TableOptions
from agelens.services.progress import silent
from tests.support.files import picture, zipped


def packed(folder, name, data):
    return json.dumps([folder, name, len(data), len(data)]).encode() + b"\n" + data


def send(db, study, kind, data):
    with db.write() as session:
        upload = uploads.begin(session, study, kind, source="test", size=len(data)).id
        for position, start in enumerate(range(0, len(data), CHUNK_BYTES)):
            for _ in range(2):  # as after a lost acknowledgement
                uploads.add_chunk(session, study, upload, position, data[start:][:CHUNK_BYTES])
        uploads.complete(session, study, upload, faces="as-is")
    return upload


def run(db, study, upload):
    return uploads.run_import(db, study, progress=silent, upload_id=upload)


def scalars(db, query):
    with db.read() as session:
        return session.scalars(query).all()


@pytest.mark.both_databases
def test_files_and_a_zip_across_chunks_are_imported_then_deleted(db, study_with):
    study, filler = study_with(), random.Random(0).randbytes(CHUNK_BYTES)
    archive = zipped({"x/b.png": picture(2), "filler.bin": filler, "c.png": picture(3)})
    unsent = b'["", "film.mov", 900000000, 0]\n'
    data = packed("in", "a.png", picture(1)) + packed("", "more.zip", archive) + unsent
    upload = send(db, study, "faces", data)
    assert scalars(db, select(Job.params)) == [{"upload_id": upload}]
    summary = "Added 3 photos; 0 duplicate, 0 with no face, 2 refused."
    assert run(db, study, upload) == run(db, study, upload) == summary
    assert sorted(scalars(db, select(FaceName.name))) == ["a.png", "c.png", "x/b.png"]
    assert scalars(db, select(UploadChunk.position)) == []
    with db.read() as session:
        assert [each.state for each in reports.history(session, study)] == ["done"]


def test_a_table_waits_for_the_answer_to_an_overlap(db, study_with, stored_ratings):
    study = study_with("a.jpg")
    for age, answers in ((30, ["ask"]), (31, ["ask", "replace"])):
        upload = send(db, study, "ratings", b"image,age\na.jpg,%d\n" % age)
        for answer in answers:
            assert scalars(db, select(Import.state).where(Import.id == upload)) == ["ready"]
            with db.write() as session:
                uploads.start(session, study, upload, TableOptions(), answer)
            run(db, study, upload)
    assert stored_ratings(study) == [("a.jpg", None, 31)]
    assert scalars(db, select(UploadChunk.position)) == []


@pytest.mark.parametrize("data", [b"not a header\n", b'["", "a.png", 99, 99]\nshort'])
def test_a_malformed_upload_fails_and_is_deleted(db, study_with, data):
    study = study_with()
    assert "Nothing was imported" in run(db, study, send(db, study, "faces", data))
    assert "Send the files again" in scalars(db, select(Import.options))[0]["problem"]
    assert scalars(db, select(UploadChunk.position)) == []


def test_sizes_are_checked(db, study_with):
    study = study_with()
    with db.write() as session:
        with pytest.raises(TooLarge, match="256 MB"):
            uploads.begin(session, study, "ratings", source="big", size=2**30)
        upload = uploads.begin(session, study, "ratings", source="small", size=3).id
        for position, data in ((0, b"ab"), (1, b"abc"), (-1, bytes(CHUNK_BYTES))):
            with pytest.raises(InvalidInput, match="wrong size"):
                uploads.add_chunk(session, study, upload, position, data)
        with pytest.raises(Conflict, match="has not arrived"):
            uploads.complete(session, study, upload, faces="largest")


def test_uploads_left_behind_are_discarded(db, study_with):
    study = study_with()
    send(db, study, "ratings", b"forgotten")
    queued = send(db, study, "faces", b"waits for a worker")
    with db.write() as session:
        session.execute(update(Import).values(created_at=now() - timedelta(days=3)))
    fresh = send(db, study, "ratings", b"fresh")
    uploads.discard_stale(db)
    assert sorted(scalars(db, select(UploadChunk.import_id))) == [queued, fresh]
