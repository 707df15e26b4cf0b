import random

from playwright.sync_api import expect
from sqlalchemy import select

from agelens.db.tables import COUNTED, FaceName, Trial, UploadChunk
from agelens.services import studies
from agelens.services.intake.chunks import CHUNK_BYTES
from tests.support.browser import staff_page
from tests.support.files import picture, zipped
from tests.support.processes import wait_for


def drop(page, selector, *paths):
    """A drag from the desktop, which alone can carry folders."""
    box = page.locator(selector).bounding_box()
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + 10, "data": data}
    devtools = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, **point})


def test_an_admin_drops_photos_then_maps_and_replaces_ratings(browser, server, db, tmp_path):
    with db.write() as session:
        study = studies.create(session, name="Skin", design="survey", features="lbp").id
    folder = tmp_path / "photos"
    (folder / "día 1").mkdir(parents=True)
    for number in range(105):  # a browser lists a folder 100 files at a time
        (folder / "día 1" / f"{number}.png").write_bytes(picture(number))
    filler = random.Random(0).randbytes(CHUNK_BYTES)
    (tmp_path / "more.zip").write_bytes(zipped({"<b>.txt": filler, "z.png": picture(200)}))

    page = staff_page(browser, server.url, db)
    page.goto(f"/studies/{study}/import")
    page.get_by_label("As they are").check()
    page.route("**/chunks/1", lambda route: route.abort(), times=1)
    drop(page, "[data-upload=faces] .drop-zone", folder, tmp_path / "more.zip")
    expect(page.get_by_text("Added 106 photos; 0 duplicate")).to_be_visible()
    expect(page.get_by_role("cell", name="<b>.txt")).to_be_visible()
    assert len(page.problems) == 1  # the dropped chunk, which was sent again
    page.problems.clear()

    def choose_table(text):
        page.get_by_role("button", name="Import more").click()
        file = {"name": "lab.csv", "mimeType": "text/csv", "buffer": text.encode("utf-16")}
        page.get_by_label("Choose a table: ratings").set_input_files(file)

    choose_table("Datei;Alter\nz;30,5\n7.png;41\n")
    expect(page.get_by_role("button", name="Import ratings")).to_be_disabled()
    page.locator("#choose-rated-age").select_option("Alter")
    page.get_by_role("button", name="Import ratings").click()
    expect(page.get_by_text("Added 2 ratings of 2 faces.")).to_be_visible()

    choose_table("image,age\nz.png,33\n")
    page.get_by_role("button", name="Import ratings").click()
    page.get_by_role("button", name="Replace").click()
    expect(page.get_by_text("Added 1 rating of 1 face, in place of 2.")).to_be_visible()

    with db.read() as session:
        assert {"día 1/104.png", "z.png"} < set(session.scalars(select(FaceName.name)))
        assert session.scalars(select(Trial.age).where(COUNTED)).all() == [33]
    wait_for(lambda: not uploaded_chunks(db))
    assert page.problems == []


def uploaded_chunks(db):
    with db.read() as session:
        return session.scalars(select(UploadChunk.position)).all()
