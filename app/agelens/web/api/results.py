"""A study's tables, a page at a time or as files, and its statistics."""

from typing import Any, Generic

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field
from pydantic_core import to_json

from agelens.db.database import Database
from agelens.db.tables import Study, User
from agelens.services.exports import export, statistics
from agelens.services.exports.columns import CurveRow, DictionaryRow, FaceRow, RaterRow, RatingRow
from agelens.services.exports.formats import MEDIA_TYPES, Format
from agelens.services.exports.reading import Wanted
from agelens.services.exports.tables import TableName
from agelens.web.access import ApiReadableStudy, ApiStaff, Db
from agelens.web.api.schemas import Item, Moment, Page, Paged
from agelens.web.downloads import download

router = APIRouter(prefix="/studies/{study_id}", tags=["Results"])


class Rows(Page[Item], Generic[Item]):
    notes: list[str] = Field(description="Such as that raters were excluded or simulated.")


class Statistic(BaseModel):
    value: dict[str, Any] | None
    missing: str | None = Field(description="What it needs, where there is no value.")
    computed_at: Moment | None
    current: bool = Field(description="No rating, face or setting has changed since.")


@router.get("/faces", response_model=Rows[FaceRow])
def faces(study: ApiReadableStudy, user: ApiStaff, db: Db, paging: Paged) -> Response:
    return _page(db, study, user, "faces", Wanted(False, paging.after, paging.limit))


@router.get("/ratings", response_model=Rows[RatingRow])
def ratings(
    study: ApiReadableStudy, user: ApiStaff, db: Db, paging: Paged, identified: bool = False
) -> Response:
    """`identified` adds participant ids, for admins."""
    return _page(db, study, user, "ratings", Wanted(identified, paging.after, paging.limit))


@router.get("/raters", response_model=Rows[RaterRow])
def raters(
    study: ApiReadableStudy, user: ApiStaff, db: Db, paging: Paged, identified: bool = False
) -> Response:
    """`identified` adds participant ids and account names, for admins."""
    return _page(db, study, user, "raters", Wanted(identified, paging.after, paging.limit))


@router.get("/curve", response_model=Rows[CurveRow])
def curve(study: ApiReadableStudy, user: ApiStaff, db: Db) -> Response:
    return _page(db, study, user, "curve", Wanted())


@router.get("/dictionary", response_model=Rows[DictionaryRow])
def dictionary(study: ApiReadableStudy, user: ApiStaff, db: Db) -> Response:
    return _page(db, study, user, "dictionary", Wanted())


@router.get(
    "/export/{table}.{format}",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
def export_file(
    study: ApiReadableStudy,
    user: ApiStaff,
    db: Db,
    table: TableName,
    format: Format,
    identified: bool = False,
) -> Response:
    """A whole table as of one moment, streamed."""
    return download(db, export.Export(study, table, format, identified), user)


@router.get("/statistics")
def study_statistics(study: ApiReadableStudy, db: Db) -> dict[str, Statistic]:
    """The study-wide statistics by name, as the worker last computed them."""
    with db.read() as session:
        found = statistics.every(session, study.id)
    return {name: Statistic(**vars(each)) for name, each in found.items()}


def _page(db: Database, study: Study, user: User, name: TableName, wanted: Wanted) -> Response:
    export.check_may_identify(user, wanted.identified)
    page = export.page(db, study, name, wanted, actor=user.name)
    return Response(to_json(page), media_type="application/json")
