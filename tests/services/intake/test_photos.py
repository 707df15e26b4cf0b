import unicodedata
import zipfile

import pytest
from sqlalchemy import func, select

from agelens.db.tables import Face, FaceName, Image, Job, Photo, QueueEntry
from agelens.errors import InvalidInput, NotFound, TooLarge
from agelens.services.intake import limits
from agelens.services.intake.photo_store import Arrival, store
from agelens.services.intake.photos import import_photos
from agelens.services.intake.reports import Report
from agelens.services.intake.sources import PhotoFile, from_bytes, from_paths, photo_files
from agelens.services.intake.table_input import study_matcher
from agelens.services.progress import Cancelled
from agelens.vision.prepare import PreparedFace, PreparedPhoto
from tests.support.files import picture, zipped

both_databases = pytest.mark.both_databases


def names(db):
    """Every name, with the name of the face that answers to it."""
    with db.read() as session:
        return dict(session.execute(select(FaceName.name, Face.name).join(Face)).all())


def count(db, table):
    with db.read() as session:
        return session.scalar(select(func.count()).select_from(table))


def write(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)


def listed(sources):
    with photo_files(sources) as files:
        return [file.name for file in files]


@both_databases
def test_a_folder_comes_in_with_a_report(db, study_with, tmp_path):
    files = {"a/1.png": picture(1), "b/1.png": picture(2), "copy.png": picture(1)}
    write(tmp_path / "in", {**files, "notes.txt": b"hello", ".DS_Store": b"x", "Thumbs.db": b"x"})
    report = import_photos(db, study_with(), from_paths([tmp_path / "in"]), faces="as-is")
    assert report.counts == {"added": 2, "faces": 2, "duplicate": 1, "no_face": 0, "refused": 1}
    assert names(db) == {"a/1.png": "a/1.png", "b/1.png": "b/1.png", "copy.png": "a/1.png"}
    assert [name for name, _ in report.lists["refused"]] == ["notes.txt"]
    assert count(db, Image) == count(db, QueueEntry) == 2
    with db.read() as session:
        assert session.scalars(select(Job.kind)).all() == ["features"]


def test_a_photo_with_no_face_is_kept_whole(db, study_with):
    report = import_photos(db, study_with(), from_bytes([("wall.png", picture(1))]))
    assert report.lists["no_face"] == [("wall.png", "")]
    with db.read() as session:
        face = session.scalars(select(Face)).one()
    assert (face.face_found, face.part) == (False, 0)


@both_databases
def test_an_interrupted_import_finishes_without_duplicates(db, study_with):
    study, files = study_with(), [(f"{n % 200}.png", picture(n)) for n in range(230)]

    def stop_midway(fraction, step):
        if fraction > 0.6:
            raise Cancelled

    with pytest.raises(Cancelled):
        import_photos(db, study, from_bytes(files), faces="as-is", progress=stop_midway)
    assert count(db, Photo) == count(db, QueueEntry) == 100
    report = import_photos(db, study, from_bytes(files), faces="as-is")
    assert (report.counts["added"], report.counts["duplicate"]) == (130, 100)
    finished = names(db)
    assert len(finished) == count(db, Face) == 230
    assert import_photos(db, study, from_bytes(files), faces="as-is").counts["added"] == 0
    assert names(db) == finished


def test_folders_with_equal_names_keep_their_folders(db, study_with, tmp_path):
    write(tmp_path, {"before/1.png": picture(1), "after/1.png": picture(2)})
    assert listed(from_paths([tmp_path / "before"])) == ["1.png"]
    both = from_paths([tmp_path / "before", tmp_path / "after"])
    assert listed(both) == ["before/1.png", "after/1.png"]

    study = study_with()
    import_photos(db, study, from_paths([tmp_path / "before"]), faces="as-is")
    report = import_photos(db, study, from_paths([tmp_path / "after"]), faces="as-is")
    assert report.lists["renamed"] == [("1.png", "now after/1.png")]


def test_a_macos_zip_gives_composed_names_and_no_clutter():
    decomposed = unicodedata.normalize("NFD", "얼굴/é.png").encode()
    stand_in = "x" * len(decomposed)  # macOS writes UTF-8 without setting the flag that says so
    data = zipped({stand_in: b"1", "__MACOSX/._a.png": b"2", "d/": b"", "d\\.DS_Store": b"3"})
    archive = data.replace(stand_in.encode(), decomposed)
    assert listed(from_bytes([("photos.zip", archive)])) == ["얼굴/é.png"]


