"""Grades reach the platform when students may see them, and whenever they change."""

import re
import shutil
import socket
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from gabarito.grader import Course, grade_class, set_extra_credit, set_mark
from gabarito.grader.lti.calls import call
from gabarito.grader.lti.errors import Unavailable
from support.server import ITEMS, moment

SECOND = timedelta(seconds=1)


@pytest.fixture
def campus(campus, platform):
    """The essay of s001 waits for a marker, s002 left it blank, and s003 handed in nothing."""
    campus.site.settings(f"due = {moment(hours=1)}")
    platform.add_column()
    campus.link()
    campus.site.visitor("s001").upload(answers={"essay_error_rate": "An essay."})
    campus.site.visitor("s002").upload(answers={"essay_error_rate": ""})
    campus.site.judge()
    return campus


def close(campus, more="", items=ITEMS):
    """The deadline has just passed, and nobody was late."""
    campus.site.settings(f"due = {datetime.now(UTC).isoformat()}\n{more}", items)


def mark(campus, score):
    set_mark(campus.course, campus.course.assignment("hw"), "s001", "essay_error_rate", score)


def test_a_total_goes_once_it_may_be_seen_and_again_by_any_route(campus, platform, tmp_path):
    campus.wait(SECOND)
    assert not platform.scores and "Hidden while they can hand in: 1" in campus.page
    close(campus)
    campus.wait(SECOND)
    assert platform.gradebook == {"s002": 3} and len(platform.scores) == 1 and platform.scores[0]["scoreMaximum"] == 4
    assert "Waiting for a marker: 1" in campus.page and "Nothing handed in: 1" in campus.page

    laptop = Course(shutil.copytree(campus.course.root, tmp_path / "laptop"))
    set_mark(laptop, laptop.assignment("hw"), "s001", "essay_error_rate", 0.5)
    shutil.copytree(laptop.root / "marks", campus.course.root / "marks", dirs_exist_ok=True)  # as git would
    campus.wait(SECOND)
    assert platform.gradebook == {"s001": 3.5, "s002": 3}

    with closing(sqlite3.connect(campus.course.root / "gradebook.db")) as book, book:  # as formgrader does
        book.execute("UPDATE grade SET manual_score = 0.25 WHERE manual_score = 0.5")
    campus.wait(SECOND)
    assert platform.gradebook["s001"] == 3.25 and "from 3.5 / 4 to 3.25 / 4" in platform.scores[-1]["comment"]
    assert "3.5 / 4 → 3.25 / 4" in campus.page

    close(campus, items=ITEMS.replace("points = 2", "points = 5"))
    campus.wait(SECOND)
    assert platform.gradebook == {"s001": 3.25, "s002": 3} and "Waiting to be graded: 2" in campus.page
    grade_class(campus.course, campus.course.assignment("hw"))
    campus.wait(SECOND)
    assert platform.gradebook == {"s001": 6.25, "s002": 6} and platform.scores[-1]["scoreMaximum"] == 7

    mark(campus, None)
    campus.wait(SECOND)
    assert platform.gradebook == {"s002": 6} and "withdrawn" in platform.scores[-1]["comment"]
    sent = len(platform.scores)
    campus.restart()
    campus.wait()
    assert len(platform.scores) == sent and "6.25 / 7 → no grade" in campus.page


def test_an_extension_holds_a_total_back_and_one_that_was_sent_counts_as_seen(campus, platform):
    mark(campus, 1)
    close(campus, f"[extensions]\ns001 = {moment(days=1)}")
    campus.wait(SECOND)
    assert platform.gradebook == {"s002": 3}
    close(campus, f"[extensions]\ns002 = {moment(days=1)}")
    assert campus.site.visitor("s002").upload().json["error"] == "keys_shown"
    campus.wait(SECOND)
    assert "unable to hand in: 1" in campus.page and "needs you" in campus.instructor.get("/staff").text
    campus.site.desk.reopen(
        campus.site.desk.position(campus.site.desk.live.view().offered["hw"], "s002", datetime.now(UTC))
    )
    campus.wait(SECOND)
    assert "unable to hand in" not in campus.page and "s002" not in platform.gradebook


