import pytest

from gabarito.errors import InputError
from gabarito.grader.assign.generate import generate
from gabarito.grader.publish.export.gradebooks import canvas_gradebook, moodle_worksheet
from gabarito.grader.publish.export.spreadsheet import assignment_csv, term_csv
from gabarito.grader.publish.export.totals import scaled
from gabarito.grader.publish.export.zips import canvas_feedback, moodle_feedback, moodle_handouts
from gabarito.grader.publish.feedback import write_feedback
from gabarito.grader.run.grade import grade_class
from support.platforms import CANVAS, ON_TIME, Classroom, column, moodle, records, said, unzipped

OVERRIDE = 'override = [{student = "001", score = 5, reason = "=Bônus <b>"}]'


@pytest.fixture
def room(tmp_path):
    """001 has 3 of 4 points, 002 an earned zero, 003 is ungraded and 004 is missing."""
    room = Classroom(tmp_path)
    work = {moodle("001"): room.notebook("001", ["gini"]), moodle("002"): room.notebook("002", [])}
    room.collect(room.zip(work | {moodle("003"): room.notebook("003")}), worksheet=room.worksheet())
    grade_class(*room.opened, students=["001", "002"], jobs=1)
    return room


def test_halves_round_up():
    assert [scaled(2.675, 10, 10), scaled(1, 8, 1), scaled(2, 3, 10), scaled(0, 0, 10)] == [2.68, 0.13, 6.67, 0]


def test_csv_keeps_zero_ungraded_and_missing_apart(room):
    exported = assignment_csv(*room.opened, scale=10)
    assert column(exported, "status") == ["graded", "graded", "ungraded", "missing"]
    assert (column(exported, "grade"), column(exported, "gini")) == (["7.5", "0", "", ""], ["3", "0", "", ""])
    assert len(exported.warnings) == 2
    exported = assignment_csv(*room.opened, scale=10, missing_as_zero=True, decimal_comma=True)
    assert column(exported, "grade", ";") == ["7,5", "0", "", "0"]
    room.configure(OVERRIDE)
    assert column(assignment_csv(*room.opened), "comments")[0] == "'=Bônus <b>"


def test_work_that_waits_for_a_person_has_no_total(tmp_path):
    room = Classroom(tmp_path)
    room.configure("", '[[item]]\nuse = "essay_information_and_dependence"\nid = "essay"')
    generate(*room.opened)
    work = room.notebook("001", {"gini", "entropy"}).replace(b"answer essay -->", b"answer essay -->\\nUma resposta.")
    room.collect(room.zip({moodle("001"): work, moodle("002", "a.pdf"): b"%PDF"}), worksheet=room.worksheet())
    grade_class(*room.opened, jobs=1)
    exported = assignment_csv(*room.opened, missing_as_zero=True)
    assert column(exported, "status")[:3] == ["to_mark", "unreadable", "missing"]
    assert column(exported, "score") == column(moodle_worksheet(*room.opened, missing_as_zero=True), "Nota")
    assert column(exported, "score") == ["", "", "0", "0"]


def test_the_term_adds_points_and_leaves_out_what_is_to_come(room):
    settings = (room.root / "assignments/hw.toml").read_text("utf-8")
    (room.root / "assignments/later.toml").write_text(settings, "utf-8")
    (room.root / "assignments/quiz.toml").write_text(f"{OVERRIDE}\n{settings}".replace("= 3", "= 5"), "utf-8")
    exported = term_csv(room.course, scale=10)
    assert column(exported, "grade") == ["8", "", "", ""] and "later status" not in records(exported.content)[0]
    assert column(term_csv(room.course, missing_as_zero=True), "score") == ["8", "0", "", "0"]


def test_the_term_is_weighted_spares_the_excused_and_goes_to_moodle(room):
    settings = (room.root / "assignments/hw.toml").read_text("utf-8")
    quiz = f'weight = 12\nexcused = ["002"]\n{OVERRIDE}\n{settings}'.replace("score = 5", "score = 1")
    (room.root / "assignments/quiz.toml").write_text(quiz, "utf-8")
    exported = term_csv(room.course, scale=10, missing_as_zero=True)
    # The first student has 3 of 4 at weight 4, and 1 of 4 at weight 12.
    assert (column(exported, "grade")[:2], column(exported, "max_score")[:2]) == (["3.75", "0"], ["16", "4"])
    assert (column(exported, "quiz status")[1], column(exported, "quiz grade")[1]) == ("excused", "")
    filled = moodle_worksheet(room.course, None, room.worksheet(), missing_as_zero=True)
    assert column(filled, "Nota") == column(exported, "grade")


