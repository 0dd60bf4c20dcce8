"""A marker reads on the marking page what the scanner could not."""

import re

import numpy as np
import pytest

from gabarito import grader
from gabarito.grader.collect.scans.readings import Readings
from gabarito.grader.collect.scans.sorting import Sorted
from support import scans
from support.browser import PHONE, chromium, overflows
from support.courses import questions_of
from support.scanned_exam import ESSAY
from support.server import Site, running


def test_a_marker_reads_with_one_key_and_marks_the_essay_from_its_crop(paper):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    paper.collect(paper.page("s001", acts={"2b": "faint"}), paper.page("s001", 2))
    paper.scores()
    exercise, block, _ = questions_of(paper.course, "s001")
    with running(paper.course.root) as (_, links), chromium() as browser:
        page = browser.new_page(viewport={"width": PHONE, "height": 800})
        page.goto(links[-1])
        page.wait_for_url(lambda url: "signin" not in url)
        marking = links[-1].partition("/signin")[0] + "/marking/assignments/hw/mark?question="
        page.goto(marking + "scans/handwriting")
        assert page.inner_text("#key") == next(iter(exercise.key().values())) and not overflows(page)
        assert axe.run(page).violations_count == 0
        page.keyboard.press("=")
        page.wait_for_selector("#work h2:has-text('1c')")
        page.keyboard.press("Escape")
        page.keyboard.press("z")
        page.wait_for_selector("#work h2:has-text('1a')")
        page.keyboard.press("=")
        page.wait_for_selector("#work h2:has-text('1c')")
        page.keyboard.type("-987\n")
        page.wait_for_selector("#end", state="visible")
        page.goto(marking + "scans/bubbles")
        page.wait_for_selector("#work img")
        page.keyboard.press("1" if block.key()["b"] == "T" else "2")
        page.wait_for_selector("#end", state="visible")
        page.goto(marking + ESSAY)
        page.goto(page.wait_for_selector("#work a:has-text('scanned boxes')").evaluate("link => link.href"))
        assert page.url.endswith("/students/s001")
        assert axe.run(page).violations_count == 0
        page.click(".pile:has-text('-987') a")
        assert "-987" in page.inner_text("#standing")
        page.goto(marking + ESSAY)
        assert page.wait_for_selector("#work img").evaluate("image => image.naturalWidth") > 1000
    assert [each.score for each in grader.standing(paper.course, paper.hw, "s001").items] == [4, 1, None]


def test_a_clear_bubble_can_be_corrected_and_a_differing_rescan_asks_again(paper):
    paper.collect(page := paper.page("s001"))
    paper.scores()
    site, right = Site(paper.course), questions_of(paper.course, "s001")[1].key()["b"]
    marker = site.visitor("instructor")

    def ask(action, **form):
        return marker.post(f"/marking/assignments/hw/{action}", {"question": "scans/bubbles", **form})

    def score():
        return paper.scores()["s001"][1]

    listed = marker.get("/marking/assignments/hw/students/s001").text
    handle = re.search(r">2b</h3>.*?at=(\w+)", listed, re.DOTALL)[1]
    assert f"read “{right}”" in ask("next", at=handle).json["unit"]["controls"] and score() == 1
    token = ask("save", handle=handle, choice="-").json["undo"]
    assert score() == -0.2
    ask("undo", token=token)
    assert score() == 1 and ("2b", "marked") not in paper.waiting()
    seen = re.search(r'name="seen" value="(.*?)"', ask("next", at=handle).json["unit"]["controls"])[1]
    ask("save", handle=handle, choice="-", seen=seen)
    paper.collect(scans.fed(page, np.random.default_rng(0)))
    assert score() == -0.2
    paper.collect(paper.page("s001", seed=2))  # the same answers in another hand
    assert score() is None and ("2b", "marked") in paper.waiting()


def test_an_untouched_sheet_undoes_no_correction_of_a_box_that_had_a_reading_taken_back(paper):
    paper.collect(paper.page("s001"))
    box = next(each for each in Sorted(paper.course, paper.hw).queries() if each.why == "written")
    readings = Readings(paper.course, "hw")
    readings.add(box.subject, None, "marker", [])
    readings.add(box.subject, "1", "marker", [])
    grader.export(paper.course, paper.hw, "readings").save(old := paper.folder / "old.xlsx")
    paper.read({box.place.label: "2"})
    grader.collect_answer_sheet(paper.course, paper.hw, old)
    assert Readings(paper.course, "hw").text(box.subject) == "2"


def test_two_markers_do_not_overwrite_each_other_and_a_reading_can_be_undone(paper):
    paper.collect(paper.page("s001", acts={"1c": "blank"}))
    site = Site(paper.course)
    one, other = site.visitor("instructor"), site.visitor("marker")

    def ask(who, action, **form):
        return who.post(f"/marking/assignments/hw/{action}", {"question": "scans/handwriting", **form})

    (handle,) = ask(one, "next").json["unit"]["handles"]
    assert ask(one, "save", handle=handle).status_code == 422
    token = ask(one, "save", handle=handle, choice="*").json["undo"]
    assert ask(other, "save", handle=handle, reading="5").status_code == 409
    assert grader.standing(paper.course, paper.hw, "s001").items[0].score == 4
    assert ask(one, "undo", token=token).status_code == 200
    assert grader.standing(paper.course, paper.hw, "s001").items[0].score is None
