"""Templates, static files and migrations: inside a wheel's package, or at a checkout's root."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_CHECKOUT = _PACKAGE.parents[1]
_ROOT = _CHECKOUT if _PACKAGE.parent.name == "app" else _PACKAGE

TEMPLATES = _ROOT / "templates"
STATIC = _ROOT / "static"
MIGRATIONS = _ROOT / "migrations"
