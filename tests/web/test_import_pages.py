import json

import pytest

from agelens.services import jobs, studies
from agelens.services.intake import uploads
from agelens.services.progress import silent
from tests.support.files import picture


@pytest.fixture
def study(db):
    with db.write() as session:
        return studies.create(session, name="Skin", design="survey", features="lbp").id


@pytest.fixture
def send(admin, study):
    def upload(kind, data):
        fields = {"kind": kind, "source": "<i>mine</i>", "size": len(data)}
        url = admin.post(f"/studies/{study}/import", data=fields).json()["url"]
        binary = {"Content-Type": "application/octet-stream"}
        admin.put(f"{url}/chunks/0", content=data, headers=binary).raise_for_status()
        admin.post(f"{url}/complete", data={"faces": "as-is"}).raise_for_status()
        return url

    return upload


@pytest.fixture
def work(db, study):
    def run(url):
        uploads.run_import(db, study, progress=silent, upload_id=int(url.rpartition("/")[2]))

    return run


@pytest.fixture
def photos(send, work):
    files = {"a.png": picture(1), "=cmd.txt": b"text"}
    packed = [json.dumps(["", n, len(d), len(d)]).encode() + b"\n" + d for n, d in files.items()]
    work(url := send("faces", b"".join(packed)))
    return url


def test_the_report_and_the_history_keep_text_as_text(admin, study, photos):
    report = admin.get(photos)
    assert "Added 1 photo" in report.text
    assert "Refused,'=cmd.txt," in admin.get(f"{report.url}/report.csv").text
    for page in (report, admin.get(f"/studies/{study}/import")):
        assert "&lt;i&gt;mine" in page.text
        assert "<i>" not in page.text


def test_a_refused_table_can_be_read_another_way(admin, photos, send, work):
    url = send("metadata", b"image,age,born\na.png,adult,1990\nb.png,3,2020\n")
    assert "1 of the first 2 image names cannot be matched" in admin.get(url).text
    assert "The upload has arrived" in admin.post(f"{url}/start").text
    assert admin.get(f"{url}/wait").status_code == 204
    work(url)
    assert "Row 2, column &#34;age&#34;: &#34;adult&#34; is not a number" in admin.get(url).text
    reading = {"column": ["", "real_age="], "ignore": ["born"]}
    assert 'value="real_age=" selected' in admin.get(f"{url}/preview", params=reading).text
    admin.post(f"{url}/start", data=reading)
    work(url)
    assert "not read: &#34;born&#34;" in admin.get(f"{url}/wait").text


def test_a_cancelled_import_offers_another_try(admin, db, study, send):
    url = send("faces", b"never read")
    with db.write() as session:
        job = jobs.cancel(session, jobs.latest(session, study, "import").id)
    assert f"/jobs/{job.id}/retry" in admin.get(f"{url}/wait").text
    assert ">stopped<" in admin.get(f"/studies/{study}/import").text


def test_an_unreadable_table_says_why_and_can_be_discarded(admin, send):
    url = send("ratings", b"\xd0\xcf\x11\xe0")
    assert "old xls workbook" in admin.get(url).text
    admin.post(f"{url}/discard")
    assert admin.get(url).status_code == 404


def test_imported_ratings_can_be_removed_but_photos_cannot(admin, photos, send, work):
    url = send("ratings", b"image,r1,r2\na,30,31\n")
    assert "Recognised: a column per rater" in admin.get(url).text
    admin.post(f"{url}/start")
    work(url)
    admin.post(f"{admin.get(url).url}/remove")
    assert "have since been removed" in admin.get(url).text
    assert admin.post(f"{admin.get(photos).url}/remove").status_code == 409


def test_an_import_is_found_only_through_its_own_study(admin, db, study, photos):
    with db.write() as session:
        other = studies.create(session, name="Other").id
    assert admin.get(photos.replace(f"/studies/{study}/", f"/studies/{other}/")).status_code == 404


def test_western_text_that_looks_garbled_can_be_vouched_for(admin, photos, send):
    url = send("metadata", "image,note\na,«\xa0été\xa0»\xa0!\n".encode("cp1252"))
    asked = admin.get(url).text
    assert "Choose its encoding" in asked
    assert 'value="cp1252"' in asked
    assert "été" in admin.get(f"{url}/preview?encoding=cp1252").text
