"""The export page and its downloads."""

from typing import get_args

from fastapi import APIRouter, Request, Response

from agelens.services.exports import tables
from agelens.services.exports.export import Export
from agelens.services.exports.formats import Format
from agelens.services.exports.reading import Wanted
from agelens.services.exports.table import TYPE_NAMES
from agelens.services.exports.tables import DataName, TableName
from agelens.web.access import Db, ReadableStudy, Staff
from agelens.web.downloads import download
from agelens.web.pages import render

router = APIRouter(prefix="/studies/{study_id}/export")


@router.get("")
def export_page(
    request: Request, study: ReadableStudy, user: Staff, db: Db, identified: bool = False
) -> Response:
    wanted = Wanted(identified=identified and user.is_admin)
    with db.read() as session:
        return render(
            request,
            "exports/export.html",
            study=study,
            identified=wanted.identified,
            tables=[tables.read(session, study, name, wanted) for name in get_args(DataName)],
            notes=tables.notes(session, study),
            type_names=TYPE_NAMES,
        )


@router.get("/{table}.{format}")
def export_file(
    study: ReadableStudy,
    user: Staff,
    db: Db,
    table: TableName,
    format: Format,
    identified: bool = False,
) -> Response:
    return download(db, Export(study, table, format, identified), user)
