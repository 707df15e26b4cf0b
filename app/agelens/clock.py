"""Every stored time is UTC without a zone, which both databases keep as it is."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
