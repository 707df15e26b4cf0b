"""A populated study to try AgeLens on."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from agelens.terms import FeatureKind

app = typer.Typer()


@app.command()
def demo(
    kind: Annotated[
        Literal["omi", "sketches"] | None,
        typer.Argument(
            help="sketches (the default): drawn faces and simulated raters, with no download. "
            "omi: 1,004 synthetic faces rated by people, for non-commercial use."
        ),
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Read omi from a copy of its repository."),
    ] = None,
    features: Annotated[
        FeatureKind | None,
        typer.Option(help="By default, dinov2 for omi and lbp for sketches."),
    ] = None,
) -> None:
    """Create a study with faces, ratings and a model, and print its name."""
    from agelens.cli import context
    from agelens.errors import InvalidInput
    from agelens.services import audit
    from agelens.services.demo import build, omi

    kind = kind or ("omi" if folder else "sketches")
    if folder:
        if kind != "omi":
            raise InvalidInput("--from is for omi. Sketches are drawn here and need no files.")
        omi.check_copy(folder)
    context.say(build.CREDITS[kind])
    with context.database() as db:
        with db.write() as session:
            study = build.open_study(session, kind, features=features, actor=audit.COMMAND_LINE)
        # Not as a job: a worker on another machine could take it, and would lack the folder.
        with context.progress_bar() as progress:
            summary = build.build_demo(db, study.id, demo=kind, folder=folder, progress=progress)
        context.say(summary)
        context.finish_work(db, study.id)
    typer.echo(study.name)
    context.say(f"The study “{study.name}” is ready. Run `agelens serve` to see it.")
