"""The built wheel, away from the checkout. Its dependencies are those of the test environment."""

import csv
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
from hatchling.builders.wheel import WheelBuilder

from agelens.vision import sketches
from tests.support.processes import Server, run

CHECKOUT = Path(__file__).parents[2]


def test_the_main_job_runs_from_a_wheel(config, tmp_path, monkeypatch):
    (wheel,) = WheelBuilder(str(CHECKOUT)).build(directory=str(tmp_path), versions=["standard"])
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.chdir(tmp_path)
    where = [sys.executable, "-c", "from agelens.assets import STATIC; print(STATIC)"]
    assert Path(subprocess.check_output(where, text=True).strip()).is_relative_to(tmp_path)

    Path("photos").mkdir()
    for age in range(5, 65, 5):
        Path(f"photos/{age}.jpg").write_bytes(sketches.draw(age, seed=age))
    run(config, "study", "create", "s", "--design", "survey", "--features", "lbp")
    run(config, "import", "faces", "s", "photos", "--faces", "as-is")
    with Server(config, worker=False) as server, httpx.Client(base_url=server.url) as client:
        link = run(config, "invite", "s").stdout.strip()
        page = client.get(link, headers={"Accept-Language": "ja"}).text
        assert "開始" in page
        assert client.get(re.search(r'href="(.*rater\.css.*?)"', page)[1]).status_code == 200
        token = client.post(f"/api/v1/join/{link.rsplit('/', 1)[1]}").json()["token"]
        client.headers["Authorization"] = f"Bearer {token}"
        for age in range(5, 65, 5):
            client.post(
                f"/api/v1/trial/{client.get('/api/v1/trial').json()['id']}", json={"age": age}
            )
    run(config, "train", "s")
    faces = list(csv.DictReader(run(config, "export", "s", "faces").stdout.splitlines()))
    assert [(face["n_ratings"], bool(face["predicted_age"])) for face in faces] == [
        ("1", True)
    ] * 12
