"""The whole loop, through the real server and worker, with nothing done behind the pages."""

import io
import re

from PIL import Image
from playwright.sync_api import expect

from agelens.vision import sketches
from tests.support.browser import new_page, type_age
from tests.support.processes import Server
from tests.support.site import PASSWORD

AGES = range(4, 68, 4)
# A rater is told nothing about a face, so the test knows each by the size of its picture.
SIZE_ON_SCREEN = "document.querySelector('#face img').naturalWidth"


def test_faces_in_ratings_a_retrained_model_and_a_chart(browser, config, tmp_path):
    with Server(config) as server:
        admin = new_page(browser, server.url)
        admin.goto(re.search(r"http\S+/setup/\S+", server.output)[0])
        admin.get_by_label("Name").fill("admin")
        admin.get_by_label("Password").fill(PASSWORD)
        admin.get_by_role("button", name="Create the admin").click()

        admin.get_by_role("button", name="New study").click()
        admin.get_by_label("Name").fill("First study")
        admin.get_by_label("What the published method gives").check()
        admin.get_by_label("Faces to rate").fill("14")
        admin.get_by_label("Raters for each representative").fill("3")
        admin.get_by_label("Local binary patterns").check()
        admin.get_by_role("button", name="Create the study").click()

        admin.get_by_role("button", name="Add faces").click()
        admin.get_by_label("As they are").check()
        admin.locator("input[multiple]").set_input_files([photo(tmp_path, age) for age in AGES])
        expect(
            admin.get_by_text(
                re.compile(f"{len(AGES)} (photos|faces) added|Added {len(AGES)}")
            ).first
        ).to_be_visible()

        admin.get_by_role("link", name="Invite", exact=True).click()
        admin.get_by_role("button", name="Create the link").click()
        link = admin.get_by_label("Invitation link").input_value()

        for bias in (-2, 0, 3):
            rater = new_page(browser, server.url)
            rater.goto(link)
            expect(rater.get_by_role("button", name="Start")).to_be_focused()
            rater.keyboard.press("Enter")
            for _ in range(14):
                rater.locator("#face img").wait_for()
                type_age(rater, rater.evaluate(SIZE_ON_SCREEN) - 200 + bias)
            expect(rater.get_by_text("All your answers are saved")).to_be_visible()
            assert rater.problems == []

        admin.get_by_role("link", name="Overview").click()
        admin.get_by_role("button", name="Go to the model").click()
        admin.get_by_role("button", name="Retrain").click()
        expect(admin.get_by_text("WMSE").first).to_be_visible()

        admin.get_by_role("link", name="People").click()
        form = admin.locator("form.card")
        form.get_by_label("Name").fill("researcher")
        form.get_by_label("Password").fill(PASSWORD)
        form.get_by_label("First study").check()
        form.get_by_role("button", name="Add").click()
        expect(admin.get_by_text("Added researcher")).to_be_visible()

        researcher = new_page(browser, server.url)
        researcher.goto("/studies/1/results")
        researcher.get_by_label("Name").fill("researcher")
        researcher.get_by_label("Password").fill(PASSWORD)
        researcher.keyboard.press("Enter")
        expect(researcher.locator("svg.marks").first).to_be_visible()
        expect(researcher.get_by_text(re.compile(r"\b42 ratings")).first).to_be_visible()
        assert admin.problems == researcher.problems == []


def photo(folder, age):
    path = folder / f"{age}.jpg"
    Image.open(io.BytesIO(sketches.draw(age, seed=age))).resize((200 + age, 200 + age)).save(path)
    return path
