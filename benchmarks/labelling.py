"""A whole job on faces that nothing was tuned to: label UTKFace with 1,000 simulated ratings.

An admin does it in Chromium, on a real server and worker. Each simulated rater answers with a
face's listed age, plus a bias of their own and noise that follows the paper's curve.
"""

import csv
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
from sqlalchemy import func, select

from agelens.config import Config
from agelens.db.database import Database
from agelens.db.migrate import open_database
from agelens.db.tables import Face, Job, ModelRun, Trial
from agelens.survey.curve import paper_sd
from benchmarks.common import DATA
from tests.support.browser import chromium, staff_page
from tests.support.processes import Server, wait_for

RATERS, BUDGET, SECONDS_A_FACE = 10, 1000, 0.5
PATIENCE = 1800


def rate(db: Database, link: str, truth: dict[str, float], seed: int) -> float:
    """Returns the seconds that this rater waited for a face, after their first."""
    rng, waited, answered = np.random.default_rng(seed), 0.0, False
    bias, deadline = rng.normal(0, 1.5), time.monotonic() + PATIENCE
    base, code = link.split("/join/")
    with httpx.Client(base_url=f"{base}/api/v1", timeout=60) as api:
        api.headers["Authorization"] = f"Bearer {api.post(f'/join/{code}').json()['token']}"
        reply = api.get("/trial")
        while reply.headers.get("AgeLens-Status") != "finished" and time.monotonic() < deadline:
            time.sleep(SECONDS_A_FACE)
            if reply.raise_for_status().status_code == 204:
                waited += SECONDS_A_FACE * answered
                reply = api.get("/trial")
                continue
            trial = reply.json()["id"]
            with db.read() as session:
                shown = select(Face.name).join(Trial, Trial.face_id == Face.id)
                age = truth[Path(session.scalar(shown.where(Trial.id == trial))).name]
            guess = np.clip(rng.normal(age + bias, paper_sd(np.array([age]))[0]), 0, 110)
            reply, answered = api.post(f"/trial/{trial}", json={"age": round(guess)}), True
    return waited


def is_idle(db: Database) -> bool:
    with db.read() as session:
        jobs = session.scalars(select(Job)).all()
    assert not [job.message for job in jobs if job.state == "failed"]
    return bool(jobs) and not any(job.unfinished for job in jobs)


def has_learnt_from_all(db: Database) -> bool:
    with db.read() as session:
        return session.scalar(select(func.max(ModelRun.n_ratings)).where(ModelRun.active)) == BUDGET


def main(folder: Path) -> None:
    with (DATA / "utkface/faces.csv").open() as table:
        truth = {row["image"]: float(row["real_age"]) for row in csv.DictReader(table)}
    db = open_database(Config(data_dir=folder, database_url=None))
    with Server(db.config) as server, chromium() as browser:
        page, began = staff_page(browser, server.url, db), time.monotonic()
        page.goto("/new-study")
        page.get_by_label("Name").fill("UTKFace, simulated raters")
        page.get_by_role("button", name="Create the study").click()
        page.get_by_role("button", name="Add faces").click()
        page.get_by_label("As they are").check()
        page.locator("input[multiple]").set_input_files(DATA / "utkface/faces.zip")
        wait_for(lambda: page.wait_for_timeout(2000) or is_idle(db), PATIENCE)
        print(f"Upload, import and features: {time.monotonic() - began:.0f} s", flush=True)

        page.get_by_role("link", name="Invite", exact=True).click()
        page.get_by_role("button", name="Create the link").click()
        link = page.get_by_label("Invitation link").input_value()
        with ThreadPoolExecutor(RATERS) as pool:
            waits = list(pool.map(lambda seed: rate(db, link, truth, seed), range(RATERS)))
        print(f"Longest that a rater waited in all: {max(waits):.1f} s", flush=True)

        wait_for(lambda: page.wait_for_timeout(1000) or has_learnt_from_all(db), 300)
        page.goto("/studies/1/export")
        with page.expect_download() as download:
            page.locator("a[href*='faces.csv']").first.click()
        rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    unrated = [row for row in rows if row["n_ratings"] == "0"]
    errors = [abs(float(r["predicted_age"]) - truth[Path(r["image"]).name]) for r in unrated]
    print(f"{len(rows):,} ages exported; MAE {np.mean(errors):.2f} on the {len(errors):,} unrated")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
