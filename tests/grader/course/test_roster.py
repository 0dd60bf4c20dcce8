import pytest

from gabarito.errors import InputError
from gabarito.grader import Course, hand_out
from gabarito.grader.course.roster import Student, read_roster
from support.courses import make_course
from support.platforms import CANVAS


def read(tmp_path, text):
    (path := tmp_path / "roster.csv").write_text(text, "utf-8")
    return read_roster(path)


@pytest.mark.parametrize(
    "text",
    [
        "id,name,email\n007,Aluna Simulada,a@example.org",
        "Código;MAT01\nNº;Matrícula;Nome;E-mail\n1;007;Aluna  Simulada;a@example.org\n;Total;1;",
        "Matrícula;Nome;E-mail\n007;Aluna Simulada;a@example.org\nTotal de alunos: 1;;",
        "Nome,Sobrenome,Número de identificação,Endereço de email\nAluna,Simulada,007,a@example.org",
        "Identifier,Full name,ID number,Email address\nParticipant 17,Aluna Simulada,007,a@example.org",
    ],
)
def test_the_same_student_from_every_kind_of_list(tmp_path, text):
    assert read(tmp_path, text) == {"007": Student("007", "Aluna Simulada", "a@example.org")}


def test_canvas_gives_the_institutions_ids_and_only_real_students(tmp_path):
    assert list(read(tmp_path, CANVAS)) == ["001", "002", "003", "004"]


def test_a_moodle_export_without_ids_takes_them_from_emails(tmp_path):
    assert list(read(tmp_path, "First name,Last name,Email address,Groups\nA,B,ab1@example.org,")) == ["ab1"]


def test_ids_under_an_unknown_header_are_not_replaced_by_emails(tmp_path):
    with pytest.raises(InputError, match="If 'Inscrição' holds them"):
        read(tmp_path, "Inscrição,Nome,Email\n1,A,a@example.org")


@pytest.mark.parametrize(
    ("id", "message"),
    [
        *((id, "cannot name a folder") for id in ("../x", "a/b", "a b", ".a", "a.", "a*", "CON", "x" * 65, '"a\nb"')),
        ("", "is empty"),
        ("s1", "also in row 2"),
        ("S1", "also in row 2, but for case"),
        ('"2,02E+09"', "rewrote"),
    ],
)
def test_bad_ids_are_named_with_their_row(tmp_path, id, message):
    with pytest.raises(InputError, match=f"roster.csv: row 3: .*{message}"):
        read(tmp_path, f"id,name\ns1,A\n{id},B\n")


def test_canvas_may_split_the_names(tmp_path):
    (path := tmp_path / "roster.csv").write_text(
        "LastName,FirstName,ID,SIS User ID,SIS Login ID,Section,Prova (70)\n    Points Possible,,,,,,10\n"
        "Araújo,Simulado,502,002,b,A,8\nStudent,Test,599,,9f8e,A,\n",
        "utf-8",
    )
    assert [(each.id, each.name) for each in read_roster(path).values()] == [("002", "Simulado Araújo")]


@pytest.mark.parametrize(
    ("name", "encoding", "warned"),
    [("Hélène Lefèvre", "cp1252", True), ("Hélène Lefèvre", "utf-8", False), ("João Gonçalves", "cp1252", False)],
)
def test_names_that_another_code_page_could_have_garbled_are_shown(tmp_path, name, encoding, warned):
    course = make_course(tmp_path, '[[item]]\nuse = "essay_error_rate"', 1)
    course.roster_path.write_bytes(f"id,name\ns001,{name}\n".encode(encoding))
    warnings = hand_out(Course(course.root), course.assignment("hw")).warnings
    assert [name in each and "Windows-1252" in each for each in warnings] == [True] * warned
