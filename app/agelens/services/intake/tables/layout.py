"""Decide what each column holds, from the user's options, the header and the first rows."""

from dataclasses import dataclass, field

from agelens.services.intake.tables import cells, vocabulary
from agelens.services.intake.tables.table import Form, Table, TableOptions
from agelens.services.intake.tables.vocabulary import ROLES, Kind, column_key
from agelens.services.intake.text import clean, fold
from agelens.wording import listed, quoted

_FORM_ROLES = {"rater-columns": {"image"}, "image-columns": {"rater"}}


@dataclass
class Layout:
    """The best reading of a table. It may be imported only when `problems` is empty."""

    form: Form = "long"
    roles: dict[str, int] = field(default_factory=dict)
    # A wide table's columns of ages, or a metadata table's further columns.
    values: list[int] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def possible_roles(self, kind: Kind) -> list[str]:
        return [role for role in ROLES[kind] if role in _FORM_ROLES.get(self.form, {role})]

    def describe(self, table: Table) -> list[str]:
        """The reading in words, so that a wrong guess is seen."""
        names = table.header
        lines = [f"{role}: column {quoted(table.reference(i))}" for role, i in self.roles.items()]
        if self.values:
            what = {"long": "also kept", "rater-columns": "raters", "image-columns": "images"}
            lines.append(f"{what[self.form]}: columns {listed([names[i] for i in self.values])}")
        used = {*self.roles.values(), *self.values}
        if unused := [name for i, name in enumerate(names) if name and i not in used]:
            lines.append(f"not read: {listed(unused, 20)}")
        return lines


def find_layout(table: Table, kind: Kind, options: TableOptions) -> Layout:
    layout = Layout()
    ignored = {_named_column(table, name, layout) for name in options.ignore}
    for role, name in options.columns.items():
        if role not in ROLES[kind]:
            layout.problems.append(f"{quoted(role)} is none of {', '.join(ROLES[kind])}.")
        elif name and (column := _named_column(table, name, layout)) is not None:
            layout.roles[role] = column
    if len(set(layout.roles.values())) < len(layout.roles):
        layout.problems.append("One column is chosen for two purposes.")
    free = [i for i in range(len(table.header)) if i not in {*ignored, *layout.roles.values()}]

    if "image" not in options.columns and options.form != "image-columns":
        _recognise(table, kind, "image", free, layout)
    if kind == "ratings":
        layout.form = options.form or _form(table, free, layout)
    possible = layout.possible_roles(kind)
    for role in possible:
        if role not in (*options.columns, "image"):
            _recognise(table, kind, role, free, layout)
    layout.roles = {role: layout.roles[role] for role in possible if role in layout.roles}
    named = [i for i in free if table.header[i]]
    if kind == "metadata":
        layout.values = named
    elif layout.form == "rater-columns":
        layout.values = _age_columns(table, named)
    elif layout.form == "image-columns":
        photos = [i for i in named if cells.is_photo_name(table.header[i])]
        layout.values = photos or _age_columns(table, named)
    _check_complete(table, kind, layout)
    return layout


def _named_column(table: Table, name: str, layout: Layout) -> int | None:
    """The column that an option means, by its name or by its number."""
    for spell in (clean, fold, column_key):
        found = [i for i, column in enumerate(table.header) if spell(column) == spell(name)]
        if len(found) == 1:
            return found[0]
    if name in (numbers := [str(i + 1) for i in range(len(table.header))]):
        return numbers.index(name)
    layout.problems.append(f"There is no column {quoted(name)}. {_columns(table)}")
    return None


def _recognise(table: Table, kind: Kind, role: str, free: list[int], layout: Layout) -> None:
    names = vocabulary.role_candidates(kind, role, [table.header[i] for i in free])
    found = [table.header.index(name) for name in names]
    if role == "image" and len(found) != 1:
        photos = [i for i in found or free if any(map(cells.is_photo_name, _sample(table, i)))]
        found = photos or found
    if len(found) > 1:
        rivals = listed([table.header[i] for i in found])
        layout.problems.append(f"The columns {rivals} could each be the {role}. Choose one.")
    elif found:
        layout.roles[role] = found[0]
        free.remove(found[0])


def _form(table: Table, free: list[int], layout: Layout) -> Form:
    names = [table.header[i] for i in free]
    if "age" in layout.roles:
        return "long"
    if sum(map(cells.is_photo_name, names)) > 1:
        return "image-columns"
    if "rater" in layout.roles or vocabulary.role_candidates("ratings", "rater", names):
        return "long"
    ages = vocabulary.role_candidates("ratings", "age", names)
    raters = [table.header[i] for i in _age_columns(table, free)]
    numbered = list(filter(vocabulary.is_numbered_rater, raters))
    images = _sample(table, layout.roles.get("image", 0))
    a_row_per_image = len(set(images)) == len(images)
    if len(numbered) < (2 if ages else 1) and not (len(raters) > 1 and a_row_per_image):
        return "long"
    others = [name for name in raters if not vocabulary.is_numbered_rater(name)] if numbered else []
    if {"min", "max"} <= set(map(column_key, raters)):
        others = [name for name in raters if column_key(name) in ("min", "max")]
    if ages:
        layout.problems.append(
            f"The ratings could be in {listed(ages)}, or in a column per rater: {listed(raters)}. "
            "Choose the age column, or the form rater-columns."
        )
    elif others:
        layout.problems.append(
            f"The table has a column per rater, but {listed(others)} may not be raters. "
            "Ignore those columns, or choose the form rater-columns to read them as raters."
        )
    return "rater-columns"


def _age_columns(table: Table, columns: list[int]) -> list[int]:
    """Those that are not plainly something else: a summary, a known fact, or words."""
    found = []
    for i in columns:
        name, values = table.header[i], _sample(table, i)
        numeric = 2 * sum(map(cells.is_number, values)) >= len(values)
        plausible = name and numeric and vocabulary.could_name_a_rater(name)
        if plausible or vocabulary.is_numbered_rater(name):
            found.append(i)
    return found


def _check_complete(table: Table, kind: Kind, layout: Layout) -> None:
    if layout.problems:
        return
    if layout.form != "image-columns" and any(map(cells.is_photo_name, table.header)):
        problem = "The table has no header. Add a first row that names the columns."
    elif layout.form != "image-columns" and "image" not in layout.roles:
        problem = f"No column is known to hold the image. Choose one. {_columns(table)}"
    elif kind == "metadata" and len(layout.roles) == 1 and not layout.values:
        problem = "The table names images but says nothing about them."
    elif kind == "ratings" and "age" not in layout.roles and not layout.values:
        problem = f"No column is known to hold the rated age. Choose one. {_columns(table)}"
    else:
        return
    layout.problems.append(problem)


def _sample(table: Table, column: int) -> list[str]:
    return [row[column] for row in table.sample if not cells.is_missing(row[column])]


def _columns(table: Table) -> str:
    return f"Row {table.header_row} names {listed([name for name in table.header if name], 20)}."
