"""Writing a study's report."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from agelens.cli.arguments import StudyName

app = typer.Typer()


@app.command()
def report(
    name: StudyName,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="An .html file.")
    ] = None,
    faces: Annotated[
        bool, typer.Option("--faces", help="Add pictures, file names and person labels.")
    ] = False,
    identified: Annotated[
        bool, typer.Option("--identified", help="Add the participant ids of excluded raters.")
    ] = False,
) -> None:
    """Print a self-contained HTML report, or save it to a file."""
    from functools import partial

    from agelens.cli import context
    from agelens.errors import InvalidInput
    from agelens.files import written_whole
    from agelens.services import audit
    from agelens.web.report import document

    if output and output.suffix.lower() not in (".html", ".htm"):
        raise InvalidInput("End the file's name in .html. For a PDF, print it from a browser.")
    with context.open_study(name) as (db, study), context.progress_bar() as progress:
        write = partial(document.write, db, study.id, actor=audit.COMMAND_LINE, progress=progress)
        write = partial(write, faces=faces, identified=identified)
        if output:
            with written_whole(output) as draft:
                draft.write_text(write(file=str(output.absolute())), "utf-8")
        else:
            html = write()
    if output:
        context.say(f"Saved {output}.")
    else:
        sys.stdout.buffer.write(html.encode())
