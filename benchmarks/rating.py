"""The speed of rating, beside Potato's. Name parts to run only those: `... rating peer page`."""

import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.request import urlopen

from sqlalchemy import insert

from agelens.config import Config
from agelens.db.migrate import open_database
from agelens.db.tables import Rater, Trial
from agelens.services import invitations, jobs, studies
from agelens.vision import sketches
from benchmarks import large_study, potato
from benchmarks.crowd import AgeLensRater, PotatoRater, drive
from tests.support import processes
from tests.support.browser import chromium, new_page
from tests.support.processes import Server
from tests.support.rating import add_study

RATERS = 16
# From the key's arrival to the start of the first frame that holds the next face.
_TIME_EACH_ENTER = """() => {
  window.waits = [];
  addEventListener("keydown", ({ key, timeStamp }) => {
    const before = document.querySelector("#face img");
    const look = () => {
      const now = document.querySelector("#face img");
      if (now && now !== before) waits.push(performance.now() - timeStamp);
      else requestAnimationFrame(look);
    };
    if (key === "Enter") requestAnimationFrame(look);
  }, true);
}"""


@contextmanager
def _survey(faces: int, *, ratings: int = 0, **options) -> Iterator[tuple[Config, str]]:
    with tempfile.TemporaryDirectory() as folder:
        db = open_database(Config(data_dir=folder))
        # The simulated raters answer at random, and would be excluded for it.
        study_id, code = add_study(db, faces, auto_exclude=False, **options)
        with db.write() as session:
            for start in range(0, ratings, 200):
                session.add(rater := Rater(study_id=study_id, source="simulated"))
                session.flush()
                owners = {"study_id": study_id, "rater_id": rater.id}
                rows = [
                    {**owners, "face_id": 1 + n % faces, "age": random.randint(20, 60)}
                    for n in range(start, start + 200)
                ]
                session.connection().execute(insert(Trial), rows)
            studies.data_changed(session, study_id)
        db.close()
        yield db.config, code


def peer() -> None:
    """Each on the server that its own command starts, with three ratings a face."""
    for faces in (1_000, 27_000):
        with _survey(faces, ratings_per_face=3) as (config, code), Server(config) as server:
            time.sleep(5)  # the worker is still starting
            raters = [AgeLensRater(server.port, code) for _ in range(RATERS)]
            ours = drive(raters, most_cycles=min(2 * faces, 15_000), seconds=20)
        with potato.serving(faces) as port:
            theirs = drive([PotatoRater(port) for _ in range(RATERS)], most_cycles=2000, seconds=20)
        print(
            f"{faces:,} faces, {RATERS} raters: AgeLens {ours.rate:.0f} cycles/s "
            f"(p99 {ours.quantile_ms(0.99):.0f} ms), Potato {theirs.rate:.1f} "
            f"(p99 {theirs.quantile_ms(0.99):.0f} ms): {ours.rate / theirs.rate:.1f}x"
        )


def scale() -> None:
    """In turns, so that both sizes meet the same moods of the machine."""
    with ExitStack() as stack:
        served = []
        for faces, ratings in ((1_000, 0), (270_000, 1_000_000)):
            config, code = stack.enter_context(_survey(faces, ratings=ratings, ratings_per_face=20))
            served.append((stack.enter_context(Server(config, worker=False)).port, code))
        rounds = [
            [
                drive([AgeLensRater(*each) for _ in range(RATERS)], most_cycles=1500, seconds=10)
                for each in served
            ]
            for _ in range(7)
        ]
    ratio = statistics.median(small.rate / large.rate for small, large in rounds)
    print(f"Cycle time at 270,000 faces and 1,000,000 ratings, against 1,000 faces: {ratio:.2f}x")


def page() -> None:
    drawn = _survey(200, picture=lambda n: sketches.draw(5 + n % 70, seed=n))
    with drawn as (config, code), Server(config, worker=False) as server, chromium() as browser:
        for delay_ms in (0, 150):
            tab = new_page(browser, server.url)
            network = tab.context.new_cdp_session(tab)
            network.send("Network.enable")
            unlimited = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
            network.send("Network.emulateNetworkConditions", {"latency": delay_ms, **unlimited})
            tab.goto(f"/join/{code}")
            network.send("Network.clearBrowserCache")
            tab.locator("button").click()
            tab.locator("#face img").wait_for()
            loaded = tab.evaluate(
                "performance.getEntries().filter(e => !e.name.endsWith('/image'))"
                ".reduce((sum, e) => sum + (e.transferSize ?? 0), 0)"
            )
            tab.evaluate(_TIME_EACH_ENTER)
            for _ in range(40):
                tab.wait_for_timeout(500)  # faster than any honest rater
                tab.keyboard.type("34\n")
            waits = sorted(tab.evaluate("waits"))
            print(
                f"Enter to the next face with {delay_ms} ms of delay: median "
                f"{statistics.median(waits):.0f} ms, worst {waits[-1]:.0f} ms; "
                f"first load {loaded / 1000:.1f} kB"
            )


def crowd() -> None:
    with tempfile.TemporaryDirectory() as folder:
        db = open_database(large_study.copy_to(Path(folder)))
        study_id = large_study.STUDY_ID
        with db.write() as session:
            room = {"ratings_per_face": 100, "auto_exclude": False}
            studies.change_settings(session, study_id, room, actor="benchmark")
            studies.data_changed(session, study_id)
            code = invitations.create(session, study_id, {}, actor="benchmark").code
        with Server(db.config) as server:
            with db.write() as session:
                retrain = jobs.request(session, study_id, "train")
            raters = [AgeLensRater(server.port, code, with_images=True) for _ in range(500)]
            timings = drive(raters, most_cycles=20_000, seconds=45, pause=3)
            with db.read() as session:
                job = jobs.get(session, retrain.id)
    ran = f"{(job.finished_at - job.started_at).seconds} s" if job.finished_at else "throughout"
    print(
        f"500 raters, every 3 s, on 27,000 faces and 1,000,000 ratings: {len(timings.cycles):,} "
        f"answers with their images, no error, median {timings.quantile_ms(0.5):.0f} ms, "
        f"p99 {timings.quantile_ms(0.99):.0f} ms; the retrain ran {ran} ({job.state})"
    )


def start() -> None:
    def seconds(action) -> float:
        began = time.perf_counter()
        action()
        return time.perf_counter() - began

    def first_page() -> None:
        servers.append(Server(config))
        urlopen(f"{servers[-1].url}/sign-in").close()

    with _survey(1_000) as (config, _):
        helps = [seconds(lambda: processes.run(config, "--help")) for _ in range(9)]
        servers, starts = [], []
        for _ in range(5):
            starts.append(seconds(first_page))
            servers[-1].stop()
    print(f"--help {statistics.median(helps):.2f} s; first page {statistics.median(starts):.2f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peer, scale, page, crowd, start)}
    for name in sys.argv[1:] or parts:
        parts[name]()
