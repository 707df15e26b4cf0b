import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from agelens.db.tables import Trial
from agelens.services import invitations, studies
from agelens.vision import sketches
from tests.support.browser import LAPTOP, PHONE, new_page, type_age
from tests.support.processes import Server, wait_for
from tests.support.rating import Person, add_study

PHONE_WITH_KEYPAD = PHONE | {"viewport": {"width": 360, "height": 320}}


@pytest.fixture
def url(db):
    with Server(db.config, worker=False) as running:
        yield running.url


def drawn(db, faces, **settings):
    return add_study(db, faces, picture=lambda n: sketches.draw(30, n), **settings)[1]


def begin(browser, url, code, **options):
    page = new_page(browser, url, **options)
    page.goto(f"/join/{code}")
    page.locator("button").click()
    expect(page.locator("#face img")).to_be_visible()
    return page


def answers(db):
    with db.read() as session:
        given = select(Trial.age).where(Trial.rated_at.is_not(None)).order_by(Trial.id)
        return session.scalars(given).all()


def test_a_sitting_by_keyboard_alone(browser, db, url):
    page = begin(browser, url, drawn(db, 5, practice_faces=1, break_every=2))
    expect(page.locator("#count")).to_have_text("Practice")
    type_age(page, 20)
    expect(page.locator("#count")).to_have_text("1 of 4")
    face = page.locator("#face img").get_attribute("src")
    for bad in ("", "111", "abc"):
        type_age(page, bad)
        expect(page.get_by_role("alert")).to_have_text("Type an age from 0 to 110.")
        assert page.locator("#face img").get_attribute("src") == face
    type_age(page, 3)
    expect(page.locator("#count")).to_have_text("2 of 4")
    page.keyboard.press("u")
    assert page.locator("#face img").get_attribute("src") == face
    type_age(page, "３３")
    expect(page.locator("#count")).to_have_text("2 of 4")
    page.keyboard.press("x")
    expect(page.get_by_text("Time for a break")).to_be_visible()
    page.keyboard.press("Enter")
    type_age(page, 40)
    type_age(page, 50)
    expect(page.get_by_text("All your answers are saved")).to_be_visible()
    assert answers(db) == [20, 33, None, 40, 50]
    assert page.problems == []


def test_everything_is_in_view_without_scrolling(browser, db, url):
    code = drawn(db, 9)
    for device in (LAPTOP, PHONE, PHONE_WITH_KEYPAD):
        page = begin(browser, url, code, device=device)
        for part in ("#face img", "#age", "#next", "#skip", "#undo"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        assert page.locator("#face img").bounding_box()["height"] >= 170
        expect(page.locator("#age")).to_be_focused()
        expect(page.locator("#age")).to_have_attribute("inputmode", "numeric")
        expect(page.locator("#age")).to_have_value("")


def test_a_timed_face_goes_but_can_still_be_rated_and_is_never_shown_again(browser, db, url):
    page = new_page(browser, url)
    page.goto(f"/join/{drawn(db, 3, exposure_ms=300)}")
    page.locator("button").click()
    expect(page.locator("#count")).to_have_text("1 of 3")
    expect(page.locator("#face img")).to_have_count(0)
    page.reload()
    expect(page.get_by_text("answer from memory")).to_be_visible()
    assert page.locator("#face img").count() == 0
    page.keyboard.type("30\n")
    expect(page.locator("#count")).to_have_text("2 of 3")
    expect(page.get_by_text("answer from memory")).to_be_hidden()
    page.get_by_role("button", name="Undo").click()
    assert page.locator("#face img").count() == 0
    page.keyboard.type("31\n")
    expect(page.locator("#count")).to_have_text("2 of 3")
    assert page.locator("#face img").count() == 0  # the face that Undo cut short
    wait_for(lambda: page.wait_for_timeout(20) or answers(db) == [31])


def test_waiting_and_a_pause_end_by_themselves(browser, db, url):
    code = drawn(db, 2, ratings_per_face=1)
    other = Person(db, code)
    held = other.hand().trials
    page = new_page(browser, url)
    page.goto(f"/join/{code}")
    page.locator("button").click()
    expect(page.get_by_text("One moment")).to_be_visible()
    with db.write() as session:
        studies.set_state(session, 1, "paused", actor="test")
    other.answer(held[0])
    expect(page.get_by_text("This study is paused")).to_be_visible()
    with db.write() as session:
        studies.set_state(session, 1, "open", actor="test")
    type_age(page, 25)
    expect(page.get_by_text("You have finished")).to_be_visible()


def test_the_prolific_path_on_a_phone(browser, db, url):
    drawn(db, 8, consent="May we keep your guesses?", faces_per_rater=5)
    codes = {"completed": "DONE1", "no_consent": "NO1"}
    with db.write() as session:
        terms = {"kind": "prolific", "exit_codes": codes}
        code = invitations.create(session, 1, terms, actor="test").code
    # To a browser, localhost and 127.0.0.1 are different sites.
    panel = url.replace("127.0.0.1", "localhost") + "/panel"

    def arrive(participant, page=None):
        page = page or new_page(browser, url, device=PHONE)
        link = f'<a href="{url}/join/{code}?PROLIFIC_PID={participant}">Open</a>'
        page.route(panel, lambda route: route.fulfill(content_type="text/html", body=link))
        page.goto(panel)
        page.get_by_role("link").click()
        return page

    refuser = arrive("refuser")
    refuser.get_by_role("button", name="I do not agree").click()
    expect(refuser.locator(".code")).to_have_text("NO1")
    refuser.reload()
    expect(refuser.locator(".code")).to_have_text("NO1")

    page = arrive("rater")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Start").click()
    type_age(page, 21)
    wait_for(lambda: page.wait_for_timeout(20) or answers(db) == [21])
    page.reload()
    expect(page.locator("#count")).to_have_text("2 of 5")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/api/v1/trial/*", lose_the_reply)
    type_age(page, 22)
    type_age(page, 23)
    expect(page.get_by_role("alert")).to_contain_text("No connection")
    assert answers(db) == [21, 22]
    page.unroute_all(behavior="ignoreErrors")
    page.route("**/api/v1/trial/*", lambda route: route.abort())
    page.reload()  # with one answer unacknowledged and one unsent
    expect(page.locator("#count")).to_have_text("4 of 5")
    page.unroute_all(behavior="ignoreErrors")
    type_age(page, 24)
    type_age(page, 25)
    expect(page.locator(".code")).to_have_text("DONE1")
    assert answers(db) == [21, 22, 23, 24, 25]

    for again in (arrive("rater", page), arrive("rater")):  # with the cookie and without
        back = again.get_by_role("link", name="Return to your panel")
        expect(back).to_have_attribute(
            "href", "https://app.prolific.com/submissions/complete?cc=DONE1"
        )
    assert len(answers(db)) == 5
