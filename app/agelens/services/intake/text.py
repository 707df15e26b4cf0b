"""One spelling for the names and labels that arrive from other systems."""

import re
import unicodedata

# Terminal colours, controls but for tab and line feed (PostgreSQL stores no NUL), zero-width
# spaces, stray byte-order marks, and the surrogates that stand for a file name's undecodable bytes.
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f\u200b\ufeff\ud800-\udfff]")
# Western European text seldom has four non-ASCII characters in a row, but for a rule of dashes.
# Most misread Asian and Cyrillic words do.
_ANOTHER_SCRIPT = re.compile(r"([^\x00-\x7f])(?!\1\1\1)[^\x00-\x7f]{3}")


def decode(data: bytes, *, legacy: str, encoding: str | None = None) -> tuple[str, str]:
    """The text, and its encoding: the one given, a byte-order mark's, UTF-8, or else `legacy`.

    Raises UnicodeError where the text would be garbled, as names must not be guessed at.
    """
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(data, [encoding] if encoding else [], user_encodings=["utf-8", legacy])
    text, used = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if encoding:
        expected = used == decoded.find_codec(encoding)
    else:
        expected = used == legacy and not _ANOTHER_SCRIPT.search(text)
    if text and (
        decoded.contains_replacement_characters or not (expected or used.startswith("utf"))
    ):
        raise UnicodeError
    return text, used


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).strip()


def clean_path(path: str) -> str:
    """A relative path with forward slashes, in NFC. It is a label and is never opened."""
    parts = clean(path).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", ".."))


def fold(text: str) -> str:
    """The same for any letter case and for full-width letters."""
    return unicodedata.normalize("NFKC", text).casefold()
