"""One page of a query's rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from agelens.db.rows import AnyRow, AnySelect


@dataclass(frozen=True)
class Page:
    rows: Sequence[AnyRow]
    total: int
    number: int
    pages: int


def page_of(session: Session, query: AnySelect, number: int, size: int) -> Page:
    """A page past the end is the last one."""
    total = session.scalar(select(func.count()).select_from(query.order_by(None).subquery())) or 0
    pages = max(-(-total // size), 1)
    number = min(max(number, 1), pages)
    rows = session.execute(query.offset((number - 1) * size).limit(size)).all()
    return Page(rows, total, number, pages)
