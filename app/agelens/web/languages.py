"""The languages of the rater's pages. Adding one is adding a .po file."""

from collections.abc import Callable
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path

LOCALES = Path(__file__).parent / "locales"
SOURCE = "en"


def available() -> list[str]:
    return [SOURCE, *sorted(catalogue.stem for catalogue in LOCALES.glob("*.po"))]


def own_name(language: str) -> str:
    from babel import Locale

    return Locale.parse(language).display_name or language


def negotiate(chosen: str, accept_language: str) -> str:
    """The study's language, else the first of the browser's that there is."""
    offered = {language.lower(): language for language in available()}
    for wish in (chosen, *accept_language.split(",")):
        tag = wish.split(";")[0].strip().lower().replace("-", "_")
        if language := offered.get(tag) or offered.get(tag.split("_")[0]):
            return language
    return SOURCE


@cache
def translator(language: str) -> Callable[[str], str]:
    """Compiled as it is first needed, so that no .mo file can go stale."""
    if language == SOURCE:
        return NullTranslations().gettext
    from babel.messages import mofile, pofile

    compiled = BytesIO()
    with (LOCALES / f"{language}.po").open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source))
    compiled.seek(0)
    return GNUTranslations(compiled).gettext
