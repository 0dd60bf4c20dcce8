"""The marking page's dealing and saving, its rubrics, markers and appeals."""

import json
import re
import shutil
from datetime import timedelta

from gabarito.grader import Course, generate, grade_class, set_mark, standing, write_feedback
from gabarito.grader.desk.marking.order import by_likeness
from gabarito.grader.desk.marking.rubric import seeds
from gabarito.grader.keep.rubrics import score_of
from support.courses import answered, hand_in, questions_of
from support.essays import ESSAY, ESSAYS, rewrite, standing_of
from support.marking import Marker, line
from support.notebooks import markdown
from support.plain_course import essay, mark, query, released_with, write_notebook
from support.server import Site, moment


def score(site, student):
    return standing_of(site.course, student).score


def in_formgrader(site):
    return sorted(
        each for (each,) in query(site.course.root / "gradebook.db", "SELECT manual_score FROM grade") if each
    )


def files(site):
    return sorted((site.course.root / "marks").rglob("*.json"))


def test_markers_are_dealt_different_answers_until_none_is_left(essays):
    one, two = Marker(essays, "m1"), Marker(essays, "m2")
    dealt = []
    while any(units := [one.next(), two.next()]):
        for marker, unit in zip((one, two), units, strict=True):
            if unit:
                assert "s00" not in json.dumps(unit) and "<script>" not in unit["work"]
                assert "Model answer" in unit["beside"] and marker.save(unit, 2).status_code == 200
                dealt.append(unit["handles"])
    assert sorted(map(len, dealt)) == [1, 1, 1, 1, 2] and len({each for unit in dealt for each in unit}) == 6
    assert [score(essays, id) for id in essays.course.roster] == [1.2] * 6 + [0, 0]
    assert in_formgrader(essays) == [1.2] * 6
    assert len(one.open("s007")["handles"]) == 2
    reviewer, seen = Marker(essays, only="all"), []
    one.ask("hold")
    while unit := reviewer.next(after=seen[-1][0] if seen else ""):
        seen.append(unit["handles"])
    assert sorted(map(len, seen)) == [1, 1, 1, 1, 2, 2]
    page = essays.visitor("instructor").get("/marking/assignments/hw").text
    assert "m1" in page and "1.2 / 2" in page and "m2" not in one.visitor.get("/marking/assignments/hw").text
    assert "s00" not in one.visitor.get(f"/marking/assignments/hw/answers?question={ESSAY}&names=1").text
    listed = one.visitor.get(f"/marking/assignments/hw/answers?question={ESSAY}").text
    assert "By █████. &lt;script&gt;alert(1)&lt;/script&gt;" in listed


def test_an_answer_that_was_left_open_goes_to_somebody_else_in_time(essays):
    for student in ("s001", "s002", "s003", "s004", "s005"):
        set_mark(essays.course, essays.course.assignment("hw"), student, ESSAY, 1)
    one, two = Marker(essays, "m1"), Marker(essays, "m2")
    assert (unit := one.next()) and not two.next()
    assert "m1" in two.ask("next", at=unit["handles"][0]).json["warning"]
    essays.ahead = timedelta(minutes=11)
    assert two.next()["handles"] == unit["handles"]


def test_a_marker_can_take_back_what_their_other_page_has_open(essays):
    for student in ("s001", "s002", "s003", "s004", "s005"):
        set_mark(essays.course, essays.course.assignment("hw"), student, ESSAY, 1)
    marker, other = Marker(essays, "m1"), Marker(essays, "m2")
    (handle,) = marker.next(page="lost")["handles"]
    refused = other.ask("next", take_back=1).json
    assert not refused["unit"] and not refused["can_take_back"]
    offered = marker.ask("next").json
    assert not offered["unit"] and offered["can_take_back"]
    assert marker.next(take_back=1)["handles"] == [handle] and not other.next()
    assert not marker.ask("hold", keep=handle).json["warning"]
    assert "open in another page" in marker.ask("hold", keep=handle, page="lost").json["warning"]


def test_the_same_number_is_not_the_same_answer(essays):
    course = essays.course
    for student in ("s001", "s002"):
        typed = dict.fromkeys(questions_of(course, student)[0].key(), "12 years")
        hand_in(course, student, answered(course, student, {"split_diagnostic": typed}))
    grade_class(course, course.assignment("hw"), jobs=1)
    marker = Marker(essays, question="split_diagnostic")
    assert len((unit := marker.next())["handles"]) == 1 and "12 years" in unit["work"]
    marker.save(marker.open("s003"), score="0,5")
    replaced = standing_of(course, "s003", "split_diagnostic")
    assert (replaced.automatic_score, replaced.score) == (1, 0.5)


