"""Running a course from the instructor's pages."""

import json
import re
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from gabarito.grader import EXPORT_FORMATS, Course, InputError, generate, grade_class, hand_out, set_mark, standings
from gabarito.grader.course.editing import version_of
from gabarito.grader.desk import incoming
from gabarito.grader.publish.export.term import read_term
from gabarito.grader.web.work import surveys
from gabarito.templates.phrases import phrases_of
from support.courses import answered, hand_in, questions_of
from support.instructor import Instructor, text_of
from support.platforms import records, zipped
from support.server import ITEMS, JSON, Site, moment

HW = "/staff/assignments/hw"
LATE = "[late]\nsteps = [{ after_hours = 0, percent = 25 }]"


@pytest.fixture
def boss(site):
    return Instructor(site)


def in_box(**from_now):
    return f"{datetime.now(UTC) + timedelta(**from_now):%Y-%m-%dT%H:%M}"


def opened(site):
    return (course := Course(site.course.root)), course.assignment("hw")


def totals(site):
    return [each.total for each in standings(*opened(site))]


def graded(site, *students):
    """They hand in right answers now, and get full marks for the essay."""
    for id in students:
        hand_in(site.course, id, answered(site.course, id))
        hand_in(site.course, id, moment(), "timestamp.txt")
    grade_class(*opened(site), jobs=1)
    for id in students:
        set_mark(*opened(site), id, "essay_error_rate", 1)


@pytest.fixture(autouse=True)
def in_utc(site):
    path = site.course.root / "course.toml"
    path.write_text(re.sub(r'timezone = ".*"', 'timezone = "UTC"', path.read_text()))


def test_a_week_from_a_platforms_zip_to_its_worksheet(site, boss):
    assert boss.send(f"{HW}/hand-out", due=in_box(hours=-1), one_link="on").status == "done"
    assert "Nobody has handed in" in boss.next_step()
    with boss.get(f"{HW}/handouts/to_post/hw.ipynb") as reply:
        assert "cells" in json.loads(reply.data)
    assert b"s002/hw.ipynb" in boss.file_of(boss.send(f"{HW}/handouts", HW))
    own, nameless = (json.dumps(answered(site.course, id)) for id in ("s001", "s002"))
    download = {"Simulated s001_11_assignsubmission_file/hw.ipynb": own, "<b>.ipynb": nameless.replace("s002", "")}
    rows = "".join(f"Participant 1{n},Simulated s00{n},s00{n}@example.org,,10\n" for n in (1, 2, 3))
    worksheet = ("grades.csv", f"Identifier,Full name,Email address,Grade,Maximum Grade\n{rows}".encode())
    collected = boss.send(f"{HW}/collect", source=("all.zip", zipped(download)), worksheet=worksheet)
    assert "1 student handed in" in collected.text and "Not matched (1) <b>.ipynb" in collected.text
    assert "matched nobody" in boss.next_step()
    link = re.search(r'href="([^"]*/collected/\w+)"', boss.get(f"{HW}/collect").text)[1]
    assert boss.get(link).text == download["<b>.ipynb"]
    assert "no student 's02'" in boss.send(f"{HW}/assign", HW, label="<b>.ipynb", **{"student-0": "s02"}).text
    assert "2 students handed in" in boss.send(f"{HW}/assign", HW, label="<b>.ipynb", **{"student-0": "s002"}).text
    assert "a person must mark" in boss.next_step()
    for id in ("s001", "s002"):
        set_mark(*opened(site), id, "essay_error_rate", 1)
    assert "release the keys" in boss.next_step()
    assert "They hold the keys" in boss.send(f"{HW}/release", action="now").text
    assert site.visitor("s003").upload().json["error"] == "released"
    exported = boss.send(f"{HW}/export", to="moodle")
    assert "no grade for s003: nothing was handed in" in exported.text and "ready to download" in boss.next_step()
    assert [row["Grade"] for row in records(boss.file_of(exported))] == ["10", "10", ""]
    assert "you have downloaded" in boss.next_step()
    set_mark(*opened(site), "s001", "essay_error_rate", 0)
    assert "ready to download" in boss.next_step()
    term = boss.send("/staff/export", to="csv", scale="10", missing_as_zero="on")
    assert [row["grade"] for row in records(boss.file_of(term))] == ["7.5", "10", "0"]
    failed = boss.send(f"{HW}/export", to="canvas", worksheet=worksheet)
    assert failed.status == "failed" and " grades.csv: a Moodle grading worksheet, not a Canvas" in failed.text
    missing = boss.read(f"{HW}?state=missing")
    assert "Simulated s003" in missing and "Simulated s001" not in missing


