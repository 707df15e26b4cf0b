"""The real `agelens` command, in processes of its own."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import urlopen

COMMAND = [sys.executable, "-m", "agelens.cli"]


def environment(config):
    chosen = config.model_dump(exclude_none=True)
    return os.environ | {f"AGELENS_{name.upper()}": str(value) for name, value in chosen.items()}


def run(config, *arguments, check=True, stdin=""):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=environment(config),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


class Process:
    """A long-running command. Leaving its `with` block stops it."""

    def __init__(self, config, *arguments):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*COMMAND, *map(str, arguments)], env=environment(config), stdout=log, stderr=log
            )

    @property
    def output(self):
        return self._log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        if "PYTEST_CURRENT_TEST" in os.environ:
            print(self.output)  # shown if the test fails
        self._folder.cleanup()


class Server(Process):
    """`agelens serve`, ready to answer at `url`. With a public URL, give it a port."""

    def __init__(self, config, *, worker=True, port=0):
        super().__init__(config, "serve", "--port", port, "--worker" if worker else "--no-worker")
        wait_for(lambda: "AgeLens is at" in self.output or self.process.poll() is not None)
        assert self.process.poll() is None, self.output
        self.port = port or int(re.search(r"is at http://127.0.0.1:(\d+)", self.output)[1])
        self.url = f"http://127.0.0.1:{self.port}"
        urlopen(f"{self.url}/healthz", timeout=60).close()
