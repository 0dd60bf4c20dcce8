"""What a platform leaves in doubt is named, and holds the grade that it could change."""

import pytest

from gabarito.grader import export, grade_class, write_feedback, write_report
from gabarito.grader.cli.results import print_run
from gabarito.grader.keep.standings import standing
from gabarito.grader.publish.export.gradebooks import canvas_gradebook
from support.platforms import ANONYMOUS, CANVAS, LATE, ON_TIME, Classroom, column, moodle, said, unzipped

DEFAULT_GROUP = "Default group_assignsubmission_file/hw.ipynb"


@pytest.fixture
def room(tmp_path):
    return Classroom(tmp_path)


def total(room, student="001"):
    return standing(*room.opened, student).total


@pytest.mark.parametrize("name", ["conceicaosimulada_LATE_501_90001_hw.ipynb", "LATE_anon_aB3xZ_90001_hw.ipynb"])
def test_a_late_canvas_upload_waits_for_its_time(room, name):
    room.collect(room.zip({name: room.notebook("001")}), worksheet=room.write("c.csv", CANVAS))
    assert room.graded()["001"] is None
    exported = canvas_gradebook(*room.opened, missing_as_zero=True)
    assert column(exported, "Árvores (71)")[2] == "" and said(exported, "001: it is held until you write the time")
    room.configure('override = [{student = "001", score = 2, reason = "Atraso"}]')
    assert total(room) == 2
    room.configure("")
    settings = room.root / "assignments/hw.toml"
    settings.write_text(settings.read_text("utf-8").replace("percent = 25", "percent = 0"), "utf-8")
    assert total(room) == 4
    room.configure("")
    (room.root / "submitted/001/hw/timestamp.txt").write_text("2026-09-15 08:00")
    room.collect(None)
    assert room.graded()["001"] == 3


def test_a_held_grade_is_not_called_unmarked(room, capsys):
    upload = {"conceicaosimulada_LATE_501_90001_hw.ipynb": room.notebook("001")}
    room.collect(room.zip(upload), worksheet=room.write("c.csv", CANVAS))
    print_run(grade_class(*room.opened, jobs=1), room.opened[1], table=False)
    printed = capsys.readouterr().out
    assert "Held:\n  1 student (001): write the time" in printed and "1 held, 3 missing" in printed
    page, report = (path.read_text("utf-8") for path in (*write_feedback(*room.opened), write_report(*room.opened)))
    assert "Esta nota ainda não é definitiva: veja o aviso." in page and "será corrigida" not in page
    assert "Nota ainda não definitiva" in report and "Aguardando correção" not in report
    (room.root / "submitted/001/hw/timestamp.txt").write_text("2026-09-15 08:00")
    print_run(grade_class(*room.opened, jobs=1), room.opened[1], table=False)
    assert "001: withheld (4 so far) → 3: late penalty 0 → 1; no longer held" in capsys.readouterr().out


def test_an_extension_takes_the_keys_out_of_pages_that_were_written_before_it(room):
    room.configure("release_keys = true")
    room.collect(room.zip({moodle(id): room.notebook(id) for id in ("001", "002")}), worksheet=room.worksheet())
    room.graded()
    write_feedback(*room.opened)
    room.configure('release_keys = true\nextensions = {"002" = 2120-01-01}')
    pages = unzipped(export(*room.opened, "moodle-feedback"))
    assert [b'class="solution"' in page for _, page in sorted(pages.items())] == [True, False]


def test_the_latest_canvas_download_says_whether_an_upload_is_late(room):
    for day, mark in ((15, "_LATE"), (17, ""), (16, "_LATE")):
        report = room.collect(room.zip({f"conceicaosimulada{mark}_501_90001_hw.ipynb": ANONYMOUS}, day=day))
        assert said(report, "as late") == (day == 15)


def test_an_upload_without_a_time_does_not_wipe_out_a_late_penalty(room):
    room.collect(room.zip({moodle("001"): ANONYMOUS}, day=15), worksheet=room.worksheet({"001": LATE}))
    room.collect(room.zip({moodle("001"): room.notebook("001")}, day=17))
    assert room.graded()["001"] is None
    room.collect(None, worksheet=room.worksheet({"001": "16 set. 2026, 10:00"}))
    assert room.graded()["001"] == 3


def test_an_extension_in_moodle_holds_a_late_penalty_until_the_assignment_has_one(room):
    english = "Submitted for grading - Extension granted until: Friday, 18 September 2026, 11:59 PM - "
    portuguese = "Enviado para avaliação -  - Prorrogação concedida até: sexta, 18 set. 2026, 23:59"
    statuses = {"001": english, "002": portuguese, "004": portuguese}
    worksheet = room.worksheet({"001": LATE, "002": ON_TIME}, statuses=statuses)
    report = room.collect(room.zip({moodle(id): room.notebook(id) for id in ("001", "002")}), worksheet=worksheet)
    assert all(said(report, f"{id} has an extension in Moodle until 2026-09-18T23:59:00") for id in statuses)
    assert room.graded() == {"001": None, "002": 4, "003": None, "004": None}
    for deadline, expected in (("2026-09-18T23:59:00", 4), ("2026-09-14T23:59:00", 3)):
        room.configure(f'extensions = {{"001" = {deadline}}}')
        assert total(room) == expected
        assert said(room.collect(None), "001 has an extension") == (expected == 3)


@pytest.mark.parametrize("status", ["Draft (not submitted) - 31 mins late - ", "Rascunho (não enviado) -  - "])
def test_a_draft_is_named(room, status):
    worksheet = room.worksheet({"001": LATE}, statuses={"001": status})
    report = room.collect(room.zip({moodle("001"): ANONYMOUS}), worksheet=worksheet)
    assert said(report, "001: Moodle shows this work as a draft")


def test_the_default_groups_only_member_gets_its_upload_and_its_time(room):
    worksheet = room.worksheet({"002": LATE}, {"001": "Dupla", "002": "Default group"})
    report = room.collect(room.zip({DEFAULT_GROUP: ANONYMOUS}), worksheet=worksheet)
    assert (report.handed_in, report.warnings) == (["002"], [])
    assert room.submitted("002")["timestamp.txt"].startswith(b"2026-09-15 03:30")


def test_several_in_the_default_group_are_not_taken_for_a_team(room):
    worksheet = room.worksheet({"001": LATE, "002": LATE}, {"001": "Grupo padrão", "002": "Grupo padrão"})
    report = room.collect(room.zip({DEFAULT_GROUP: ANONYMOUS}), worksheet=worksheet)
    assert not report.handed_in and "shared by 001, 002" in report.unmatched["Default group"]
    report = room.collect(room.zip({DEFAULT_GROUP: room.notebook("002")}), worksheet=worksheet)
    assert report.handed_in == ["002"] and "timestamp.txt" in room.submitted("002")


def test_a_canvas_groups_upload_waits_for_its_members(room):
    source = room.zip({"dupla_a1_501_90001_hw.ipynb": room.notebook("003")})
    assert said(room.collect(source, worksheet=room.write("c.csv", CANVAS)), "is a group's upload")
    room.graded()
    assert column(canvas_gradebook(*room.opened, missing_as_zero=True), "Árvores (71)")[2:6] == ["", "EX", "", ""]
    room.configure('groups = [["001", "003"]]')
    assert not said(room.collect(None), "group")
    room.graded()
    assert column(canvas_gradebook(*room.opened, missing_as_zero=True), "Árvores (71)")[2:6] == ["20", "EX", "20", "0"]