def test_a_key_changes_only_after_its_forecast_is_confirmed(site, boss):
    site.settings("# The first list.")
    graded(site, "s001", "s002")
    path, statement = site.course.assignment("hw").path, questions_of(site.course, "s001")[1].statements[0]
    before, keys = path.read_text(), f"{HW}/keys/true_false"
    asked = boss.send(keys, statement=statement.id, action=str(not statement.truth).lower())
    assert "Simulated s001 · s001: 4 → 3: true_false 1 → 0" in asked.text
    assert path.read_text() == before and totals(site) == [4, 4, None]
    done = boss.confirm(asked)
    assert re.findall(r"s00\d: \d → \d", done.text) == re.findall(r"s00\d: \d → \d", asked.text)
    assert totals(site)[0] == 3 and "# The first list." in path.read_text()
    assert "already confirmed" in boss.send(asked.path, confirm="").text
    assert "s001: 3 → 4" in boss.confirm(boss.send(keys, statement=statement.id, action="annul")).text
    assert "s001: 4 → 3" in boss.confirm(boss.send(keys, statement=statement.id, action="restore")).text
    asked = boss.send(keys, action="annul")
    path.write_text(edited := f"# From an editor.\n{path.read_text()}")
    assert "changed meanwhile" in boss.confirm(asked).text and path.read_text() == edited


def test_an_annulled_item_has_full_points_in_an_upload_that_cannot_be_read(site):
    hand_in(site.course, "s001", "%PDF-1.4", "hw.pdf")
    grade_class(*opened(site), jobs=1)
    marked, unmarked, *others = opened(site)[1].slots
    for slot in (marked, *others):
        set_mark(*opened(site), "s001", slot.id, 0)
    path = opened(site)[1].path
    path.write_text(re.sub(f'(use = "({marked.uses[0]}|{unmarked.uses[0]})")', r"\1\nannul = true", path.read_text()))
    grade_class(*opened(site), jobs=1)
    assert totals(site)[0] == marked.points + unmarked.points


def test_a_fixed_questions_answer_is_corrected_in_every_language_and_assignment(site, boss):
    root = site.course.root
    (root / "items").mkdir(exist_ok=True)
    table = "[leaf.{}]\ntitle = 'Leaf'\nstatement = 'Which?'\noptions = {}\nanswer = '{}'  # Check.\n"
    item = root / "items/leaf.toml"
    item.write_text(
        table.format("en", ["mean", "median"], "mean") + table.format("pt-BR", ["média", "mediana"], "média")
    )
    for name in ("hw", "again"):
        (root / f"assignments/{name}.toml").write_text('[[item]]\nuse = "leaf"')
        generate(site.course, site.course.assignment(name), solutions=True)
        notebook = (site.course.solution_folder(name, "s001") / f"{name}.ipynb").read_bytes()
        hand_in(site.course, "s001", notebook, f"{name}.ipynb", name)
        grade_class(site.course, site.course.assignment(name), jobs=1)
    asked = boss.send(f"{HW}/keys/leaf", action="answer", use="leaf", answer="1")
    assert all(f"in {name} Simulated s001 · s001: 1 → 0" in asked.text for name in ("hw", "again"))
    boss.confirm(asked)
    assert re.findall(r"answer = .(.*).  # Check", item.read_text()) == ["median", "mediana"] and totals(site)[0] == 0


