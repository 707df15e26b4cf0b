"""Argon2 hashes. Slow by design, so call these outside a write transaction."""

import threading
import unicodedata
from functools import cache

from pwdlib import PasswordHash

from agelens.errors import InvalidInput

SHORTEST, LONGEST = 10, 1000

_hasher = PasswordHash.recommended()
_at_once = threading.Semaphore(2)  # each hash takes 64 MiB


def hash_password(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise InvalidInput(f"A password needs {SHORTEST} to {LONGEST:,} characters.")
    with _at_once:
        return _hasher.hash(_as_typed_anywhere(password))


def matches(password: str, password_hash: str | None) -> bool:
    """Takes as long without a hash, so that timing does not tell which names exist."""
    against = password_hash or _decoy()
    with _at_once:
        same = _hasher.verify(_as_typed_anywhere(password[:LONGEST]), against)
    return same and password_hash is not None


def _as_typed_anywhere(password: str) -> bytes:
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


@cache
def _decoy() -> str:
    return hash_password("-" * SHORTEST)
