"""Counts and users' values, as messages and pages put them."""


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(value: str) -> str:
    """A user's value, short enough for a message."""
    return f'"{value}"' if len(value) <= 80 else f'"{value[:80]}…"'


def listed(values: list[str], most: int = 6) -> str:
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(quoted, values[:most])) + more
