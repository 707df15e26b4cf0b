"""How fast each research page answers, and the map moves, at 27,000 faces and 1,000,000 ratings."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import httpx

from agelens.db.database import Database
from agelens.db.migrate import open_database
from agelens.web.access import SESSION_COOKIE
from benchmarks import large_study
from tests.support.browser import chromium, staff_page
from tests.support.processes import Server
from tests.support.site import token_for

LIMIT_MS = 300
REQUESTS = 7
STUDY = f"/studies/{large_study.STUDY_ID}"
PAGES = (
    "",
    "/results",
    "/results/variance",
    "/results/variance?against=real&split=split:rater:own_age",
    "/results/reliability",
    "/results/age-gap",
    "/results/paired",
    "/results/biases",
    "/faces",
    "/faces?sort=error&order=down&page=500",
    "/faces?search=12&show=rated&youngest=20&oldest=60&sort=sd",
    "/faces/13500",
    "/map",
    "/map/points",
    "/model",
    "/model/by-metadata",
    "/age-groups",
    "/report",
    "/export",
)
# Each frame zooms a little, in or out, so that every point is drawn again.
_ZOOM_FOR_60_FRAMES = """async () => {
  const canvas = document.querySelector("canvas"), gaps = [];
  let last = await new Promise(requestAnimationFrame);
  for (let frame = 0; frame < 60; frame++) {
    const box = canvas.getBoundingClientRect(), deltaY = frame < 30 ? -8 : 8;
    const at = { clientX: box.x + box.width / 2, clientY: box.y + box.height / 2 };
    canvas.dispatchEvent(new WheelEvent("wheel", { deltaY, ...at }));
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  return gaps;
}"""


def time_pages(db: Database, url: str) -> float:
    """Prints a table, and returns the slowest median."""
    token = token_for(db, "session", "researcher", studies=[large_study.STUDY_ID])
    medians = []
    print("| Page | First (ms) | Median (ms) | Sent (kB) |\n| --- | --: | --: | --: |")
    with httpx.Client(base_url=url, cookies={SESSION_COOKIE: token}, timeout=120) as client:
        for page in PAGES:
            times = []
            for _ in range(1 + REQUESTS):
                start = time.perf_counter()
                response = client.get(STUDY + page).raise_for_status()
                times.append(1000 * (time.perf_counter() - start))
            medians.append(statistics.median(times[1:]))
            sent = response.num_bytes_downloaded / 1000
            print(f"| `{page or '/'}` | {times[0]:.0f} | {medians[-1]:.0f} | {sent:.0f} |")
    return max(medians)


def time_map(db: Database, url: str) -> None:
    with chromium() as browser:
        page = staff_page(browser, url, db)
        page.goto(f"{STUDY}/map")
        page.wait_for_selector("#legend li")
        gaps = sorted(page.evaluate(_ZOOM_FOR_60_FRAMES))
    print(f"Map: {statistics.median(gaps):.0f} ms a frame while zooming, {gaps[-1]:.0f} at worst")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        db = open_database(large_study.copy_to(Path(folder)))
        with Server(db.config, worker=False) as server:
            slowest = time_pages(db, server.url)
            print(f"\nSlowest median: {slowest:.0f} ms, against a limit of {LIMIT_MS}")
            time_map(db, server.url)
        db.close()
    sys.exit(slowest >= LIMIT_MS)


if __name__ == "__main__":
    main()
