import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sqlalchemy import select

import agelens
from agelens import model_file
from agelens.config import Config
from agelens.db.migrate import open_database
from agelens.db.tables import Prediction
from agelens.errors import InvalidInput
from agelens.model_file import SavedModel
from agelens.predictor import Predictor
from agelens.services.models import history, storage
from tests.support.pictures import saved, yunet_folder
from tests.support.trained_study import add_sketched_study, sketch


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """A model's file, and the ages that its study stored."""
    folder = tmp_path_factory.mktemp("exported")
    db = open_database(Config(data_dir=folder / "data"))
    study_id = add_sketched_study(db)
    with db.read() as session:
        run = history.require_active(session, study_id)
        stored = session.scalars(select(Prediction).order_by(Prediction.face_id)).all()
    path = folder / "model.safetensors"
    path.write_bytes(storage.export(db, study_id, run.id, actor="test"))
    db.close()
    return path, stored


def test_a_photo_gets_the_age_that_its_import_got(exported, tmp_path):
    path, stored = exported
    (tmp_path / "0.jpg").write_bytes(sketch(0)[0])
    estimates = agelens.load_model(path).predict([tmp_path / "0.jpg", sketch(1)[0]])
    assert [each.image for each in estimates] == [str(tmp_path / "0.jpg"), "photo 2"]
    for estimate, row in zip(estimates, stored, strict=False):
        got = estimate.age, estimate.low, estimate.high
        assert got == pytest.approx((row.age, row.low, row.high), abs=0.01)


def test_new_faces_are_estimated_well(exported):
    photos, ages = zip(*map(sketch, range(100, 112)), strict=True)
    estimates = agelens.load_model(exported[0]).predict(photos)
    assert np.abs([each.age for each in estimates] - np.array(ages)).mean() < 0.6 * np.std(ages)
    for each in estimates:
        assert sum(each.group_probabilities.values()) == pytest.approx(1)
        assert each.age_group == max(each.group_probabilities, key=each.group_probabilities.get)
        assert each.group_disagrees == ((each.age >= 38) != (each.age_group == "38+"))


def test_a_picture_of_no_face_is_marked(exported, monkeypatch):
    monkeypatch.setenv("AGELENS_YUNET_DIR", str(yunet_folder()))
    blank = saved(Image.new("RGB", (100, 100), "grey"))
    (estimate,) = agelens.load_model(exported[0]).predict(blank, faces="largest")
    assert (estimate.face_found, estimate.unusual) == (False, True)


def test_bad_arguments_are_named(exported):
    model = agelens.load_model(exported[0])
    with pytest.raises(InvalidInput, match=r"^photo 2: "):
        model.predict([sketch(0)[0], b"text"])
    with pytest.raises(InvalidInput, match="largest, all or as-is"):
        model.predict(sketch(0)[0], faces="biggest")
    assert model.predict([]) == []


def test_it_needs_no_database_or_server_library(exported, tmp_path):
    (tmp_path / "face.jpg").write_bytes(sketch(0)[0])
    program = """
import json, sys, agelens
assert "numpy" not in sys.modules
(face,) = agelens.load_model(sys.argv[1]).predict("face.jpg")
print(json.dumps([face.age, list(sys.modules)]))
"""
    output = subprocess.check_output([sys.executable, "-c", program, exported[0]], cwd=tmp_path)
    age, modules = json.loads(output)
    assert age == pytest.approx(exported[1][0].age, abs=0.01)
    assert not {"sqlalchemy", "fastapi", "sklearn"} & set(modules)


@given(st.data())
def test_any_changed_or_missing_byte_is_refused(exported, data):
    whole = exported[0].read_bytes()
    # Half of the tries fall in the header, which is a small part of the file.
    place = data.draw(st.integers(0, 1000) | st.integers(0, len(whole) - 1))
    flipped = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
    for damaged in (flipped, whole[:place]):
        with pytest.raises(InvalidInput, match="damaged"):
            SavedModel.from_bytes(damaged)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"version": model_file.VERSION + 1}, "newer AgeLens"),
        ({"about": {}}, "damaged"),
        ({"ages": None}, "damaged"),
    ],
)
def test_a_manifest_that_cannot_be_followed_is_refused(exported, change, reason):
    arrays, manifest = model_file.unpack(exported[0].read_bytes())
    with pytest.raises(InvalidInput, match=reason):
        SavedModel.from_bytes(model_file.pack(arrays, manifest | change))


def test_another_extractor_is_refused(exported):
    model = SavedModel.from_bytes(exported[0].read_bytes())
    other = replace(model, about=replace(model.about, extractor="lbp-v0"))
    with pytest.raises(InvalidInput, match="“lbp-v0”"):
        Predictor(other, Config())
