"""Receipts, rules and results, through the API and the pages."""

import io
import json
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from gabarito.grader import Course, generate, grade_class, rename_student, set_mark, standing, write_feedback
from gabarito.grader.desk import desk
from support.courses import answered, hand_in, questions_of
from support.instructor import Instructor
from support.plain_course import graded, released_with, solution, write_notebook
from support.server import moment

BLANK = {"split_diagnostic": {}, "true_false": {}, "essay_error_rate": ""}
LATE = "late = { steps = [{ after_hours = 0, percent = 25 }] }"


def stands(site, student="s001"):
    course = Course(site.course.root)
    return standing(course, course.assignment("hw"), student)


def scores(result):
    return [item["score"] for item in result["items"]]


def right_boxes(site, student="s001"):
    return {f"{q.id}.{name}": text for q in questions_of(site.course, student) for name, text in q.key().items()}


def test_a_receipt_then_a_result_that_the_command_line_agrees_with(site):
    student = site.visitor("s001")
    reply = student.upload()
    assert reply.status_code == 201 and set(reply.json) == {"id", "received_at"}
    assert student.get(reply.location).json["status"] == "queued"
    assert stands(site).status == "ungraded"
    assert scores(student.result(reply)) == [None, None, None]
    assert stands(site).so_far == 3
    assert stands(site).result.submitted_at == datetime.fromisoformat(reply.json["received_at"])
    assert grade_class(site.course, site.course.assignment("hw")).judged == 0
    with sqlite3.connect(site.course.root / "gradebook.db") as gradebook:
        assert gradebook.execute("SELECT sum(auto_score) FROM grade").fetchone() == (3,)
    set_mark(site.course, site.course.assignment("hw"), "s001", "essay_error_rate", 0.5)
    site.settings("release_keys = true")
    assert (scores(result := student.result(reply)), result["score"]) == ([2, 1, 0.5], 3.5)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"%PDF-1.4", "is a PDF"),
        (b"", "is empty"),
        (b'{"cells": []}', "another assignment"),
        (b'{"cells": [], "metadata": {"gabarito": {"assignment": "trees"}}}', "another assignment: trees"),
    ],
)
def test_the_wrong_file_is_told_at_once_and_costs_nothing(site, content, words):
    site.settings("attempts = 1")
    student = site.visitor("s001")
    reply = student.upload(content)
    assert reply.status_code == 422 and words in reply.json["message"]
    assert student.upload().status_code == 201


def test_blanks_and_unreadable_answers_are_told(site):
    student = site.visitor("s001")
    result = student.result(student.upload(answers=BLANK | {"true_false": {"a": "maybe", "b": "T"}}))
    warnings = [item["warnings"] for item in result["items"]]
    assert warnings == [["Left blank."], ["a: «maybe» cannot be read.", "Left blank: c, d."], ["Left blank."]]


def test_nothing_tells_right_from_wrong_while_a_student_can_hand_in(site):
    student, pages = site.visitor("s001"), []
    key = questions_of(site.course, "s001")[1].key()
    for letters in (key, {name: "T" if letter == "F" else "F" for name, letter in key.items()}):
        result = student.result(student.upload(answers={"true_false": letters}))
        feedback = student.get("/assignments/hw/feedback").text
        pages.append((result["items"], result["score"], feedback.count("badge good"), feedback.count("badge bad")))
        assert 'class="solution"' not in feedback
    assert pages[0] == pages[1]


def test_the_command_lines_feedback_tells_no_more_than_the_server(site):
    student = site.visitor("s001")
    student.result(student.upload())
    course = Course(site.course.root)
    (page,) = write_feedback(course, course.assignment("hw"))
    assert "You can still resubmit" in page.read_text("utf-8")


def test_the_latest_attempt_counts_in_whatever_order_they_are_judged(site):
    student = site.visitor("s001")
    first, second = student.upload(), student.upload(answers={"split_diagnostic": {}})
    site.judges.judge(second.json["id"])
    site.judges.judge(first.json["id"])
    assert stands(site).so_far == 1
    site.settings("release_keys = true")
    assert [scores(student.result(each))[0] for each in (first, second)] == [2, 0]


def test_a_group_shares_its_attempts_even_at_the_same_moment(site):
    site.settings('attempts = 2\ngroups = [["s001", "s002"]]')
    visitors = [site.visitor(id) for id in ("s001", "s002") * 3]
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda each: each.upload(), visitors))
    assert sorted(each.status_code for each in replies) == [201, 201, 403, 403, 403, 403]
    site.judge()
    assert stands(site, "s001").so_far == stands(site, "s002").so_far == 3
    assert all(visitors[1].get(each.location).status_code == 200 for each in replies if each.status_code == 201)