def test_moodle_caps_the_grade_escapes_our_comment_and_keeps_the_instructors(room):
    room.configure(OVERRIDE)
    lines = room.worksheet().read_text("utf-8-sig").splitlines()
    lines[1] += "<p>[Gabarito] antigo</p>"
    lines[2] += "Fale comigo"
    lines[3] = lines[3].replace(',,"10,00"', ',"6,00","10,00"')
    exported = moodle_worksheet(*room.opened, room.write("new.csv", "\n".join(lines)))
    assert column(exported, "Nota") == ["10", "0", "6,00", ""]
    comments = ["[Gabarito] 5 de 4 pontos.<br>=Bônus &lt;b&gt;", "Fale comigo", "", ""]
    assert column(exported, "Comentários de feedback") == comments
    assert "001 gets 10, not 12.5: Moodle takes no more." in exported.warnings


def test_no_grade_on_the_platform_is_replaced_without_a_word(room):
    lines = room.worksheet().read_text("utf-8-sig").replace(',,"10,00"', ',"8,50","10,00"')
    exported = moodle_worksheet(
        *room.opened, room.write("new.csv", lines.replace("8,50", "7,50", 1)), missing_as_zero=True
    )
    assert column(exported, "Nota") == ["7.5", "0", "8,50", "8,50"]
    assert column(exported, "Comentários de feedback")[3] == ""
    assert exported.warnings[1:] == [
        "No 0 for 004: the grade that they have on the platform stays.",
        "002: 0 replaces the platform's 8,50, as the total here is 0 of 4.",
    ]
    term = moodle_worksheet(room.course, None, room.folder / "new.csv", missing_as_zero=True)
    assert column(term, "Nota") == column(exported, "Nota")
    exported = canvas_gradebook(*room.opened, room.write("c.csv", CANVAS), column="prova", missing_as_zero=True)
    assert column(exported, "Prova (70)")[2:6] == ["7.5", "0", "7.00", "6.00"]
    assert said(exported, "001: 7.5 replaces the platform's 9.00")


def test_work_that_moodle_has_and_we_lack_gets_no_zero(room):
    exported = moodle_worksheet(*room.opened, room.worksheet({"004": ON_TIME}), missing_as_zero=True)
    assert column(exported, "Nota")[3] == "" and said(exported, "No 0 for 004: Moodle shows a submission")


def test_the_date_of_a_grade_goes_back_in_a_form_that_moodle_reads(room):
    text = room.worksheet().read_text("utf-8-sig").replace('",-,', '","sábado, 2 jan. 2027, 13:54",', 1)
    exported = moodle_worksheet(*room.opened, room.write("new.csv", text.replace('",-,', '",02/01/2027 13:54,', 1)))
    assert column(exported, "Última modificação (nota)") == ["2027-01-02 13:54", "02/01/2027 13:54", "-", "-"]
    assert said(exported, "Moodle may skip 002")


def test_text_that_the_platform_stores_is_unchanged_and_other_text_is_no_formula(room):
    room.configure(OVERRIDE.replace("=Bônus <b>", "a;-1,=2"))
    own = "- no base;-1 point"
    lines = room.worksheet().read_text("utf-8-sig").replace("Simulado Araújo", "=1+1").splitlines()
    lines[2] += own
    exported = moodle_worksheet(*room.opened, room.write("new.csv", "\n".join(lines)))
    assert column(exported, "Comentários de feedback")[:2] == ["[Gabarito] 5 de 4 pontos.<br>a;&#45;1,&#61;2", own]
    assert column(exported, "Nome completo")[1] == "'=1+1"
    notes = room.write("c.csv", CANVAS.replace("Prova (70)", "Notes").replace("9.00", own))
    assert column(canvas_gradebook(*room.opened, notes), "Notes")[2] == own


def test_a_canvas_gradebook_with_names_in_two_columns(room):
    text = "LastName,FirstName,ID,Section,Árvores (71)\n    Points Possible,,,,20.00\nConceição,Simulada,501,A,\n"
    exported = canvas_gradebook(*room.opened, room.write("c.csv", text))
    assert exported.content.decode("utf-8-sig").splitlines() == text.replace("A,\n", "A,15").splitlines()


def test_a_namesake_in_the_worksheet_gets_nobodys_grade(room):
    rows = "Identifier,Full name,Grade,Maximum Grade\nParticipant 1,Simulado Araújo,,8\n"
    rows += "Participant 2,Simulada Conceição,,8\nParticipant 3,Simulada Conceição,,8\n"
    (room.root / "collected/hw/attempts.json").unlink()
    exported = moodle_worksheet(*room.opened, room.write("names.csv", rows))
    assert column(exported, "Grade") == ["0", "", ""] and "row 3" in exported.warnings[0]