def test_deadlines_and_overrides_ask_before_they_change_a_grade(site, boss):
    site.settings(f"due = {moment(hours=1)}\n{LATE}")
    graded(site, "s001", "s002")
    asked = boss.send(f"{HW}/hand-out", due=in_box(hours=-2))
    assert "2 would go down" in asked.text
    boss.confirm(asked)
    one, other = f"{HW}/students/s001", f"{HW}/students/s003"
    assert (
        "s001: 3 → 4: late penalty 1 → 0" in boss.confirm(boss.send(f"{one}/extend", one, until=in_box(hours=2))).text
    )
    assert boss.send(f"{other}/extend", other, until=in_box(hours=2), excused="on").status == "done"
    assert "cannot end before" in boss.send(f"{other}/extend", other, until=in_box(days=-1)).text
    asked = boss.send(f"{other}/override", other, score="2,5", reason='Oral "exam"')
    assert "→ 2.5" in asked.text and boss.confirm(asked).status == "done" and totals(site) == [4, 3, 2.5]
    boss.confirm(boss.send(f"{other}/override", other, remove="0"))
    boss.send(f"{other}/extend", other, until="")
    assignment = opened(site)[1]
    assert (list(assignment.extensions), assignment.excused, assignment.overrides) == (["s001"], [], [])
    assert "Late penalty -1" in boss.read(f"{HW}/students/s002")
    assert 'class="solution"' in boss.get(f"{one}/feedback").text and not site.desk.store.rows("SELECT * FROM shown")


def test_a_bad_or_outdated_edit_changes_nothing(site, boss):
    site.settings("due = 2030-03-15")
    path = site.course.assignment("hw").path
    before, version = path.read_bytes(), version_of(path)
    for fields, words in (
        ({"opens": "2031-01-01T08:00"}, "`opens` must come before `due`"),
        ({"attempts": "0"}, "hw.toml, line 2"),
        ({"attempts": "many"}, "not a number"),
        ({"due": "15/03"}, "not a date"),
        ({"attempts": "2", "version": "old"}, "changed meanwhile"),
    ):
        refused = boss.send(f"{HW}/hand-out", **fields)
        assert refused.status == 422 and words in refused.text
    for text in ("excused = ['s0001']\n" + ITEMS, ITEMS.replace("impurity", "impurty"), "due = ["):
        refused = boss.send(f"{HW}/settings", text=text, version=version)
        assert refused.status == 422 and " ".join(text.split()) in refused.text
    assert path.read_bytes() == before
    boss.send(f"{HW}/hand-out", attempts="2")
    assert opened(site)[1].due.second == 59 and opened(site)[1].attempts == 2


def test_the_first_choice_keeps_the_keys_from_everybody_until_the_last_extension_ends(site, boss):
    graded(site, "s001")
    hand_in(site.course, "s003", "%PDF-1.4", "hw.pdf")
    site.settings(f"due = {moment(hours=1)}\nextensions.s002 = {moment(days=1)}")
    grade_class(*opened(site), jobs=1)
    assert re.search(r"extensions end: s002\..*not final yet: 1\.", boss.read(f"{HW}/release"))
    first = re.search(r'class="primary" name="action" value="(\w+)"', boss.get(f"{HW}/release").text)[1]
    assert boss.send(f"{HW}/release", action=first).status == "done"
    assert opened(site)[1].release_keys == opened(site)[1].extensions["s002"]


def test_extra_time_is_for_one_student(site, boss):
    site.settings("time_limit_minutes = 10")
    boss.send(f"{HW}/students/s001/extend", f"{HW}/students/s001", minutes="5")
    slow, other = site.visitor("s001"), site.visitor("s002")
    assert "Timed: 15 min" in slow.get("/assignments/hw").text
    slow.post("/assignments/hw/start"), other.post("/assignments/hw/start")
    site.ahead = timedelta(minutes=12)
    assert slow.upload().status_code == 201 and other.upload().json["error"] == "time_up"
    boss.send("/staff/students/s001/rename", "/staff/students/s001", id="2027001")
    assert opened(site)[1].extra_minutes == {"2027001": 5}


