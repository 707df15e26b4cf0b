"""Match the image names in a table to a study's faces."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from agelens.services.intake.tables.cells import without_extension
from agelens.services.intake.text import clean_path, fold
from agelens.wording import listed, quoted


class ImageMatcher:
    """Names match exactly, or else with more or fewer folders, no extension or another case.

    A name may stand for several faces, as a group photo's does. It is then ambiguous.
    """

    def __init__(self, names: Iterable[tuple[str, int]]) -> None:
        self._faces: dict[str, set[int]] = defaultdict(set)
        for name, face in names:
            self._faces[name].add(face)
        self._claims: dict[str, tuple[list[str], str]] = {}

    def match(self, cell: str) -> int | None:
        """The face, or None for an unknown name. Raises ValueError for an ambiguous one."""
        if not (name := clean_path(cell)):
            return None
        found = [name] if name in self._faces else self._loose_matches(name)
        faces = {face for stored in found for face in self._faces[stored]}
        if len(faces) > 1 and len(found) == 1:
            raise ValueError(f"is a photo of {len(faces)} faces: name one, as the export does")
        if len(faces) > 1:
            raise ValueError(f"could be any of {listed(sorted(found))}: give the full name")
        if not faces:
            return None
        self._claim(found[0], name)
        return faces.pop()

    def _claim(self, stored: str, name: str) -> None:
        """before/1.jpg and after/1.jpg each fit a stored 1.jpg, but they cannot both be it."""
        extra_folders = fold(name).split("/")[: -stored.count("/") - 1]
        other_folders, other = self._claims.setdefault(stored, (extra_folders, name))
        if other_folders != extra_folders:
            raise ValueError(
                f"and {quoted(other)} both fit the study's {quoted(stored)}: "
                "import the photos with their folders, or use the study's names"
            )

    def _loose_matches(self, name: str) -> list[str]:
        *folders, file = fold(name).split("/")
        # A spreadsheet turns the name 007 into 7, and pandas turns 7 into 7.0.
        for key in (file, _as_number(file)):
            for tail in (_join(folders[start:], key) for start in range(len(folders) + 1)):
                # With all the table's folders, the study's name may have more. With fewer, not.
                whole = tail.count("/") == len(folders)
                found = [
                    stored
                    for stored in self._by_tail.get(tail, ())
                    if whole or stored.count("/") == tail.count("/")
                ]
                if found:
                    return found
        return []

    @cached_property
    def _by_tail(self) -> dict[str, list[str]]:
        """Every ending of every name, from the bare file name to the whole path."""
        index = defaultdict(list)
        for stored in self._faces:
            *folders, file = fold(stored).split("/")
            stem = without_extension(file)
            for key in {file, stem, _as_number(stem)}:
                for start in range(len(folders) + 1):
                    index[_join(folders[start:], key)].append(stored)
        return index


def _as_number(stem: str) -> str:
    return re.sub(r"^0*(\d+)(\.0)?$", r"\1", stem)


def _join(folders: list[str], file: str) -> str:
    return "/".join([*folders, file])