def test_canvas_keeps_its_own_numbers_and_asks_for_an_unknown_column(room):
    local = CANVAS.replace(",", ";").replace(".00", ",00").replace("Árvores", "Lista 1")
    path = room.write("canvas.csv", local)
    with pytest.raises(InputError, match=r"no column is named 'Árvores'.*--column"):
        canvas_gradebook(*room.opened, path)
    with pytest.raises(InputError, match="not a Moodle"):
        moodle_worksheet(*room.opened, path)
    exported = canvas_gradebook(*room.opened, path, column="prova")
    assert column(exported, "Prova (70)", ";") == ["", "10,00", "7,5", "0", "7,00", "6,00", ""]


def test_feedback_goes_to_moodle_only_for_current_results(room):
    with pytest.raises(InputError, match="gabarito feedback"):
        moodle_feedback(*room.opened)
    room.loose({f"{id}/hw/hw.html": id.encode() for id in ("001", "003")}, "course/feedback")
    exported = moodle_feedback(*room.opened)
    assert unzipped(exported) == {"Simulada Conceição_11_assignsubmission_file_/hw.html": b"001"}
    assert "No page for 002, 003" in exported.warnings[0]


def test_feedback_for_canvas_carries_the_submissions_ids(room):
    room.loose({"001/hw/hw.html": b"page"}, "course/feedback")
    room.collect(room.zip({"conceicaosimulada_501_90001_hw.ipynb": room.notebook("001", ["gini"])}))
    assert unzipped(canvas_feedback(*room.opened)) == {"conceicaosimulada_501_90001_hw.html": b"page"}


def test_handouts_reach_namesakes_before_anything_is_collected(tmp_path):
    room = Classroom(tmp_path)
    files = unzipped(moodle_handouts(*room.opened, room.worksheet()))
    assert len(files) == 4
    assert files["Simulado Xará_14_assignsubmission_file_/hw.ipynb"] == room.notebook("004", [])


def test_with_anonymous_marking_the_grade_returns_to_the_row_that_sent_the_notebook(tmp_path):
    room = Classroom(tmp_path)
    worksheet = room.write("blind.csv", "Identifier,Grade,Maximum Grade\nParticipant 11,,10\nParticipant 12,,10\n")
    room.collect(room.zip({"Participant_11_assignsubmission_file/a.ipynb": room.notebook("002")}), worksheet=worksheet)
    grade_class(*room.opened, jobs=1)
    assert column(moodle_worksheet(*room.opened), "Grade") == ["10", ""]


def test_a_page_from_before_an_extension_does_not_take_its_keys_to_the_platform(room):
    path = room.root / "assignments/hw.toml"
    items = "[[item]]" + path.read_text("utf-8").partition("[[item]]")[2]
    path.write_text(f"release_keys = true\ndue = 2020-01-01\n{items}", "utf-8")
    assert all('class="solution"' in page.read_text() for page in write_feedback(*room.opened))
    path.write_text(f"extensions.001 = 2999-01-01\n{path.read_text('utf-8')}", "utf-8")
    room.loose({"left/hw/hw.html": (room.root / "feedback/001/hw/hw.html").read_bytes()}, "course/feedback")
    pages = unzipped(moodle_feedback(*room.opened)).values()
    assert [b'class="solution"' in page for page in pages] == [False, True]


def test_a_comment_in_moodle_names_its_question_by_number(room):
    room.configure('override = [{student = "001", item = "gini", score = 2, reason = "Recurso"}]')
    comment = column(moodle_worksheet(*room.opened), "Comentários de feedback")[0]
    assert "<br>Questão 1: Recurso" in comment and "gini" not in comment


def test_a_student_who_can_still_hand_in_gets_no_telling_total_and_no_zero(tmp_path):
    room = Classroom(tmp_path)
    room.configure("", '[[item]]\nuse = "split_diagnostic"')
    generate(*room.opened)
    room.collect(room.zip({moodle(id): room.notebook(id) for id in ("001", "002")}), worksheet=room.worksheet())
    (room.root / "assignments/hw.toml").write_text(
        'due = 2020-01-01\nextensions = {001 = 2999-01-01, 003 = 2999-01-01}\n[[item]]\nuse = "split_diagnostic"'
    )
    grade_class(*room.opened, jobs=1)
    exported = moodle_worksheet(*room.opened, missing_as_zero=True)
    assert [bool(grade) for grade in column(exported, "Nota")] == [False, True, False, True]
    assert any(line.startswith("No grade yet for 001, 003") for line in exported.warnings)

    (room.root / "assignments/hw.toml").write_text('due = 2999-01-01\n[[item]]\nuse = "split_diagnostic"')
    course, assignment = room.opened
    for part in (assignment, None):
        exported = moodle_worksheet(course, part, room.worksheet(), missing_as_zero=True)
        assert not any(column(exported, "Nota"))
        assert any("they can still hand hw in, until 2999-01-01" in line for line in exported.warnings)
        assert all(
            column(moodle_worksheet(course, part, room.worksheet(), missing_as_zero=True, hidden_there=True), "Nota")
        )
