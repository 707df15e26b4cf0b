"""What all tables share."""

from datetime import datetime
from typing import Annotated, Any, ClassVar

from sqlalchemy import JSON, Double, ForeignKey, MetaData, Text
from sqlalchemy.orm import DeclarativeBase, mapped_column

from agelens.clock import now

Id = Annotated[int, mapped_column(primary_key=True)]
CreatedAt = Annotated[datetime, mapped_column(default=now)]
Document = Annotated[dict[str, Any], mapped_column(JSON, default=dict)]

# Ids appear in links and jobs, so SQLite must not hand out an erased row's id again.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


def owned_by(table: str) -> ForeignKey:
    """A reference whose row goes when its owner goes."""
    return ForeignKey(f"{table}.id", ondelete="CASCADE")


def refers_to(table: str) -> ForeignKey:
    """A reference that is cleared when its target goes."""
    return ForeignKey(f"{table}.id", ondelete="SET NULL")


class Base(DeclarativeBase):
    # SQLite migrations can only alter constraints that have names.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {str: Text, float: Double}
