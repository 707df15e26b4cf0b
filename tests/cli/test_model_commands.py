import csv
import io
import os

import pytest
from typer.testing import CliRunner

import agelens
from agelens.cli.main import app
from tests.support.processes import environment
from tests.support.trained_study import add_sketched_study, sketch


@pytest.fixture
def command(config):
    umask = os.umask(0o022)  # commands tighten it
    yield lambda *words: CliRunner().invoke(app, list(map(str, words)), env=environment(config))
    os.umask(umask)


def test_train_predict_roll_back_and_export(db, command, tmp_path):
    add_sketched_study(db, 16, name="drawn")
    assert "Held-out MAE" in command("train", "drawn", "--preset", "paper").stdout
    assert command("model", "activate", "drawn", 1).exit_code == 0
    listed = [line.split("\t") for line in command("model", "list", "drawn").stdout.splitlines()]
    assert [(row[2], row[-1]) for row in listed] == [("paper", "ready"), ("default", "active")]

    photos = tmp_path / "photos"
    photos.mkdir()
    (photos / "notes.txt").write_text("no photo")
    assert "None of the files" in str(command("predict", "drawn", photos).exception)
    (photos / "=a,b.jpg").write_bytes(sketch(100)[0])
    done = command("predict", "drawn", photos)
    (row,) = csv.DictReader(io.StringIO(done.stdout))
    assert list(row)[:5] == ["image", "age", "low", "high", "age_group"]
    assert (row["image"], row["face_found"]) == ("'=a,b.jpg", "true")
    assert float(row["p_0_37"]) + float(row["p_38_up"]) == pytest.approx(1, abs=1e-3)
    assert "Skipped notes.txt" in done.stderr

    command("model", "export", "drawn", tmp_path / "model")
    (estimate,) = agelens.load_model(tmp_path / "model").predict(photos / "=a,b.jpg")
    assert f"{estimate.age:.2f}" == row["age"]
