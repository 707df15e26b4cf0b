"""Behind a real nginx, with HTTPS and a sub-path, set up as docs/deployment.md says."""

import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import rating
from tests.support.browser import new_page
from tests.support.files import picture
from tests.support.processes import Server, wait_for
from tests.support.site import PASSWORD

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
MANUAL = Path(__file__).parents[2] / "docs/deployment.md"
CONFIG = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .; access_log access.log;
    server {{
        listen 127.0.0.1:{port} ssl; ssl_certificate site.pem; ssl_certificate_key site.key;
        {location}
    }}
}}
"""


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


@contextmanager
def nginx(folder, port, upstream):
    location = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    location = location.replace(":8000", f":{upstream}")
    (folder / "nginx.conf").write_text(CONFIG.format(port=port, location=location))
    certify = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout site.key -out site.pem"
    )
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as proxy:
        try:
            wait_for(lambda: (folder / "nginx.pid").exists() or proxy.poll() is not None)
            assert proxy.poll() is None, (folder / "error.log").read_text()
            yield
        finally:
            proxy.terminate()


@pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="needs nginx and openssl")
def test_admin_and_rater_work_at_a_sub_path_behind_nginx(db, browser, tmp_path):
    port, upstream = free_ports()
    site = f"https://127.0.0.1:{port}/agelens"
    study_id, code = rating.add_study(db, 2, picture=picture)
    config = db.config.model_copy(update={"public_url": site})
    with Server(config, worker=False, port=upstream) as server, nginx(tmp_path, port, upstream):
        # A request to anywhere but below `site` counts among a page's problems.
        admin = new_page(browser, site, ignore_https_errors=True)
        admin.goto(re.search(r"one-time link: (\S+)", server.output)[1])
        admin.get_by_label("Name").fill("admin")
        admin.get_by_label("Password").fill(PASSWORD)
        admin.get_by_role("button", name="Create the admin").click()
        admin.wait_for_url(f"{site}/")
        cookies = {(cookie["path"], cookie["secure"]) for cookie in admin.context.cookies()}
        assert cookies == {("/agelens", True)}

        rater = new_page(browser, site, ignore_https_errors=True)
        rater.goto(f"{site}/join/{code}")
        rater.get_by_role("button", name="Start").click()
        expect(rater.locator("img[src^='blob:']").first).to_be_visible()
        rater.keyboard.type("34\n")
        wait_for(lambda: rater.wait_for_timeout(50) or rating.counted(db))

        admin.goto(f"{site}/studies/{study_id}/export")
        with admin.expect_download() as download:
            admin.get_by_role("button", name="Ratings as CSV").click()
        assert ",34," in download.value.path().read_text()
        for page in admin.locator("nav a").evaluate_all("links => links.map(a => a.href)"):
            response = admin.request.get(page)
            assert response.ok, page
            assert not re.findall(r'(?:href|src|action|hx-get)="/(?!agelens/)', response.text())
        assert (
            f"{site}/join/{code}" in admin.request.get(f"{site}/studies/{study_id}/invite").text()
        )

        admin.goto(f"{site}/docs")
        expect(admin.get_by_text("/api/v1/studies", exact=True).first).to_be_visible()
    assert admin.problems + rater.problems == []
    assert (tmp_path / "access.log").read_text() == ""  # it would hold codes and participant ids