def test_one_of_several_identical_answers_can_be_marked_alone(essays):
    marker = Marker(essays)
    assert "alone=1" in marker.visitor.get(f"{marker.address}/students/s002").text
    marker.save(marker.open("s002"), 1, alone="on")
    assert (score(essays, "s001"), score(essays, "s002")) == (None, 2)


def test_similar_answers_come_together():
    texts = [
        "gini is concave here",
        "prune on held out data",
        "so gini is concave",
        "we prune on held out",
        "concave gini",
    ]
    assert set(by_likeness(texts)[:3]) == {0, 2, 4}


def test_criteria_share_the_points():
    lines = seeds("q", ["One (40%)", "Two", "Three"], 2, "en")
    assert [(each.text, each.points) for each in lines[2:5]] == [
        ("Not met: One", -0.8),
        ("Not met: Two", -0.6),
        ("Not met: Three", -0.6),
    ]
    assert score_of([each.points for each in seeds("q", ["a", "b", "c"], 1, "en")[:5]], 0, 1) == 0


def test_bad_marks_are_refused(essays):
    marker = Marker(essays)
    unit = marker.open("s004")
    for text in ("", "2.5", "-1", "1/2", "nan", "1e0", "1,0,0", "٣"):
        assert marker.save(unit, score=text).status_code == 422, text
    assert marker.save(unit, 2, adjustment="0.81").json["error"] == "bad_adjustment"
    assert not files(essays)
    marker.save(unit, 2, 3, adjustment="−0,15")
    assert score(essays, "s004") == 0.25


def test_a_stale_save_is_never_applied_and_a_repeated_one_does_no_harm(essays):
    one, two = Marker(essays, "m1"), Marker(essays, "m2")
    mine, theirs, rewritten, typed_over = one.open("s004"), two.open("s004"), one.open("s005"), one.open("s006")
    first, written = one.save(mine, 2, comment="Why?").json, files(essays)
    assert one.save(mine, 2, comment="Why?").json == first and files(essays) == written
    refused = two.save(theirs, 1)
    assert refused.status_code == 409 and "m1" in refused.json["message"] and score(essays, "s004") == 1.2
    assert two.save(two.open("s004"), 1).status_code == 200 and score(essays, "s004") == 2
    assert one.ask("undo", token=first["undo"]).json["error"] == "stale_undo"
    rewrite(essays.course, "s005", "Something else.")
    assert one.save(rewritten, 1).json["error"] == "stale_answer" and score(essays, "s005") is None
    mark(essays.course.root / "gradebook.db", "s006", ESSAY, 0.5)
    assert "formgrader" in one.save(typed_over, 1).json["message"] and score(essays, "s006") == 0.5


def test_undo_brings_back_what_was_there(essays):
    marker = Marker(essays, "m1")
    first = marker.save(marker.open("s001"), 2, comment="Why?", flag="on").json["undo"]
    second = marker.save(marker.open("s001"), score="2").json["undo"]
    assert Marker(essays, "m2").ask("undo", token=second).status_code == 409
    marker.ask("undo", token=second)
    assert (score(essays, "s002"), standing_of(essays.course, "s002").comment) == (1.2, "Why?")
    marker.ask("undo", token=first)
    assert score(essays, "s002") is None and not in_formgrader(essays)
    assert essays.desk.marking.waiting(essays.desk.live.view().offered["hw"]) == (6, 0, 0)
    assert marker.open("s001")["controls"].count("undone") == 4


def test_editing_a_line_rescores_everybody_who_has_it(essays):
    marker, course = Marker(essays, "m1"), essays.course
    for student, keys in {"s001": [2], "s003": [2, 4], "s004": [3], "s005": [2]}.items():
        marker.save(marker.open(student), *keys)
    mark(course.root / "gradebook.db", "s005", ESSAY, 0.3)
    unit = marker.open("s006")
    edit = {"version": line(unit, 2), "text": "No comparison", "points": "-0,5"}
    assert marker.ask("line", **edit, agreed=2).json["rescored"] == 3 and score(essays, "s001") == 1.2
    assert "line" in marker.ask("line", **edit, agreed=3).json
    assert in_formgrader(essays) == [0.3, 1.1, 1.2, 1.5, 1.5]
    assert marker.save(unit, 2).json["error"] == marker.ask("line", **edit).json["error"] == "stale_rubric"
    assert not standing_of(course, "s005").applied and "formgrader" in marker.open("s005")["controls"]
    shutil.rmtree(course.root / "marks")
    assert standing(course, course.assignment("hw"), "s003").total == 2.1
    essays.settings("", ESSAYS.replace("points = 2", "points = 4"))
    grade_class(Course(course.root), course.assignment("hw"), jobs=1)
    assert in_formgrader(essays) == [0.6, 2.2, 2.4, 3, 3]
    assert "line" in marker.ask("line", version=line(marker.open("s006"), 4), remove=1, agreed=1).json
    assert score(essays, "s003") == 3
    rewrite(course, "s003", "Something else.")
    assert score(essays, "s003") is None and "answer changed" in marker.open("s003")["controls"]


