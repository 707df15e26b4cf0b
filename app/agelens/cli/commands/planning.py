"""Choosing faces to rate, and trying out designs."""

from pathlib import Path
from typing import Annotated

import typer

from agelens.cli.arguments import StudyName

app = typer.Typer()


@app.command()
def select(
    name: StudyName,
    count: Annotated[
        int | None, typer.Option(help="paper: the study's representatives (200); learn: 50.")
    ] = None,
    strategy: Annotated[
        str | None,
        typer.Option(help="clusters, variance or random. A learn study under way uses variance."),
    ] = None,
) -> None:
    """Queue faces that are neither rated nor queued yet, and print their names."""
    from agelens.cli import context
    from agelens.services import planning

    with context.open_study(name) as (db, study), context.progress_bar() as progress:
        names = planning.choose(db, study.id, count=count, strategy=strategy, progress=progress)
    for face in names:
        typer.echo(face)
    context.say(planning.describe_choice(names))


@app.command()
def simulate(
    name: StudyName,
    design: Annotated[
        list[str] | None,
        typer.Option(
            help="learn, paper, variance, clusters, random or all (every rating). "
            "Repeat it for several; the default is learn, paper and random."
        ),
    ] = None,
    budget: Annotated[
        list[int] | None, typer.Option(help="Ratings. Repeat it for several (400, 650, 2000).")
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(help="Replays of each design and budget (3).")
    ] = None,
    chart: Annotated[
        Path, typer.Option("--chart", "-o", help="The chart's file: .svg, .png or .pdf.")
    ] = Path("simulation.svg"),
) -> None:
    """Replay a fully rated study under other designs and budgets. Prints a CSV table."""
    from dataclasses import asdict

    from agelens.cli import context
    from agelens.services.simulation import jobs, study
    from agelens.web.charts import files
    from agelens.web.charts.simulation import of_comparison

    plan = jobs.plan_of(designs=design, budgets=budget, seeds=seeds)
    files.format_of(chart)  # before the wait, not after it
    with context.open_study(name) as (db, found), context.progress_bar() as progress:
        comparison = study.simulate(db, found.id, plan, progress=progress)
    drawing = of_comparison(asdict(comparison))
    typer.echo("\n".join(files.render(drawing, "csv").decode("utf-8-sig").splitlines()))
    files.write(drawing, chart)
    context.say(" ".join([*comparison.skipped, f"Wrote the chart to {chart}."]))
