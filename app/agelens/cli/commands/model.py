"""Training a model, predicting with it, and its history."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agelens.cli.arguments import StudyName
from agelens.errors import InvalidInput, UserError
from agelens.terms import MAX_INTEGER, FaceMode, Preset

if TYPE_CHECKING:
    from agelens.estimate import Estimate

app = typer.Typer()
model_app = typer.Typer(no_args_is_help=True)
app.add_typer(model_app, name="model", help="List, roll back and export a study's models.")


@app.command()
def train(
    name: StudyName,
    preset: Annotated[
        Preset | None,
        typer.Option(help="paper is the 2010 paper's model, and the default of the paper design."),
    ] = None,
) -> None:
    """Train a model on the study's ratings and put it in service."""
    from agelens.cli import context
    from agelens.services import jobs
    from agelens.services.models import history

    with context.open_study(name) as (db, study):
        with db.write() as session:
            job = history.request_training(session, study.id, preset)
        context.finish_work(db, study.id)
        with db.read() as session:
            job = jobs.get(session, job.id)
            if job.state != "done":
                raise UserError(job.message or "The training was cancelled.")
            for note in history.require_active(session, study.id).settings["notes"]:
                context.say(note)
    typer.echo(job.message)


@app.command()
def predict(
    name: StudyName,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, folders, zips.")],
    faces: Annotated[
        FaceMode | None,
        typer.Option(help="By default, as the study's own photos were imported."),
    ] = None,
) -> None:
    """Print as CSV how old photos look. They are not stored."""
    from agelens.cli import context
    from agelens.services import prediction
    from agelens.services.intake.sources import from_paths, photo_files
    from agelens.services.spreadsheets import csv_text

    written = 0
    with context.open_study(name) as (db, study), photo_files(from_paths(paths)) as files:
        model = prediction.model_in_service(db, study.id)
        for file in files:
            try:
                found = model.predict(file.name, file.read(), faces)
            except InvalidInput as refusal:
                context.say(f"Skipped {file.name}: {refusal}")
                continue
            for row in (_row(each.estimate) for each in found):
                sys.stdout.write(csv_text([row.values()] if written else [row, row.values()]))
                written += 1
    if not written:
        raise InvalidInput("None of the files could be read as a photo.")


@model_app.command("list")
def list_models(name: StudyName) -> None:
    """Print each model's id, time, preset, ratings, MAE, WMSE and state, newest first."""
    from agelens.cli import context
    from agelens.services.models import history

    with context.open_study(name) as (db, study), db.read() as session:
        for run in history.runs(session, study.id):
            score = run.scores["overall"]
            typer.echo(
                f"{run.id}\t{run.created_at:%Y-%m-%d %H:%M}\t{run.preset}\t{run.n_ratings}\t"
                f"{score['mae']:.2f}\t{score['wmse']:.2f}\t{'active' if run.active else run.state}"
            )


@model_app.command()
def activate(
    name: StudyName, model: Annotated[int, typer.Argument(metavar="ID", min=1, max=MAX_INTEGER)]
) -> None:
    """Put an earlier or later model in service."""
    from agelens.cli import context
    from agelens.services import audit
    from agelens.services.models import history

    with context.open_study(name) as (db, study), db.write() as session:
        history.activate(session, study.id, model, actor=audit.COMMAND_LINE)
    context.say(f"Model {model} is in service.")


@model_app.command()
def export(name: StudyName, file: Annotated[Path, typer.Argument(dir_okay=False)]) -> None:
    """Write the model in service to one file, for agelens.load_model."""
    from agelens.cli import context
    from agelens.files import written_whole
    from agelens.services import audit
    from agelens.services.models import history, storage

    with context.open_study(name) as (db, study):
        with db.read() as session:
            run = history.require_active(session, study.id)
        with written_whole(file) as draft:
            draft.write_bytes(storage.export(db, study.id, run.id, actor=audit.COMMAND_LINE))
    context.say(f"Wrote model {run.id} to {file}.")


def _row(estimate: "Estimate") -> dict[str, object]:
    from agelens.estimate import probability_column

    ages = {column: f"{getattr(estimate, column):.2f}" for column in ("age", "low", "high")}
    marks = ("face_found", "unusual", "group_disagrees")
    probabilities = estimate.group_probabilities or {}
    return {
        "image": estimate.image,
        **ages,
        "age_group": estimate.age_group,
        **{mark: str(getattr(estimate, mark)).lower() for mark in marks},
        **{probability_column(label): f"{p:.4f}" for label, p in probabilities.items()},
    }
