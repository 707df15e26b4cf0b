"""Charts by name. Any module of this package may add one with `@chart`."""

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from typing import TypeVar

from sqlalchemy.orm import Session

from agelens.db.tables import Study
from agelens.errors import NotEnoughData, NotFound
from agelens.web import charts
from agelens.web.charts.chart import Chart

Builder = TypeVar("Builder", bound=Callable[..., Chart])


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    build: Callable[..., Chart]
    report: str | None

    def known(self, given: Mapping[str, str]) -> dict[str, str]:
        """Those of `given` that the builder takes."""
        taken = inspect.getfullargspec(self.build).kwonlyargs
        return {name: value for name, value in given.items() if name in taken and value}


@dataclass(frozen=True)
class Figure:
    """A chart's place on a page: the chart, or a sentence on what it lacks."""

    name: str
    options: Mapping[str, str]
    title: str
    chart: Chart | None
    missing: str | None = None


_entries: dict[str, Entry] = {}


def chart(name: str, title: str, *, report: str | None = None) -> Callable[[Builder], Builder]:
    """Register `build(session, study, *, option: str = "")`, which may raise NotEnoughData.

    `title` stands over the message when it does. `report` names the section of the report that
    shows the chart with its default options.
    """

    def register(build: Builder) -> Builder:
        _entries[name] = Entry(name, title, build, report)
        return build

    return register


def _entry(name: str) -> Entry:
    if name not in _all():
        raise NotFound("There is no such chart.")
    return _all()[name]


def in_report(section: str) -> list[str]:
    return [name for name, each in _all().items() if each.report == section]


def build(session: Session, study: Study, name: str, options: Mapping[str, str]) -> Chart:
    found = _entry(name)
    return labelled(study, found.build(session, study, **found.known(options)))


def labelled(study: Study, built: Chart) -> Chart:
    if study.simulated:
        return replace(built, sentence=f"{built.sentence} The ratings are simulated.")
    return built


def figure(session: Session, study: Study, name: str, **options: object) -> Figure:
    found = _entry(name)
    known = found.known({key: str(value) for key, value in options.items() if value is not None})
    try:
        built = build(session, study, name, known)
    except NotEnoughData as lack:
        return Figure(name, known, found.title, None, str(lack))
    return Figure(name, known, built.title, built)


@cache
def _all() -> dict[str, Entry]:
    for module in pkgutil.iter_modules(charts.__path__, f"{charts.__name__}."):
        import_module(module.name)
    return _entries
