"""Writing a study's tables to a file."""

import sys
from pathlib import Path
from typing import Annotated, Literal, get_args

import typer

from agelens.cli.arguments import StudyName

app = typer.Typer()


@app.command()
def export(
    name: StudyName,
    table: Literal["faces", "ratings", "raters", "curve", "dictionary"],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", dir_okay=False, help="A .csv, .xlsx, .parquet or .jsonl file."
        ),
    ] = None,
    identified: Annotated[
        bool, typer.Option("--identified", help="Add participant ids to the raters' pseudonyms.")
    ] = False,
) -> None:
    """Print a table as CSV, or save it in the format that the file's name says."""
    from agelens.cli import context
    from agelens.errors import InvalidInput
    from agelens.files import written_whole
    from agelens.services import audit
    from agelens.services.analysis.update import refresh
    from agelens.services.exports import export, tables
    from agelens.services.exports.formats import Format

    formats: dict[str, Format] = {f".{each}": each for each in get_args(Format)}
    file_format = formats.get(output.suffix.lower() if output else ".csv")
    if file_format is None:
        raise InvalidInput(f"End the file's name in one of {', '.join(formats)}.")
    with context.open_study(name) as (db, study):
        with context.progress_bar() as progress:
            refresh(db, study.id, progress=progress)
        wanted = export.Export(study, table, file_format, identified)
        if output is None:
            export.prepare(db, wanted, actor=audit.COMMAND_LINE)
            export.write(db, wanted, sys.stdout.buffer)
        else:
            with written_whole(output) as partial, partial.open("wb") as file:
                export.prepare(db, wanted, actor=audit.COMMAND_LINE, file=str(output.absolute()))
                export.write(db, wanted, file)
            context.say(f"Saved {output}.")
        with db.read() as session:
            for note in tables.notes(session, study):
                context.say(note)
