"""The roster follows the platform's list."""

import openpyxl
import pytest

from gabarito.grader import create_course, rename_student, standing
from gabarito.grader.course.roster import Student
from gabarito.grader.lti.roster_file import RosterFile
from support.courses import questions_of
from support.lti import Campus, refusal
from support.lti_platform import member
from support.server import Site

ROSTER = "Turma de 2027\nmatrícula;nome;email;obs\n" + "".join(
    f's00{n};Simulated s00{n};s00{n}@example.org;"+55 {n};\nsala {n}"\n' for n in (1, 2, 3)
)


def newcomer(id, **fields):
    return member(id, **{"name": f"Newcomer {id}", **fields})


def test_people_come_and_go_and_keep_their_work(campus, platform):
    path, people = campus.course.roster_path, platform.members["ml"]
    path.write_text(ROSTER, "utf-8")
    campus.site.visitor("s002").upload()
    campus.site.judge()
    people += [newcomer("x4"), newcomer("x5", lis_person_sourcedid="../x"), newcomer("x6", status="Inactive")]
    campus.link()
    added = "x4;Newcomer x4;x4@example.org;\nx5;Newcomer x5;x5@example.org;\n"
    assert path.read_text("utf-8-sig") == ROSTER + added
    assert not any(each.fault for each in questions_of(campus.course, "x5"))
    left = people.pop(2)
    campus.read_again()
    assert list(campus.course.roster) == ["s001", "s003", "x4", "x5"] and "sala 3" in path.read_text()
    assert standing(campus.course, campus.course.assignment("hw"), "s002").so_far == 3
    people.append(left | {"name": "Changed", "email": "changed@example.org", "lis_person_sourcedid": "9"})
    assert campus.holder(campus.launch("s002")[0]) == ("student", "s002")
    assert path.read_text().endswith('s002;Simulated s002;s002@example.org;"+55 2;\nsala 2"\n')
    rename_student(campus.course, "s002", "2027002")
    campus.read_again()
    assert "2027002" in campus.course.roster and len(campus.course.roster) == 5
    assert campus.holder(campus.launch("s002")[0]) == ("student", "s002")


def test_a_doubtful_match_waits_for_the_instructor(campus, platform):
    platform.members["ml"][1:] = [
        member("name", name="SIMULATED de S001"),
        member("s002"),
        newcomer("twice", lis_person_sourcedid="s002"),
        newcomer("number", lis_person_sourcedid="s003", name="Another"),
    ]
    campus.link()
    assert list(campus.course.roster) == ["s001", "s002", "s003"] and campus.page.count("A new student") == 4
    assert "needs you" in campus.instructor.get("/staff").text
    assert refusal(campus.launch("twice")[1]) == "unmatched"
    assert campus.decide("name", student="s01").status_code == 422
    campus.decide("name", student="s001")
    campus.decide("twice", decision="ignore")
    campus.decide("number", decision="new")
    for user, id in [("name", "s001"), ("s002", "s002"), ("number", "number")]:
        assert campus.holder(campus.launch(user)[0]) == ("student", id)
    assert refusal(campus.launch("twice")[1]) == "not_a_student"
    assert list(campus.course.roster) == ["s001", "s002", "s003", "number"]
    assert "needs you" not in campus.instructor.get("/staff").text


@pytest.mark.parametrize("has_samples", [True, False])
def test_a_new_course_takes_its_roster_from_the_platform(tmp_path, platform, has_samples):
    course = create_course(tmp_path)
    if not has_samples:
        course.roster_path.unlink()
    campus = Campus(Site(course), platform)
    campus.register(campus.invite())
    platform.members["ml"][1:] = [newcomer("x4"), newcomer("x5")]
    campus.link()
    assert list(campus.course.roster) == ["x4", "x5"] and "not open here yet" in campus.launch("x5", "trees")[1].text
    assert "Left the roster" not in campus.page


def test_nobody_is_taken_for_a_newcomer_while_the_roster_has_a_bare_id(campus, platform):
    campus.course.roster_path.write_text("id\ns001\ns002\ns003\n")
    platform.members["ml"][3] = newcomer("x4")
    campus.link()
    assert list(campus.course.roster) == ["s001", "s002", "s003"] and campus.page.count("A new student") == 1


def test_an_id_that_passes_to_somebody_else_is_matched_again(campus):
    for path in (campus.course.root / "records").iterdir():
        path.unlink()
    campus.link()
    campus.course.roster_path.write_text(ROSTER.replace("\ns001;", "\nx;").replace("\ns002;", "\ns001;"))
    assert refusal(campus.launch("s001")[1]) == "unmatched"


def test_half_a_list_or_an_empty_one_takes_nobody_off(campus, platform):
    platform.members["ml"] += [newcomer("x4")]
    campus.link()
    platform.failing = {"from=2": 500}
    campus.read_again()
    assert len(campus.course.roster) == 4 and "status 500" in campus.page
    platform.failing, platform.asked = {"from=2": 307}, []
    campus.read_again()
    platform.failing, platform.next_page_at = {}, platform.url.replace("127.0.0.1", "localhost")
    campus.read_again()
    assert "not one of the platform" in campus.page and not any(
        "localhost" in u or "moved" in u for u in platform.asked
    )
    del platform.members["ml"][2:]
    campus.read_again()
    assert len(campus.course.roster) == 4 and "at once: 3" in campus.page
    campus.decide("s002", "s003", "x4", decision="leave")
    assert list(campus.course.roster) == ["s001"]


def test_a_student_who_changes_section_stays(campus, platform):
    platform.members["evening"] = [platform.members["ml"][0], platform.members["ml"][1]]
    campus.link()
    campus.link("evening")
    del platform.members["ml"][1]
    campus.read_again()
    assert campus.holder(campus.launch("s001", course="evening")[0]) == ("student", "s001")


def test_a_newcomer_gets_the_class_files_and_no_edit_that_was_not_handed_out(campus, platform):
    course = campus.course
    (course.handout_folder("hw", "s001") / "hw.pdf").write_text("personal")
    campus.site.settings('[[item]]\nuse = "gini"')
    platform.members["ml"].append(newcomer("x4"))
    campus.link()
    assert "gabarito generate hw" in campus.page and not course.handout_folder("hw", "x4").exists()
    campus.site.settings("")
    assert campus.launch("x4")[1].location == "/assignments/hw"
    assert [path.name for path in course.handout_folder("hw", "x4").iterdir()] == ["hw.ipynb"]


@pytest.mark.parametrize("name", ["roster.csv", "roster.xlsx"])
def test_a_platforms_own_export_can_be_the_roster(site, name):
    rows = [["Nome", "Sobrenome", "Endereço de email", "Grupo"]]
    rows += [["Simulated", f"s00{n}", f"s00{n}@example.org", "A"] for n in (1, 2, 3)]
    site.course.roster_path.unlink()
    if name.endswith("csv"):
        (site.course.root / name).write_text("\r\n".join(map(",".join, rows)), "utf-16")
    else:
        book = openpyxl.Workbook()
        sheet = book.create_sheet("class")
        for row in rows:
            sheet.append(row)
        book.save(site.course.root / name)
    RosterFile(site.course).change([(new := Student("x4", "Conceição x4", "x4@example.org"), {})], ["s002"])
    roster = site.desk.live.view().roster
    assert list(roster) == ["s001", "s003", "x4"] and roster["x4"] == new
    assert RosterFile(site.course).cells_of("s003")["Grupo"] == "A"