def test_two_laptops_that_edit_one_line_disagree(essays, tmp_path):
    other = Site(Course(shutil.copytree(essays.course.root, tmp_path / "other")))
    for site, student, points in ((essays, "s004", "-1"), (other, "s005", "-0.5")):
        marker = Marker(site)
        marker.save(unit := marker.open(student), 2)
        marker.save(marker.open("s006"), 3)
        marker.ask("line", version=line(unit, 2), text="No comparison", points=points, agreed=1)
    ours = {path.name: path.read_bytes() for path in files(essays)}
    assert all(ours.get(path.name, path.read_bytes()) == path.read_bytes() for path in files(other))
    shutil.copytree(other.course.root / "marks", essays.course.root / "marks", dirs_exist_ok=True)
    assert [score(essays, id) for id in ("s004", "s005", "s006")] == [None, None, 1.2]
    assert in_formgrader(essays) == [1.2]
    unit = (marker := Marker(essays)).open("s004")
    assert marker.save(unit, 2).json["error"] == "disputed_line"
    edit = {"version": line(unit, 2), "text": "No comparison", "points": "-0.25"}
    assert marker.ask("line", **edit).json["rescored"] == 2 and marker.ask("line", **edit, agreed=2)
    assert in_formgrader(essays) == [1.2, 1.75, 1.75]


def test_a_group_is_marked_once(essays):
    essays.settings('groups = [["s004", "s005"]]', ESSAYS)
    grade_class(essays.course, essays.course.assignment("hw"), jobs=1)
    set_mark(essays.course, essays.course.assignment("hw"), "s005", ESSAY, 0.5)
    marker = Marker(essays)
    assert marker.save(marker.open("s005"), 4).json["progress"]["total"] == 7
    assert score(essays, "s004") == score(essays, "s005") == 1.6


def test_a_marker_has_their_own_link_and_questions(essays):
    marker, instructor = Marker(essays, "m1"), essays.visitor("instructor")
    assert (
        essays.token("m1") in instructor.get("/marking/markers").text and marker.visitor.get("/").location == "/marking"
    )
    for name in ("M1", "Instructor", " ", "x" * 41):
        assert instructor.post("/marking/markers", {"marker": name}).status_code == 422
    unit = marker.next()
    assert marker.ask("next", only="appealed").status_code == 403
    instructor.post("/marking/markers", {"marker": "m1", "action": "limit", "question": "hw/split_diagnostic"})
    assert marker.save(unit, 1).status_code == 403 and ESSAY not in marker.visitor.get("/marking/assignments/hw").text
    assert marker.save(unit, score="1", question="split_diagnostic").status_code == 409 and not files(essays)
    instructor.post("/marking/markers", {"marker": "m1", "action": "remove"})
    assert marker.visitor.get("/marking").location == "/signin"


def test_a_flag_waits_for_the_instructor(essays):
    marker, instructor = Marker(essays, "m1"), Marker(essays, only="flagged")
    marker.save(marker.open("s001"), flag="on", flag_note="Copied?")
    assert essays.desk.marking.waiting(essays.desk.live.view().offered["hw"]) == (4, 2, 0)
    assert instructor.visitor.get("/marking/appeals").text.count("Copied?") == 1
    assert "Copied?" in (unit := instructor.next())["controls"] and instructor.save(unit, 5).status_code == 200
    assert not instructor.next() and score(essays, "s002") == 0


def test_students_read_the_lines_with_the_keys_and_can_appeal(essays):
    marker, student, course = Marker(essays, "m1"), essays.visitor("s001"), essays.course

    def pages():
        (written,) = write_feedback(course, course.assignment("hw"), students=["s001"])
        return [written.read_text(), student.get("/assignments/hw/feedback").text]

    def appeal(item=ESSAY, text="My <b>example</b> is right."):
        return student.post("/assignments/hw/appeal", {"item": item, "text": text}).status_code

    assert appeal() == 403
    marker.save(marker.open("s001"), 3, adjustment="0.1")
    assert not any("numerical example" in each for each in pages()) and appeal("split_diagnostic") == 403
    essays.settings(f"due = {moment(hours=-1)}\nrelease_keys = true", ESSAYS)
    assert all(re.search(r"Not met: Gives a numerical.*−0.8.*Adjustment.*\+0.1", each, re.DOTALL) for each in pages())
    assert [appeal(text=" "), appeal(), appeal(), appeal(text="And again.")] == [422, 303, 303, 403]
    assert "My &lt;b" not in marker.open("s001")["controls"]
    instructor = Marker(essays, only="appealed")
    assert "My &lt;b" in instructor.visitor.get("/marking/appeals").text
    unit = instructor.next()
    assert len(unit["handles"]) == 1 and instructor.save(unit, 1).json["error"] == "no_reply"
    instructor.save(unit, 1, reply="So it is.")
    assert "So it is." in pages()[1] and (score(essays, "s001"), score(essays, "s002")) == (2, 1.3)
    assert not instructor.next() and "So it is." not in essays.visitor("s002").get("/assignments/hw/feedback").text


