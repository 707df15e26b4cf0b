"""What a metadata table says about each face."""

import re
from collections.abc import Callable
from functools import cache

from agelens.errors import InvalidInput
from agelens.services.intake import limits
from agelens.services.intake.tables import cells
from agelens.services.intake.tables.labels import Labels
from agelens.services.intake.tables.reader import Reader
from agelens.wording import quoted

Facts = dict[str, str | float | None]


def read_metadata(reader: Reader, *, persons: Labels, conditions: Labels) -> dict[int, Facts]:
    """For each face, a value or None under every column's role or name."""
    table, layout = reader.table, reader.layout
    limits.check_count("columns", len(layout.values), limits.MAX_METADATA_COLUMNS)
    parsers: dict[str, Callable[[str], str | float | None]] = {
        "real_age": cells.real_age,
        "person": persons.parse,
        "condition": conditions.parse,
        "check_age": cells.age,
    }
    columns = {role: column for role, column in layout.roles.items() if role != "image"}
    for column in layout.values:
        name = re.sub(r"[\s_]+", "_", table.header[column].lower())[: limits.MAX_LABEL_LENGTH]
        if name in columns or name in parsers or name == "image":
            raise InvalidInput(
                f"The column {quoted(table.header[column])} would be kept as {quoted(name)}, "
                "which is taken. Rename or ignore it."
            )
        columns[name] = column
    text = cache(cells.text)

    faces: dict[int, Facts] = {}
    first_row: dict[int, int] = {}
    for number, row, face in reader.rows_by_face():
        facts = faces.setdefault(face, dict.fromkeys(columns))
        first_row.setdefault(face, number)
        for name, column in columns.items():
            value = reader.parse(parsers.get(name, text), number, column, row[column])
            if facts[name] is None:
                facts[name] = value
            elif value is not None and value != facts[name]:
                problem = (
                    f"contradicts {quoted(str(facts[name]))} for the same photo, "
                    f"first named in row {first_row[face]}"
                )
                reader.fail(table.error(number, column, row[column], problem))
    reader.finish()

    for name in columns.keys() - parsers.keys():
        typed = {str(facts[name]) for facts in faces.values() if facts[name] is not None}
        if plain := cells.plain_numbers(typed):
            for facts in faces.values():
                facts[name] = plain.get(str(facts[name]))
    return faces
