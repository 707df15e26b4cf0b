"""For load balancers and container health checks."""

from fastapi import APIRouter
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from agelens.errors import Unavailable
from agelens.web.access import PUBLIC, Db

router = APIRouter(dependencies=PUBLIC)


@router.get("/healthz")
def health(db: Db) -> dict[str, str]:
    try:
        with db.read() as session:
            session.execute(select(1))
    except DBAPIError as error:
        raise Unavailable("The database does not answer.") from error
    return {"status": "ok"}