def test_work_that_cannot_be_read_is_marked_from_its_files(essays):
    course = essays.course
    shutil.rmtree(course.layout.folder("submitted", "hw", "s004"))
    hand_in(course, "s004", b"%PDF-1.4 my essay", name="Simulated s004.pdf")
    grade_class(course, course.assignment("hw"), jobs=1)
    marker = Marker(essays, "m1")
    link = re.search(r'href="(file.*?)"', (unit := marker.open("s004"))["work"])[1].replace("&amp;", "&")
    reply = marker.visitor.get(f"{marker.address}/{link}")
    assert reply.data == b"%PDF-1.4 my essay" and "s004" not in str(reply.headers) + json.dumps(unit)
    assert marker.save(unit, 1).status_code == 200 and score(essays, "s004") == 2


def test_a_hand_written_notebook_s_manual_cell(essays):
    course = essays.course
    write_notebook(course.root / "source/ps1/a.ipynb", [markdown("Why is $H$ concave?"), essay("why")])
    (course.root / "assignments/ps1.toml").write_text(ESSAYS)
    generate(course := Course(course.root), course.assignment("ps1"))
    for student, text in {"s001": "Because of $-p \\log p$.", "s002": "No idea."}.items():
        cells = released_with(course.root / "release/ps1/a.ipynb", {"why": text})
        shutil.copytree(course.handout_folder("ps1", student), course.root / f"submitted/{student}/ps1")
        write_notebook(course.root / f"submitted/{student}/ps1/a.ipynb", cells)
    grade_class(course, course.assignment("ps1"), jobs=1)
    marker = Marker(essays, question="a/why", assignment="ps1")
    unit = marker.open("s001")
    assert re.search("Because of.*<math", unit["work"]) and re.search("Why is.*model", unit["beside"], re.DOTALL)
    marker.save(unit, 1, adjustment="-0,5")
    assert standing_of(course, "s001", "a/why", "ps1").score == 1.5
    student = essays.visitor("s001")
    assert student.post("/assignments/ps1/appeal", {"item": "a/why", "text": "Look again."}).status_code == 303
    assert "Look again." in student.get("/assignments/ps1/feedback?notebook=a").text


def test_a_marker_is_not_told_what_a_file_was_called(essays):
    course, marker = essays.course, Marker(essays, "m1")
    hand_in(course, "s001", "{}").unlink()
    hand_in(course, "s001", answered(course, "s001", {ESSAY: "Mine."}), "my nickname (1).ipynb")
    hand_in(course, "s002", "{}").unlink()
    hand_in(course, "s002", answered(course, "s002", {ESSAY: "Mine too."}), "nickname_a.ipynb")
    hand_in(course, "s002", answered(course, "s002", {ESSAY: ""}), "nickname_b.ipynb")
    grade_class(course, course.assignment("hw"), jobs=1)
    one, two = (marker.open(id)["work"] for id in ("s001", "s002"))
    assert "Mine." in one and "█████ was graded, as the one with" in two and "nickname" not in one + two


def test_keeping_a_flag_keeps_the_markers_words(essays):
    marker, instructor = Marker(essays, "m1"), Marker(essays, only="flagged")
    marker.save(marker.open("s001"), flag="on", flag_note="Copied?")
    assert "saving settles the flag" in (unit := instructor.next())["controls"]
    assert instructor.save(unit, 2, flag="on").status_code == 200
    assert (controls := instructor.next()["controls"]).count("Flagged by") == 1 and "Copied?" in controls


def test_a_criterions_own_points_are_what_its_line_takes_off():
    def taken(out_of, *criteria):
        return [-each.points for each in seeds("q", [*criteria], out_of, "en")[2:-1]]

    assert taken(3, "A (2 pontos)", "B (1 ponto)") == [2, 1] and taken(6, "A (2 points)", "B (1 point)") == [4, 2]
    assert taken(4, "A (0,5 pt)", "B (50%)", "C") == [0.5, 2, 1.5]
