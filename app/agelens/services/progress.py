"""How long work reports on itself, to a job's row or a terminal."""

from collections.abc import Callable

# Takes the fraction done and the present step. Call it often and outside write transactions:
# it raises `Cancelled` once the job should stop.
Progress = Callable[[float, str], None]


class Cancelled(BaseException):
    """Not an Exception, so that no handler for failures swallows it."""


def silent(fraction: float, step: str) -> None:
    """For callers that show no progress."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Report a part of the work as the span from `start` to `end` of the whole."""
    return lambda fraction, step: progress(start + fraction * (end - start), step)