def test_an_exam_is_never_shown_while_it_is_printed_or_while_anybody_has_yet_to_sit_it(site, boss, monkeypatch):
    def fail(*_, **__):
        assert site.visitor("s001").get("/assignments/hw").status_code == 404
        raise InputError("no paper")

    monkeypatch.setattr("gabarito.grader.assign.paper.write_exams", fail)
    with pytest.raises(InputError, match="no paper"):
        hand_out(*opened(site), pdf=True)
    assert "Hidden from students" in boss.read(HW)
    site.settings(f"due = {moment(hours=-1)}\nrelease_keys = true\nextensions.s002 = {moment(days=1)}")
    assert boss.send(f"{HW}/release", action="show").status == 400
    site.settings("release_keys = true")
    boss.send(f"{HW}/release", action="show")
    site.ahead = timedelta(seconds=5)
    assert site.visitor("s001").upload().json["error"] == "released"


def test_a_course_without_a_roster_asks_for_one_and_shows_who_joins_and_leaves(site):
    whole = (path := site.course.roster_path).read_bytes()
    path.unlink()
    boss = Instructor(Site(site.course))
    assert "Upload your class list" in boss.read("/staff")
    assert "no column with ids" in boss.send("/staff/roster", roster=("list.csv", b"a,b\n1,2")).text
    boss.confirm(boss.send("/staff/roster", roster=("list.csv", whole)))
    assert (
        "gabarito rename s001 x1"
        in boss.send("/staff/roster", roster=("a.csv", whole.replace(b"\ns001", b"\nx1"))).text
    )
    asked = boss.send("/staff/roster", roster=("new.csv", whole.replace(b"s003", b"s004")))
    assert "Leaving s003" in asked.text and "Joining s004" in asked.text and path.read_bytes() == whole
    assert boss.file_of(boss.confirm(asked)) == whole
    assert "1 student has no handout" in boss.next_step()


def test_a_students_own_term_holds_no_hidden_score(site, boss):
    site.settings(f"due = {moment(hours=1)}")
    graded(site, "s001")
    assert "Total 4 / 4" in boss.read("/staff/students/s001") and "s001 4 / 4" in boss.read("/staff/term")
    student, absent = site.visitor("s001"), site.visitor("s002")
    for each in (student, absent):
        assert "not counted yet" in text_of(each.get("/term")) and "/ 4" not in text_of(each.get("/term"))
    site.ahead = timedelta(hours=2)
    assert "So far 4 / 4" in text_of(student.get("/term")) and "So far 0 / 4" in text_of(absent.get("/term"))
    course = Course(site.course.root)
    assert read_term(course, True, ["s002"]).totals == read_term(course, True).totals[1:2]


def test_large_files_come_in_pieces_within_a_limit(site, boss, monkeypatch):
    content, batch = json.dumps(answered(site.course, "s001")).encode(), "ab" * 16

    def piece(offset, data, name="../s001.ipynb"):
        query, headers = {"field": "source", "name": name, "offset": offset}, JSON | {"X-CSRFToken": boss.csrf}
        return boss.open("POST", f"/staff/uploads/{batch}", query_string=query, data=data, headers=headers)

    assert [piece(at, content[at:end]).status_code for at, end in ((0, 99), (200, 300), (0, 99), (99, None))] == [
        200,
        422,
        200,
        200,
    ]
    assert piece(0, b"x", "..").status_code == 422
    assert "1 student handed in" in boss.send(f"{HW}/collect", batch=batch).text
    assert not list(site.desk.store.folder.rglob("*.ipynb"))
    monkeypatch.setattr(incoming, "MOST_GIGABYTES", 1e-6)
    assert "an upload may have" in piece(0, content).json["message"]