def test_one_button_lets_all_who_were_given_more_time_hand_in_again(campus, platform):
    def page():
        return campus.instructor.get("/staff/assignments/hw").text

    mark(campus, 1)
    close(campus)
    campus.wait(SECOND)
    assert "/hw/reopen" not in page()
    close(campus, f"extensions.s002 = {moment(days=1)}")
    assert "1 student has more time" in page()
    campus.instructor.post("/staff/assignments/hw/reopen")
    campus.site.settings(f"due = {moment(days=1)}")
    assert "1 student has more time" in page()  # s001, who had none at the first press

    close(campus)
    campus.instructor.post("/staff/platforms/again")
    campus.wait(SECOND)
    campus.site.settings(f"due = {moment(days=1)}")
    assert "2 students have more time" in page() and "Nothing needs you" not in page()
    for who in ("s001", "marker"):
        campus.site.visitor(who).post("/staff/assignments/hw/reopen")
    assert campus.site.visitor("s001").upload().json["error"] == "keys_shown"
    campus.instructor.post("/staff/assignments/hw/reopen")
    campus.wait(SECOND)
    assert "Nothing needs you" in page() and platform.gradebook == {}
    assert [campus.site.visitor(id).upload().status_code for id in ("s001", "s002")] == [201, 201]


def test_letting_all_hand_in_again_restarts_no_clock(campus):
    def position():
        return desk.position(desk.live.view().offered["hw"], "s002", datetime.now(UTC))

    desk = campus.site.desk
    campus.site.settings(f"due = {moment(days=1)}\ntime_limit_minutes = 30")
    desk.start(position())
    desk.note_shown(before := position())
    assert position().closed == "keys_shown"
    campus.instructor.post("/staff/assignments/hw/reopen")
    assert (position().closed, position().ends) == ("", before.ends)


def test_the_instructor_is_told_whom_to_excuse_on_the_platform(campus):
    campus.wait(SECOND)
    assert "who is excused" not in campus.page
    close(campus, 'excused = ["s003"]')
    assert re.search(r"who is excused.*?for: <bdi>[^<]*s003[^<]*</bdi>\.", campus.page)


def test_the_outbox_backs_off_survives_a_restart_and_says_why(campus, platform):
    mark(campus, 1)
    close(campus)
    platform.failing = {"/scores": 503}
    tries = []
    for _ in range(4):
        campus.wait(timedelta(seconds=11))
        tries.append(sum("/scores" in url for url in platform.asked))
    assert tries == [1, 2, 3, 3]
    assert "Not arrived: 2" in campus.page and "status 503" in campus.page and "out of order" in campus.page
    assert "needs you" in campus.instructor.get("/staff").text
    platform.failing = {}
    campus.restart()
    campus.wait()
    assert platform.gradebook == {"s001": 4, "s002": 3} and "Not arrived" not in campus.page

    # The platform stores a score and then fails, and meanwhile the mark goes back to what was last sent.
    platform.failing = {"after storing": 500}
    mark(campus, 0)
    campus.wait(SECOND)
    assert platform.gradebook["s001"] == 3
    platform.failing, platform.tokens = {}, {}
    mark(campus, 1)
    campus.wait(SECOND)
    assert "status 401" in campus.page
    campus.instructor.post("/staff/platforms/again")
    campus.wait(SECOND)
    assert platform.gradebook["s001"] == 4
    set_extra_credit(campus.course, campus.course.assignment("hw"), "s001", "essay_error_rate", 1)
    campus.wait(SECOND)
    assert platform.gradebook["s001"] == 5 and "above the maximum: 1" in campus.page


def test_grades_follow_a_return_a_corrected_match_and_the_columns(campus, platform):
    close(campus)
    campus.wait(SECOND)
    left, platform.scores = platform.members["ml"].pop(2), []
    campus.wait()
    platform.members["ml"].append(left)
    campus.wait()
    assert platform.gradebook == {"s002": 3}
    campus.decide("s002", student="s003")
    campus.decide("s003", student="s002")
    campus.wait(SECOND)
    assert platform.gradebook == {"s003": 3}
    campus.decide("s003", decision="ignore")
    campus.wait(SECOND)
    assert platform.gradebook == {}
    platform.items[0]["resourceId"] = "renamed"
    campus.wait()
    assert "no assignment “renamed”" in campus.page
    platform.items.clear()
    campus.wait()
    assert "No activity takes grades" in campus.page


def test_a_silent_platform_times_out():
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(Unavailable, match="unreachable"):
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        call("GET", url, [url], seconds=0.05)
