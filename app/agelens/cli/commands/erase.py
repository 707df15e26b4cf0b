"""Erasing a face, a rater or a study."""

from typing import TYPE_CHECKING, Annotated

import typer

from agelens.cli.arguments import StudyName

if TYPE_CHECKING:
    from agelens.db.database import Database
    from agelens.services.erasure.subjects import Request

app = typer.Typer()
erase_app = typer.Typer(no_args_is_help=True)
app.add_typer(erase_app, name="erase", help="Remove a face, a rater or a study for good.")

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


@erase_app.command()
def face(
    name: StudyName,
    image: str,
    same_person: Annotated[
        bool, typer.Option("--same-person", help="Every photo that has this face's `person`.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Erase a face's photo, with every face in it and their ratings."""
    from agelens.cli import context
    from agelens.services.erasure import subjects

    with context.open_study(name) as (db, found):
        with db.read() as session:
            face_id = subjects.face_named(session, found.id, image)
        _erase(db, subjects.Request(found.id, face_id, same_person=same_person), yes)


@erase_app.command()
def rater(
    name: StudyName,
    rater: Annotated[str, typer.Argument(help="A participant id, or a pseudonym such as r17.")],
    yes: Yes = False,
) -> None:
    """Erase a rater and their ratings."""
    from agelens.cli import context
    from agelens.services.erasure import subjects

    with context.open_study(name) as (db, found):
        with db.read() as session:
            rater_id = subjects.rater_named(session, found.id, rater)
        _erase(db, subjects.Request(found.id, rater_id=rater_id), yes)


@erase_app.command()
def study(name: StudyName, yes: Yes = False) -> None:
    """Erase a study and all that is in it."""
    from agelens.cli import context
    from agelens.services.erasure import subjects

    with context.open_study(name) as (db, found):
        _erase(db, subjects.Request(found.id), yes)


@erase_app.command()
def traces() -> None:
    """Finish an erasure that was cut short, by clearing the database's files."""
    from agelens.cli import context
    from agelens.services.erasure.erase import purge

    with context.database() as db:
        purge(db)
    context.say("Done.")


def _erase(db: "Database", request: "Request", yes: bool) -> None:
    from agelens.cli import context
    from agelens.errors import Unavailable
    from agelens.services import audit
    from agelens.services.erasure.erase import erase
    from agelens.services.erasure.preview import preview

    shown = preview(db, request)
    copies = [
        f"{copy.what}, taken by {copy.taken_by} on {copy.last_taken:%Y-%m-%d %H:%M} UTC"
        + (f": {copy.file}" if copy.file else "")
        for copy in shown.out_of_reach
    ]
    sections = {
        f"Erasing {shown.subject} takes": shown.goes,
        "It leaves": shown.stays,
        "It cannot reach": [
            *copies,
            "The files that were imported, and copies made by other means.",
        ],
    }
    for title, lines in sections.items():
        context.say("\n  ".join([f"{title}:", *lines]))
    if not yes:
        typer.confirm("Erase for good?", abort=True, err=True)
    outcome = erase(db, request, actor=audit.COMMAND_LINE)
    if outcome.unfinished:
        raise Unavailable(outcome.unfinished)
    context.say("Erased.")
    for study_id in outcome.studies:
        context.finish_work(db, study_id)