def test_a_chore_outlasts_the_server_and_one_that_died_says_so(site, boss, monkeypatch):
    monkeypatch.setattr("gabarito.grader.web.staff.common.start_process", lambda *_: SimpleNamespace(poll=lambda: None))
    address = boss.post(f"{HW}/grade").location
    assert boss.post(f"{HW}/grade").location == address
    restarted = Instructor(Site(site.course))
    with site.desk.chores.lock(1):
        assert "Running" in restarted.read(address)
    assert "Grading: Interrupted" in restarted.read(HW)
    assert "start it again" in restarted.read(address) and "Grading: Interrupted" not in restarted.read(HW)


def test_a_large_class_is_counted_outside_the_request(site, boss, monkeypatch):
    started, process = [], SimpleNamespace(poll=lambda: None)
    monkeypatch.setattr(surveys, "LARGEST_SMALL_CLASS", 0)
    monkeypatch.setattr(surveys, "start_process", lambda _, *arguments: started.append(arguments) or process)
    graded(site, "s001")
    assert "Counting" in boss.next_step() and "4 / 4" in boss.read(HW) and len(started) == 1
    surveys.main(site.course.root, "hw")
    process.poll = lambda: 0
    assert "release the keys" in boss.next_step() and len(started) == 1
    assert "1 of 3 handed in" in boss.read("/staff") and len(started) == 1
    set_mark(*opened(site), "s001", "essay_error_rate", 0)
    boss.get(HW, headers={"Gabarito-Polling": "1"})
    assert len(started) == 1 and "Counting" in boss.next_step() and len(started) == 2


def test_every_export_has_its_words():
    formats = {to: each for to, each in EXPORT_FORMATS.items() if to != "links"}
    options = {f"option_{option}" for each in formats.values() for option in each.options if option != "worksheet"}
    assert {f"format_{to}{end}" for to in formats for end in ("", "_help")} | options <= phrases_of("staff").keys()


def test_causes_are_in_the_courses_language(site, boss):
    path = site.course.root / "course.toml"
    path.write_text(path.read_text().replace('language = "en"', 'language = "pt-BR"'))
    refused = boss.send("/staff/roster", roster=("turma.csv", b"id,name\ns001,A\ns001,B"))
    assert "turma.csv: linha 3: a matrícula 's001' também está na linha 2." in refused.text
    nameless = json.dumps(answered(site.course, "s002")).replace("s002", "")
    collected = boss.send(f"{HW}/collect", source=("all.zip", zipped({"X_9_assignsubmission_file/a.ipynb": nameless})))
    reason = "quem enviou não está na turma, e nenhum notebook traz uma matrícula"
    assert reason in collected.text and reason in (form := boss.read(f"{HW}/collect"))
    exported = boss.send(f"{HW}/export", to="csv")
    assert "sem nota para s001, s002, s003: não houve entrega" in exported.text
    assert "--" not in form + exported.text + boss.read(f"{HW}/export")
    open_document = zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": ""})
    for file, fault in {
        ("a.csv", b"id,essay_error_rate\ns001,9\ns02,1"): "linha 2, essay_error_rate: '9' não é uma nota de 0 a",
        ("a.zip", b"PK"): "a.zip: não é um zip",
        ("a.docx", zipped({"[Content_Types].xml": ""})): "a.docx: é um documento de escritório",
        ("a.ods", open_document): "a.ods: é um arquivo OpenDocument. Salve-o como .xlsx ou CSV.",
    }.items():
        assert fault in boss.send(f"{HW}/collect", source=file).text
    for text, fault in {
        "attempts = 2,5": "assignments/hw.toml: o TOML é inválido na linha 1, coluna 13. Decimais levam ponto",
        'attempts = "2"': "linha 1: `attempts` deve ser um número inteiro, e não um texto entre aspas.",
        '[[item]]\nuse = "essay_eror_rate"': "linha 1: não há questão 'essay_eror_rate'. Você quis dizer",
    }.items():
        refused = boss.send(f"{HW}/settings", text=text).text
        assert fault in refused and str(site.course.root) not in refused
