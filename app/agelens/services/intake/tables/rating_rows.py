"""The ratings in a table of any form, as parallel lists."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from agelens.errors import InvalidInput
from agelens.services.intake import limits
from agelens.services.intake.tables import cells
from agelens.services.intake.tables.labels import Labels
from agelens.services.intake.tables.reader import Reader
from agelens.services.intake.tables.vocabulary import is_summary


@dataclass
class RatingRows:
    face: list[int] = field(default_factory=list)
    age: list[float] = field(default_factory=list)
    rater: list[str | None] = field(default_factory=list)
    # The further columns of an export, by role: only those that the table has.
    details: dict[str, list[Any]] = field(default_factory=dict)
    without_age: int = 0

    def add(self, face: int, age: float, rater: str | None) -> None:
        self.face.append(face)
        self.age.append(age)
        self.rater.append(rater)
        limits.check_count("ratings", len(self.face), limits.MAX_RATINGS)


def read_ratings(reader: Reader, raters: Labels) -> RatingRows:
    # Cells repeat, so caching their meaning saves most of the time and shares the objects.
    read = {"long": _long, "rater-columns": _rater_columns, "image-columns": _image_columns}
    ratings = RatingRows()
    read[reader.layout.form](reader, ratings, cache(cells.age), cache(raters.parse))
    reader.finish()
    if not ratings.face:
        raise InvalidInput("No row of the table holds an age.")
    return ratings


AgeParser = Callable[[str], float | None]
RaterParser = Callable[[str], str | None]


def _long(reader: Reader, ratings: RatingRows, age_of: AgeParser, rater_of: RaterParser) -> None:
    roles = reader.layout.roles
    count, flag = cache(cells.count), cache(cells.flag)
    parsers: dict[str, Callable[[str], Any]] = {
        "rated_at": cells.moment,
        "response_ms": count,
        "position": count,
        "previous_image": reader.match,
        "repeat": flag,
        "excluded": flag,
    }
    ratings.details = {role: [] for role in parsers if role in roles}
    details = [(values, parsers[role], roles[role]) for role, values in ratings.details.items()]
    age_column, rater_column = roles["age"], roles.get("rater")
    for number, row, face in reader.rows_by_face():
        age = reader.parse(age_of, number, age_column, row[age_column])
        if age is None:
            ratings.without_age += 1
            continue
        rater = None
        if rater_column is not None:
            rater = reader.parse(rater_of, number, rater_column, row[rater_column])
        ratings.add(face, age, rater)
        for values, parser, column in details:
            values.append(reader.parse(parser, number, column, row[column]))


def _rater_columns(
    reader: Reader, ratings: RatingRows, age_of: AgeParser, rater_of: RaterParser
) -> None:
    table = reader.table
    raters = {
        i: reader.parse(rater_of, table.header_row, i, table.header[i])
        for i in reader.layout.values
    }
    for number, row, face in reader.rows_by_face():
        for column, rater in raters.items():
            if (age := reader.parse(age_of, number, column, row[column])) is not None:
                ratings.add(face, age, rater)


def _image_columns(
    reader: Reader, ratings: RatingRows, age_of: AgeParser, rater_of: RaterParser
) -> None:
    table, rater_column = reader.table, reader.layout.roles.get("rater")
    faces = {i: reader.face(table.header_row, i, table.header[i]) for i in reader.layout.values}
    for number, row in reader.rows():
        rater = None
        if rater_column is not None:
            rater = reader.parse(rater_of, number, rater_column, row[rater_column])
        if rater and is_summary(rater):
            reader.note_unknown(rater, number)
            continue
        for column, face in faces.items():
            if face is None:
                continue
            if (age := reader.parse(age_of, number, column, row[column])) is not None:
                ratings.add(face, age, rater)