def test_lateness_goes_by_the_receipt_and_ones_own_deadline(site):
    site.settings(f"due = {moment(hours=-1)}\n{LATE}\nextensions.s003 = {moment(hours=1)}")
    punctual, late, extended = map(site.visitor, ("s001", "s002", "s003"))
    site.ahead = timedelta(hours=-2)
    punctual.upload()
    site.ahead = timedelta()
    assert late.upload().status_code == extended.upload().status_code == 201
    site.judge()
    assert [stands(site, id).so_far for id in ("s001", "s002", "s003")] == [3, 2, 3]
    assert punctual.upload().json["error"] == late.upload().json["error"] == "past_deadline"
    assert scores(extended.result(extended.upload())) == [None, None, None]


def test_with_resubmission_the_same_work_does_not_become_late(site):
    site.settings(f"due = {moment(hours=1)}\nresubmission = true\n{LATE}")
    student = site.visitor("s001")
    first = student.upload()
    site.ahead = timedelta(hours=2)
    assert student.upload().json == first.json
    assert scores(student.result(student.upload(answers=BLANK)))[:2] == [None, None]


def test_whoever_saw_keys_hands_in_no_more_whatever_changes(site):
    site.settings(f"due = {moment(hours=1)}\nrelease_keys = true")
    looked, did_not = site.visitor("s001"), site.visitor("s002")
    looked.upload(), did_not.upload(), site.judge()
    site.ahead = timedelta(hours=2)
    assert 'class="solution"' in looked.get("/assignments/hw/feedback").text
    assert site.visitor("s003").upload().json["error"] == "released"
    site.settings(f"due = {moment(days=1)}\nrelease_keys = true")
    assert looked.upload().json["error"] == looked.save({}).json["error"] == "keys_shown"
    assert did_not.upload().status_code == 201
    site.visitor("instructor").post("/staff/assignments/hw/students/s001/reopen")
    assert looked.upload().status_code == 201


def test_answers_in_the_page_are_saved_and_graded_like_a_notebook(site):
    student, boxes = site.visitor("s001"), right_boxes(site)
    box = next(iter(boxes))
    assert student.save({box: "one half"}).json["readings"][box][0] is False
    assert student.save({box: "1/2"}).json["readings"][box] == [True, "read as 0.5"]
    assert 'value="1/2"' in site.visitor("s001").get("/assignments/hw/answers").text
    assert "Saved, not handed in" in student.get("/assignments").text and stands(site).status == "missing"
    student.save(boxes)
    assert student.save({"essay_error_rate": "Because."}, "hand_in").status_code == 303
    site.judge()
    assert stands(site).so_far == 3 and stands(site).result.items[2].answer == "Because."


def test_the_page_and_uploads_keep_each_others_work(site):
    student = site.visitor("s001")
    student.save({"essay_error_rate": "From the phone."})
    assert b"From the phone." in student.get("/assignments/hw/files/hw.ipynb").data
    notebook = answered(site.course, "s001", {"essay_error_rate": ""})
    notebook["cells"].append({"cell_type": "code", "source": "my_own = 1", "metadata": {}})
    id = student.upload(json.dumps(notebook).encode()).json["id"]
    assert "have not been handed in" in student.get(f"/receipts/{id}").text
    receipt = student.save({"true_false.a": ""}, "hand_in").location
    site.judge()
    result = stands(site).result
    assert (result.items[0].score, result.items[1].parts[0].verdict) == (2, "blank")
    assert result.items[2].answer == "From the phone." and b"my_own" in student.get(f"{receipt}/files/hw.ipynb").data


def test_a_lone_box_is_labelled_in_words(site):
    (site.course.root / "items").mkdir(exist_ok=True)
    (site.course.root / "items/die.toml").write_text('[die.en]\ntitle = "Die"\nstatement = "Faces?"\nanswer = 6')
    site.settings("", '[[item]]\nuse = "die"')
    generate(course := Course(site.course.root), course.assignment("hw"))
    assert '<label for="die.answer">Your answer' in site.visitor("s001").get("/assignments/hw/answers").text


def test_a_timed_quiz_hands_in_what_was_saved(site):
    site.settings("time_limit_minutes = 10")
    student = site.visitor("s001")
    assert student.get("/assignments/hw/files/hw.ipynb").status_code == 403
    assert student.get("/assignments/hw/answers").status_code == 302
    assert student.upload().json["error"] == "not_started"
    student.post("/assignments/hw/start")
    site.ahead = timedelta(minutes=9)
    again = site.visitor("s001")
    again.post("/assignments/hw/start")
    assert 50 < again.save(right_boxes(site)).json["seconds_left"] < 60
    site.ahead = timedelta(minutes=11)
    assert again.save({"true_false.a": ""}).json["error"] == "time_up"
    for _ in range(2):
        site.desk.settle_quizzes(datetime.now(UTC) + timedelta(hours=5))
    (receipt,) = site.desk.receipts.queued()
    assert timedelta(minutes=9) < receipt.received_at - datetime.now(UTC) < timedelta(minutes=10)
    site.judge()
    assert stands(site).so_far == 3