def test_a_windows_zip_gives_its_accents_and_folders():
    archive = zipped({"day 1\\MXller.png": b"1"}).replace(b"MXller", "Müller".encode("cp850"))
    assert listed(from_bytes([("sub/PHOTOS.ZIP", archive)])) == ["sub/day 1/Müller.png"]


@pytest.mark.parametrize(("name", "code_page"), [("さくら", "cp932"), ("얼굴", "cp949")])
def test_a_zip_whose_names_would_be_garbled_is_refused(db, study_with, name, code_page):
    raw = name.encode(code_page)
    archive = zipped({"Q" * len(raw) + ".png": picture(1)}).replace(b"Q" * len(raw), raw)
    report = import_photos(db, study_with(), from_bytes([("a.zip", archive)]), faces="as-is")
    [(refused, reason)] = report.lists["refused"]
    assert (refused, report.counts["added"], "local code page" in reason) == ("a.zip", 0, True)


def test_damage_costs_only_the_damaged_files(db, study_with):
    files = {"good.png": picture(1), "bad.png": b"0123456789", "inner.zip": b"", "none.png": b""}
    archive = zipped(files, zipfile.ZIP_STORED).replace(b"0123456789", b"9876543210")
    sources = from_bytes([("a.zip", archive), ("cut.zip", archive[:60])])
    report = import_photos(db, study_with(), sources, faces="as-is")
    reasons = dict(report.lists["refused"])
    assert list(names(db)) == ["good.png"]
    assert "damaged inside" in reasons["bad.png"]
    assert "inside a zip" in reasons["inner.zip"]
    assert "empty" in reasons["none.png"]
    assert "incomplete" in reasons["cut.zip"]


def test_an_entry_is_never_unpacked_past_its_stated_size():
    stated = (100_000).to_bytes(4, "little")
    lying = zipped({"a.png": bytes(100_000)}).replace(stated, (10).to_bytes(4, "little"))
    unbounded = zipped({"b.png": b"x"}, zipfile.ZIP_BZIP2)
    with photo_files(from_bytes([("a.zip", lying), ("b.zip", unbounded)])) as files:
        for file, reason in zip(files, ["damaged", "kind of compression"], strict=True):
            with pytest.raises(InvalidInput, match=reason):
                file.read()


def test_a_group_photo_numbers_its_faces_and_its_own_name_is_ambiguous(db, study_with):
    study, report = study_with(), Report()
    group = PreparedPhoto(
        b"whole", 9, 9, [PreparedFace(crop, True, "yunet") for crop in (b"l", b"r")]
    )
    arrivals = [
        Arrival(PhotoFile(name, "", 0, bytes), "0" * 64, group) for name in ("g.jpg", "h.jpg")
    ]
    with db.write() as session:
        store(session, study, arrivals, report)
    assert names(db) == {f"{photo}.jpg#{n}": f"g.jpg#{n}" for photo in "gh" for n in (1, 2)}
    match = study_matcher(db, study).match
    with db.read() as session:
        face = session.get(Face, match("h.jpg#2"))
        assert session.get(Image, (face.photo_id, face.part)).data == b"r"
    with pytest.raises(ValueError, match="photo of 2 faces"):
        match("g")


@pytest.mark.parametrize(
    ("limit", "message"),
    [("MAX_FILES", "entries"), ("MAX_ZIP_INDEX_BYTES", "index"), ("MAX_IMPORT_BYTES", "Unpacked")],
)
def test_a_zip_past_a_limit_is_refused_unread(monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(TooLarge, match=message):
        listed(from_bytes([("a.zip", zipped(dict.fromkeys("abc", b"x")))]))


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "film.jpg").open("wb") as file:
        file.truncate(300 * 2**20)
    with photo_files(from_paths([tmp_path])) as files, pytest.raises(TooLarge, match="256 MB"):
        files[0].read()


def test_links_are_followed_but_not_in_circles(tmp_path):
    write(tmp_path, {"in/a.png": b"1", "elsewhere/b.png": b"2"})
    (tmp_path / "in/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    assert listed(from_paths([tmp_path / "in"])) == ["a.png", "more/b.png"]


def test_nothing_to_import_is_said(tmp_path):
    with pytest.raises(InvalidInput, match="no files"):
        listed(from_paths([tmp_path]))
    with pytest.raises(NotFound, match="typo"):
        listed(from_paths([tmp_path / "typo"]))
