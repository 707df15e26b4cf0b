"""The long-running commands."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    worker: Annotated[bool, typer.Option(help="Start a background worker too.")] = True,
) -> None:
    """Run the web application."""
    from agelens.cli import serving

    serving.serve(host, port, with_worker=worker)


@app.command()
def worker(
    check: Annotated[
        bool, typer.Option("--check", help="Only fail unless a worker on this machine is alive.")
    ] = False,
    attached: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Run a background worker, for imports, features, statistics and training."""
    from agelens.cli import working

    if check:
        working.check()
    else:
        working.work(attached=attached)
