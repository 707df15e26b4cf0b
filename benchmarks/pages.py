"""How fast each research page answers, and the map moves, at 27,000 faces and 1,000,000 ratings."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import httpx
import psutil

from agelens.db.database import Database
from agelens.db.migrate import open_database
from agelens.web.access import SESSION_COOKIE
from benchmarks.large_study import STUDY_ID, copy_to
from tests.support.browser import chromium, staff_page
from tests.support.processes import Server
from tests.support.site import token_for

LIMIT_MS = 300
REQUESTS = 7
STUDY = f"/studies/{STUDY_ID}"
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
    "/model/history",
    "/age-groups",
    "/age-groups/clusters",
    "/age-groups/check",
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


def time_pages(db: Database, server: Server) -> float:
    """Prints a table, and returns the slowest median. CPU time holds up on a busy machine."""
    cookies = {SESSION_COOKIE: token_for(db, "session", "researcher", studies=[STUDY_ID])}
    process, medians = psutil.Process(server.process.pid), []
    print("| Page | First (ms) | Median (ms) | Server CPU (ms) | Sent (kB) |")
    print("| --- | --: | --: | --: | --: |")
    with httpx.Client(base_url=server.url, cookies=cookies, timeout=120) as client:
        for page in PAGES:
            first, sent = _fetch(client, page)
            before = sum(process.cpu_times()[:2])
            medians.append(statistics.median(_fetch(client, page)[0] for _ in range(REQUESTS)))
            cpu = 1000 * (sum(process.cpu_times()[:2]) - before) / REQUESTS
            print(f"| `{page or '/'}` | {first:.0f} | {medians[-1]:.0f} | {cpu:.0f} | {sent:.0f} |")
    return max(medians)


def _fetch(client: httpx.Client, page: str) -> tuple[float, float]:
    """Milliseconds and kilobytes."""
    start = time.perf_counter()
    response = client.get(STUDY + page).raise_for_status()
    return 1000 * (time.perf_counter() - start), response.num_bytes_downloaded / 1000


def time_map(db: Database, url: str) -> None:
    with chromium() as browser:
        page = staff_page(browser, url, db)
        page.goto(f"{STUDY}/map")
        page.wait_for_selector("#legend li")
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        gaps = page.evaluate(_ZOOM_FOR_60_FRAMES)
        metrics = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
    print(
        f"Map, zooming: a frame every {statistics.median(gaps):.0f} ms, "
        f"each {1000 * metrics['TaskDuration'] / len(gaps):.1f} ms of the page's CPU"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        db = open_database(copy_to(Path(folder)))
        with Server(db.config, worker=False) as server:
            slowest = time_pages(db, server)
            print(f"\nSlowest median: {slowest:.0f} ms, against a limit of {LIMIT_MS}")
            time_map(db, server.url)
        db.close()
    sys.exit(slowest >= LIMIT_MS)


if __name__ == "__main__":
    main()
