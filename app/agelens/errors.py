"""Failures that a user can understand and act on. Each message is shown as it stands."""


class UserError(Exception):
    """The base: pages, API, commands and jobs all report these without a traceback."""


class InvalidInput(UserError, ValueError):
    """The input is malformed or ambiguous."""


class TooLarge(InvalidInput):
    """The input is past a stated limit."""


class NotFound(UserError):
    """No such thing, or none that this user may know of."""


class NotSignedIn(UserError):
    """The credentials are missing, wrong or expired."""


class Forbidden(UserError):
    """The user is known but may not do this."""


class Conflict(UserError):
    """The request is sound but the present state does not allow it."""


class NotEnoughData(Conflict):
    """A statistic or a model needs more than there is. The message says what is missing."""


class Throttled(UserError):
    """Too many attempts in too short a time."""


class Unavailable(UserError):
    """Something outside the program failed, such as a download. The message gives the remedy."""
