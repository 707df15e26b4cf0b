"""Creating studies and inviting raters."""

from typing import Annotated, Literal

import typer

from agelens.cli.arguments import StudyName
from agelens.terms import Design, FeatureKind

app = typer.Typer()
study_app = typer.Typer(no_args_is_help=True)
app.add_typer(study_app, name="study", help="Create, list, pause and close studies.")


@study_app.command()
def create(
    name: StudyName,
    design: Annotated[
        Design,
        typer.Option(help="To compare particular faces, such as before and after, use survey."),
    ] = "learn",
    budget: Annotated[int | None, typer.Option(help="learn: ratings in all (1,000).")] = None,
    ratings_per_face: Annotated[
        int | None, typer.Option(help="survey (10) and paper (30): raters of each face.")
    ] = None,
    interval_width: Annotated[
        float | None,
        typer.Option(help="survey: rate a face until its 95% interval is this many years wide."),
    ] = None,
    features: Annotated[
        FeatureKind, typer.Option(help="lbp needs no download but is less accurate.")
    ] = "dinov2",
) -> None:
    """Create a study."""
    from agelens.cli import context
    from agelens.services import studies

    options = {
        "budget": (budget, ("learn",)),
        "ratings_per_face": (ratings_per_face, ("survey", "paper")),
        "interval_width": (interval_width, ("survey",)),
    }
    settings = {option: value for option, (value, _) in options.items() if value is not None}
    for option in settings:
        if design not in options[option][1]:
            context.say(f"Note: the {design} design does not use --{option.replace('_', '-')}.")
    with context.database() as db, db.write() as session:
        study = studies.create(
            session, name=name, design=design, features=features, settings=settings
        )
    context.say(f"Created “{study.name}”. Next, bring in photos with `agelens import faces`.")


@study_app.command("list")
def list_studies() -> None:
    """Print each study's id, name, design and state."""
    from agelens.cli import context
    from agelens.services import studies

    with context.database() as db, db.read() as session:
        for study in studies.every(session):
            typer.echo(f"{study.id}\t{study.name}\t{study.design}\t{study.state}")


@study_app.command()
def state(name: StudyName, state: Literal["open", "paused", "closed"]) -> None:
    """Open, pause or close a study."""
    from agelens.cli import context
    from agelens.services import audit, studies

    with context.open_study(name) as (db, study), db.write() as session:
        studies.set_state(session, study.id, state, actor=audit.COMMAND_LINE)


@app.command()
def invite(
    name: StudyName,
    kind: Annotated[
        Literal["open", "single"], typer.Option(help="A single link admits one rater.")
    ] = "open",
    max_raters: Annotated[int | None, typer.Option(help="Admit no more than this many.")] = None,
    days: Annotated[float | None, typer.Option(help="Admit nobody after this many days.")] = None,
) -> None:
    """Print a link that lets people rate, with no account."""
    from agelens.cli import context, serving
    from agelens.services import audit, invitations

    with context.open_study(name) as (db, study):
        with db.write() as session:
            terms = {"kind": kind, "max_raters": max_raters, "days": days}
            invitation = invitations.create(session, study.id, terms, actor=audit.COMMAND_LINE)
        typer.echo(invitations.link(invitation, serving.base_url(db.config)))
        context.finish_work(db, study.id)
