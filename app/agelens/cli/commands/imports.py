"""Importing photos, ratings and metadata."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from agelens.cli.arguments import StudyName
from agelens.errors import InvalidInput
from agelens.terms import FaceMode

if TYPE_CHECKING:
    from agelens.services.intake.ratings import OnOverlap
    from agelens.services.intake.reports import Report

app = typer.Typer()
import_app = typer.Typer(no_args_is_help=True)
app.add_typer(import_app, name="import", help="Bring photos, ratings or metadata into a study.")

TableFile = Annotated[Path, typer.Argument(metavar="FILE", help="CSV, TSV or xlsx.")]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=COLUMN",
        help="Say which column holds what, by name or number: age=Guess. `rater=` means none.",
    ),
]
Ignore = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Leave a column out.")]
Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook.")]
Encoding = Annotated[
    str | None, typer.Option(help="For text that is not Unicode or Western European: cp932.")
]


@import_app.command()
def faces(
    name: StudyName,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, folders, zips.")],
    faces: Annotated[
        FaceMode,
        typer.Option(help="Each photo's largest face, all its faces, or a ready-made crop."),
    ] = "largest",
) -> None:
    """Import photos. Run it again after an interruption: nothing is stored twice."""
    from agelens.cli import context
    from agelens.services.intake.photos import import_photos
    from agelens.services.intake.sources import from_paths

    source = paths[0].resolve().name + (f" and {len(paths) - 1:,} more" if paths[1:] else "")
    with context.open_study(name) as (db, study):
        with context.progress_bar() as progress:
            report = import_photos(
                db, study.id, from_paths(paths), faces=faces, source=source, progress=progress
            )
        _print(report)
        if not report.counts["added"] and not report.counts["duplicate"]:
            raise InvalidInput("None of the files could be imported.")
        context.finish_work(db, study.id)


@import_app.command()
def ratings(
    name: StudyName,
    file: TableFile,
    columns: Columns = None,
    ignore: Ignore = None,
    form: Annotated[
        Literal["long", "rater-columns", "image-columns"] | None,
        typer.Option(help="A row per rating, a column per rater, or a column per image."),
    ] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    replace: Annotated[
        bool | None,
        typer.Option("--replace/--append", help="What to do with imports that this one overlaps."),
    ] = None,
) -> None:
    """Import ratings: image, age and an optional rater, or a column per rater."""
    from agelens.cli import context
    from agelens.services.intake.overlap import OverlapUndecided
    from agelens.services.intake.ratings import import_ratings
    from agelens.services.intake.tables.table import TableOptions, chosen_columns

    options = TableOptions(chosen_columns(columns or []), ignore or [], form, sheet, encoding)
    with context.open_study(name) as (db, study):
        data = _read(file)

        def attempt(on_overlap: "OnOverlap") -> "Report":
            with context.progress_bar() as progress:
                return import_ratings(
                    db,
                    study.id,
                    data,
                    source=file.name,
                    options=options,
                    on_overlap=on_overlap,
                    progress=progress,
                )

        try:
            report = attempt("ask" if replace is None else "replace" if replace else "append")
        except OverlapUndecided as question:
            if not sys.stdin.isatty():
                raise OverlapUndecided(f"{question} Add --replace or --append.") from None
            context.say(str(question))
            report = attempt(_ask_replace_or_append())
        _print(report)
        context.finish_work(db, study.id)


@import_app.command()
def metadata(
    name: StudyName,
    file: TableFile,
    columns: Columns = None,
    ignore: Ignore = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Import facts about faces: image, real_age, person, condition and any others."""
    from agelens.cli import context
    from agelens.services.intake.metadata import import_metadata
    from agelens.services.intake.tables.table import TableOptions, chosen_columns

    options = TableOptions(chosen_columns(columns or []), ignore or [], None, sheet, encoding)
    with context.open_study(name) as (db, study):
        with context.progress_bar() as progress:
            report = import_metadata(
                db, study.id, _read(file), source=file.name, options=options, progress=progress
            )
        _print(report)
        context.finish_work(db, study.id)


def _read(file: Path) -> bytes:
    from agelens.services.intake import limits

    limits.check_size("The table", file.stat().st_size, limits.MAX_TABLE_BYTES)
    return file.read_bytes()


def _ask_replace_or_append() -> "OnOverlap":
    answer = typer.prompt(
        "Type replace or append, or nothing to stop", "", show_default=False, err=True
    )
    if answer.strip().lower() not in ("replace", "append"):
        raise typer.Abort
    return answer.strip().lower()


def _print(report: "Report") -> None:
    for line in report.reading:
        typer.echo(line)
    for title, entries in report.titled_lists():
        typer.echo(f"{title} ({len(entries):,})")
        for name, remark in entries:
            typer.echo(f"  {name}: {remark}" if remark else f"  {name}")
    typer.echo(report.summary)