def test_a_groups_members_answer_one_sheet(site):
    site.settings('time_limit_minutes = 10\ngroups = [["s001", "s002"]]')
    first, second, boxes = site.visitor("s001"), site.visitor("s002"), right_boxes(site)
    second.post("/assignments/hw/start")
    for member, item in ((first, "split_diagnostic"), (second, "true_false")):
        assert (
            member.save({":owner": "s001"} | {k: v for k, v in boxes.items() if k.startswith(item)}).status_code == 200
        )
    site.desk.settle_quizzes(datetime.now(UTC) + timedelta(hours=5))
    assert len(site.desk.receipts.queued()) == 1
    site.judge()
    assert [stands(site, id).so_far for id in ("s001", "s002")] == [3, 3]


def test_an_old_tab_undoes_no_later_upload_and_survives_a_new_id(site):
    student = site.visitor("s001")
    shown = dict(re.findall(r'name="(:shown:.*?)" value="(.*?)"', student.get("/assignments/hw/answers").text))
    student.upload()
    rename_student(site.course, "s001", "new")
    blanks = {name.removeprefix(":shown:"): "" for name in shown}
    assert student.save(shown | blanks | {"essay_error_rate": "Changed."}, "hand_in").status_code == 303
    site.judge()
    assert (stands(site, "new").so_far, stands(site, "new").result.items[2].answer) == (3, "Changed.")


def test_a_full_disk_gives_no_receipt(site):
    student, store = site.visitor("s001"), site.desk.store
    store.rows(f"PRAGMA max_page_count = {store.rows('PRAGMA page_count')[0][0] + 1}")
    assert student.upload().status_code == 507
    assert not site.desk.receipts.queued() and stands(site).status == "missing"
    store.rows("PRAGMA max_page_count = 100000")
    assert student.upload().status_code == 201


def test_work_from_elsewhere_is_set_aside_and_a_receipt_outlasts_a_failure_to_place_it(site, monkeypatch):
    hand_in(site.course, "s001", "from Moodle")
    with monkeypatch.context() as patch:
        patch.setattr(desk, "place", lambda *_: open(site.course.root))  # noqa: SIM115
        assert site.visitor("s001").upload().status_code == 201
    (receipt,) = site.desk.receipts.queued()
    site.desk.place(receipt, site.desk.live.view().offered["hw"], "s001")
    site.judge()
    (aside,) = site.course.collected_folder("hw").glob("replaced/*/hw.ipynb")
    assert aside.read_text() == "from Moodle" and stands(site).so_far == 3


def test_a_typo_in_the_settings_stops_no_hand_in(site):
    student = site.visitor("s001")
    notebook = student.get("/assignments/hw/files/hw.ipynb").data
    site.settings("dew = 3")
    assert student.upload(notebook).status_code == 201
    assert "dew" in site.visitor("instructor").get("/staff").text


def test_a_restore_brings_back_the_latest_receipt_but_keeps_a_time_set_by_hand(site):
    student = site.visitor("s001")
    timestamp = site.course.layout.folder("submitted", "hw", "s001") / "timestamp.txt"
    student.upload()
    older = timestamp.read_text()
    student.upload(), site.judge()
    latest = timestamp.read_text()
    for written, kept in ((older, latest), ("", latest), ("2020-01-01 10:00", "2020-01-01 10:00")):
        timestamp.write_text(written)
        site.desk.recover(), site.judge()
        assert timestamp.read_text() == kept


def test_a_hand_written_assignment_is_served_without_its_hidden_tests(site):
    root, student = site.course.root, site.visitor("s001")
    test = graded("test", "### BEGIN HIDDEN TESTS\nassert x == 40 + 2\n### END HIDDEN TESTS")
    write_notebook(root / "source/ps1/a.ipynb", [solution("x", "### BEGIN SOLUTION\nx = 42\n### END SOLUTION"), test])
    assert student.get("/assignments/ps1").status_code == 404
    assert "version is ready" in Instructor(site).send("/staff/assignments/ps1/hand-out").text
    assert student.get("/assignments/ps1").status_code == 404  # The instructor has yet to look at the release.
    assert Instructor(site).send("/staff/assignments/ps1/hand-out").status == "done"
    assert "Students see it" in Instructor(site).read("/staff/assignments/ps1")
    assert "42" not in str(json.loads(student.get("/assignments/ps1/files/a.ipynb").data)["cells"][0]["source"])
    write_notebook(root / "mine.ipynb", released_with(root / "release/ps1/a.ipynb", {"x": "x = 42"}))
    upload = {"file": (io.BytesIO((root / "mine.ipynb").read_bytes()), "a.ipynb")}
    reply = student.post("/api/assignments/ps1/submissions", upload)
    assert student.result(reply)["score"] == 1
    for path in ("/assignments/ps1", "/assignments/ps1/feedback", f"/receipts/{reply.json['id']}"):
        page = student.get(path)
        assert page.status_code == 200 and "40 + 2" not in page.text
