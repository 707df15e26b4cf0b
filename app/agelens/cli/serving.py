"""The web server's process."""

import gc
import signal
import socket
import sys
from contextlib import nullcontext

from agelens.cli import context, working
from agelens.config import Config
from agelens.errors import Unavailable
from agelens.services import credentials

_DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def serve(host: str, port: int, *, with_worker: bool) -> None:
    # Uvicorn raises the signal again once it has stopped; this lets the blocks below unwind.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell may have left it ignored
    with _listen(host, port) as listener, context.database() as db:
        import uvicorn

        from agelens.web.app import create_app

        app = create_app(db)
        _remember_address(db.config, host, listener.getsockname()[1])
        address = base_url(db.config)
        with db.write() as session:
            setup_token = credentials.setup_token(session)
        context.say(f"Data: {db.path.parent if db.is_sqlite else db.url}")
        context.say(f"AgeLens is at {address}/")
        if setup_token:
            context.say(f"Create the admin with this one-time link: {address}/setup/{setup_token}")
        settings = uvicorn.Config(
            app,
            access_log=False,  # addresses hold invitation codes and participant ids
            log_level="warning",
            server_header=False,
            ws="none",
            timeout_keep_alive=75,  # longer than a rater's pause between faces
            timeout_graceful_shutdown=5,
        )
        gc.freeze()  # keeps the collector's pauses short
        with working.attached_worker() if with_worker else nullcontext():
            uvicorn.Server(settings).run([listener])


def base_url(config: Config) -> str:
    """The address for links: the public one, else where this installation was last served."""
    note = config.data_dir / "address"
    return config.public_url or (note.read_text() if note.exists() else _DEFAULT_ADDRESS)


def _remember_address(config: Config, host: str, port: int) -> None:
    if config.public_url is None:
        name = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        config.data_dir.mkdir(parents=True, exist_ok=True)
        (config.data_dir / "address").write_text(f"http://{name}:{port}")


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise Unavailable(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another with --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
