"""Potato, the fastest peer, in a virtual environment of its own. It is run, never imported."""

import json
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agelens.vision import sketches
from benchmarks.common import CACHE
from tests.support.processes import wait_for

VERSION = "2.12.1"
_CONFIG = {
    "annotation_task_name": "Ages",
    "task_dir": ".",
    "output_annotation_dir": "out",
    "data_files": ["items.jsonl"],
    "item_properties": {"id_key": "id", "text_key": "image"},
    "instance_display": {"fields": [{"key": "image", "type": "image"}]},
    "user_config": {"allow_all_users": True, "users": []},
    "num_annotators_per_item": 3,
    "assignment_strategy": "random",
    "annotation_schemes": [{"annotation_type": "number", "name": "age", "description": "Age"}],
}


def _command() -> Path:
    home = CACHE / f"potato-{VERSION}"
    if not (home / "bin/potato").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        install = [home / "bin/pip", "install", "--quiet", f"potato-annotation=={VERSION}"]
        subprocess.run(install, check=True)
    return home / "bin/potato"


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(faces: int) -> Iterator[int]:
    """Yields the port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "media").mkdir()
        (folder / "media/1.jpg").write_bytes(sketches.draw(30, seed=0))
        items = (json.dumps({"id": f"f{n}", "image": "/media/1.jpg"}) for n in range(faces))
        (folder / "items.jsonl").write_text("\n".join(items))
        (folder / "config.yaml").write_text(json.dumps(_CONFIG))
        command = [_command(), "start", "config.yaml", "--host", "127.0.0.1", "-p", str(port)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=folder, **quiet) as process:
            try:
                wait_for(lambda: _is_listening(port) or process.poll() is not None, seconds=300)
                yield port
            finally:
                process.kill()
