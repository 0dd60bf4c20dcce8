"""The marking page in real Chromium, by keyboard."""

import threading

import pytest
from werkzeug.serving import make_server

from gabarito.grader import set_mark
from support.browser import PHONE, chromium, overflows
from support.essays import ESSAY, standing_of


@pytest.fixture
def address(essays):
    server = make_server("127.0.0.1", 0, essays.app, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()


def test_marking_by_keyboard(essays, address):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    course, errors = essays.course, []

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    def students():
        (pile,) = (
            each
            for each in essays.desk.marking.questions(essays.desk.live.view().offered["hw"]).values()
            if each.item == ESSAY
        )
        return pile.answers()[page.get_attribute("#work", "data-handle")].student

    def move(*keys):
        """Returns a student whose answer was on the screen."""
        student, handle = students(), page.get_attribute("#work", "data-handle")
        press(*keys)
        page.wait_for_selector(f'#work:not([data-handle="{handle}"])', state="attached")
        return student

    def saved(student):
        page.wait_for_selector("text=The last one is saved.")
        return standing_of(course, student)

    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{address}/signin#{essays.token('m1')}")
        page.click("a.primary")
        page.wait_for_selector("#rubric")
        assert saved(first := move("1", "Enter")).score == 2

        # A reply that is lost on the way back is asked for again.
        page.route("**/save", lambda route: (route.fetch(), route.abort()), times=1)
        second = saved(move("1", "2", "s", *"0,5", "Escape", "c", *"Why?", "Enter"))
        assert (second.score, second.comment, [each.points for each in second.applied]) == (
            0.5,
            "Why?",
            [2, -0.8, -0.7],
        )

        # Somebody else marks the answer that is on the screen.
        set_mark(course, course.assignment("hw"), third := students(), ESSAY, 0.25, by="m2")
        press("3", "c", "ArrowDown", "Enter", "Enter")
        assert "m2 gave 0.25" in page.wait_for_selector("#refusal[open]").inner_text()
        press("Enter", "1", "Enter")
        assert standing_of(course, third).score == 0.25
        press("Escape")
        assert (saved(move("Enter")).score, standing_of(course, third).comment) == (1.2, "Why?")
        press("z")
        page.wait_for_selector("text=Undone.")
        assert standing_of(course, third).score == 0.25 and students() == third

        page.click('.line:has([data-key="1"]) .edit')
        press("Tab", *"-1", "Enter")
        assert "rescores" in page.wait_for_selector("#effect").inner_text() and standing_of(course, first).score == 2
        press("Enter")
        page.wait_for_selector('[data-key="1"][data-points="-1.0"]')
        assert standing_of(course, first).score == 1

        page.set_viewport_size({"width": PHONE, "height": 800})
        assert not overflows(page) and not (found := axe.run(page)).violations_count, found.generate_report()
    assert not errors
