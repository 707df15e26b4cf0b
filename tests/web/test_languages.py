import re

import pytest
from babel.messages import pofile

from agelens.assets import TEMPLATES
from agelens.web import languages
from agelens.web.pages import environment
from tests.support import site
from tests.support.rating import add_study


@pytest.mark.parametrize("language", languages.available()[1:])
def test_every_phrase_of_the_raters_pages_is_translated(language):
    phrases = {
        phrase
        for template in TEMPLATES.glob("rater/*.html")
        for _, _, phrase in environment().extract_translations(template.read_text("utf-8"))
        if phrase
    }
    with (languages.LOCALES / f"{language}.po").open("rb") as source:
        translated = {entry.id: entry.string for entry in pofile.read_po(source) if entry.string}
    assert len(phrases) > 30
    assert phrases - translated.keys() == set()
    for phrase in phrases:
        assert set(re.findall(r"\{\w+\}", phrase)) == set(
            re.findall(r"\{\w+\}", translated[phrase])
        )


@pytest.mark.parametrize(
    ("chosen", "browser", "word"),
    [("auto", "fr, ja-JP;q=0.8", "開始"), ("auto", "fr", "Start"), ("ja", "en", "開始")],
)
def test_the_study_or_else_the_browser_chooses(app, db, chosen, browser, word):
    _, code = add_study(db, 1, language=chosen)
    assert word in site.visitor(app).get(f"/join/{code}", headers={"Accept-Language": browser}).text


def test_refusals_are_translated_too(app):
    assert "無効" in site.visitor(app).get("/join/x", headers={"Accept-Language": "ja"}).text
