"""The server as a real process: killed, doubled, stopped, and short of disk."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpx
import psutil
import pytest
from sqlalchemy import select, text

from agelens.db.tables import Trial
from agelens.services import invitations, jobs
from tests.support import rating
from tests.support.processes import Server, wait_for

RATERS = 16


class Crowd:
    """Sixteen raters who, like the rating page, send an answer until it is acknowledged."""

    def __init__(self, urls, code):
        self.urls, self.acknowledged, self.stopping = urls, {}, threading.Event()
        self.may_answer, self.answered = threading.Semaphore(0), threading.Semaphore(0)
        self.client = httpx.Client(timeout=120, verify=False)  # plain HTTP: load no certificates
        join = f"{urls[0]}/api/v1/join/{code}"
        self.tokens = [self.client.post(join).json()["token"] for _ in range(RATERS)]

    def send(self, token, method, path, **options):
        while not self.stopping.is_set():
            url = self.urls[len(self.acknowledged) % len(self.urls)] + path
            try:
                headers = {"Authorization": f"Bearer {token}"}
                return self.client.request(method, url, headers=headers, **options)
            except httpx.TransportError:
                time.sleep(0.2)
        raise AssertionError("the test has ended")

    def rate(self, token):
        response = self.send(token, "GET", "/api/v1/trial")
        while response.raise_for_status().status_code == 200:
            trial = response.json()["id"]
            self.may_answer.acquire()
            response = self.send(token, "POST", f"/api/v1/trial/{trial}", json={"age": trial % 90})
            self.acknowledged[trial] = trial % 90
            self.answered.release()

    @contextmanager
    def at_work(self):
        """Afterwards they rate all that is left."""
        with closing(self.client), ThreadPoolExecutor(RATERS) as pool:
            raters = [pool.submit(self.rate, token) for token in self.tokens]
            try:
                yield
                self.may_answer.release(10_000)
                for rater in raters:
                    rater.result(timeout=300)
            finally:
                self.stopping.set()
                self.may_answer.release(RATERS)


def stored_ages(db):
    with db.read() as session:
        rows = session.execute(select(Trial.id, Trial.age).filter_by(state="rated"))
        return {row.id: row.age for row in rows}


@pytest.mark.both_databases
def test_twenty_kills_lose_no_acknowledged_rating_and_add_none(db):
    study_id, code = rating.add_study(db, 120, ratings_per_face=3)
    server = Server(db.config, worker=False)
    crowd = Crowd([server.url], code)
    try:
        with crowd.at_work():
            for kill in range(20):
                wanted = len(crowd.acknowledged) + 1 + kill % 8
                crowd.may_answer.release(RATERS)  # the kill comes while most are on their way
                while len(crowd.acknowledged) < wanted:
                    assert crowd.answered.acquire(timeout=120)
                with server:
                    server.kill()
                assert crowd.acknowledged.copy().items() <= stored_ages(db).items()
                rating.assert_queue_is_sound(db, study_id)
                server = Server(db.config, worker=False, port=server.port)
    finally:
        server.stop()
    assert stored_ages(db) == crowd.acknowledged
    assert list(rating.counted(db).values()) == [3] * 120


@pytest.mark.both_databases
def test_two_web_processes_share_raters_and_fill_each_face_exactly(db):
    study_id, code = rating.add_study(db, 32, ratings_per_face=3)
    with Server(db.config, worker=False) as one, Server(db.config, worker=False) as two:
        crowd = Crowd([one.url, two.url], code)
        with crowd.at_work():
            pass
    assert stored_ages(db) == crowd.acknowledged
    assert list(rating.counted(db).values()) == [3] * 32
    rating.assert_queue_is_sound(db, study_id)


def live_workers(db):
    with db.read() as session:
        return jobs.live_workers(session)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_server(db, server, sent):
    wait_for(lambda: live_workers(db) and db.path.with_suffix(".sqlite.jobs").exists())
    (worker,) = psutil.Process(server.process.pid).children(recursive=True)
    for path in [db.path.parent, *db.path.parent.iterdir()]:
        assert path.stat().st_mode & 0o077 == 0, f"{path.name} is not private"

    server.process.send_signal(sent)
    status = server.process.wait(60)
    if sent == signal.SIGKILL:  # an orphan may stay a zombie, in a container without an init
        wait_for(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    else:
        assert (status, worker.is_running()) == (130 if sent == signal.SIGINT else 0, False)
    assert live_workers(db) == 0
    assert "Traceback" not in server.output


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux's prlimit")
def test_a_full_disk_gives_a_clear_error_and_a_sound_database(db):
    study_id, code = rating.add_study(db, 50)
    with Server(db.config, worker=False) as server, httpx.Client(base_url=server.url) as client:
        token = client.post(f"/api/v1/join/{code}").json()["token"]
        client.headers["Authorization"] = f"Bearer {token}"
        response, saved = client.get("/api/v1/trial"), 0
        # No file of the server's may grow past this, as if the disk ended there.
        room = db.path.with_suffix(".sqlite-wal").stat().st_size + 200_000
        process = psutil.Process(server.process.pid)
        process.rlimit(psutil.RLIMIT_FSIZE, (room, psutil.RLIM_INFINITY))
        while response.status_code == 200:
            address = f"/api/v1/trial/{response.json()['id']}"
            response = client.post(address, json={"age": 30})
            saved += response.is_success
        assert (response.status_code, "disk is full" in response.text) == (503, True)
        assert client.get("/healthz").is_success

        process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
        assert client.post(address, json={"age": 30}).is_success
    assert rating.counted(db).total() == saved + 1 > 1
    rating.assert_queue_is_sound(db, study_id)
    with db.read() as session:
        assert session.scalar(text("PRAGMA integrity_check")) == "ok"


@pytest.mark.both_databases
def test_the_log_holds_no_token_or_participant_id_even_after_a_fault(db):
    study_id, _ = rating.add_study(db, 3)
    with db.write() as session:
        code = invitations.create(session, study_id, {"kind": "panel"}, actor="test").code
    with Server(db.config, worker=False) as server:
        join = f"{server.url}/api/v1/join/{code}"
        token = httpx.post(join, params={"pid": "PID-first"}, timeout=60).json()["token"]
        with db.write() as session:
            session.execute(text("ALTER TABLE raters RENAME COLUMN answers TO broken"))
        headers = {"Authorization": f"Bearer {token}"}
        failed = httpx.post(join, params={"pid": "PID-second"}, headers=headers, timeout=60)
        assert failed.status_code == 500
        log = wait_for(lambda: "sqlalchemy.exc" in server.output and server.output)
    assert [secret for secret in (code, token, "PID-") if secret in log] == []
