import openpyxl
import pytest

from gabarito.errors import InputError
from gabarito.grader.course import tables
from gabarito.grader.course.tables import read_table, write_csv

COLUMNS = {"id": ("id", "matrícula"), "name": ("name", "nome")}


def read(tmp_path, content):
    (path := tmp_path / "table.csv").write_bytes(content)
    return [(row.number, row["id"], row["name"]) for row in read_table(path, COLUMNS, ["id"]).rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_encodings_delimiters_titles_and_empty_rows(tmp_path, encoding, delimiter):
    text = 'Turma A, noturno; 2027\r\n\r\n MATRICULA |Nome\r\n007|"Sá, Ângela"\r\n|\r\nMatrícula|Nome\r\n8|Conceição '
    content = text.replace("|", delimiter).encode(encoding)
    assert read(tmp_path, content) == [(4, "007", "Sá, Ângela"), (7, "8", "Conceição")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"name\nA\n", "no column for the id"),
        (b"id,name,id\n1,A,2\n", "two columns are named 'id'"),
        (b"id,name\n1,A\n2,Last, First\n", "row 3: more cells"),
        (b'id,name\n1,"A\n2,B\n', "row 2: a quotation mark"),
        (b"\xd0\xcf\x11\xe0....", "old .xls"),
        (b"PK\x03\x04 cut short", "not an .xlsx"),
        (bytes(range(256)), "not a table"),
    ],
)
def test_faults_name_the_file_and_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"table.csv: .*{message}"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["Jiří Dvořák", "Anežka Černá"], "cp1250"),
        (["Łukasz Wałęsa", "Małgorzata Dąbrowska"], "cp1250"),
        (["Gergő Szűcs", "Ernő Kővári"], "cp1250"),
        (["ŁUKASZ WAŁĘSA", "MAŁGORZATA DĄBROWSKA"], "cp1250"),
        (["Иван Петров"], "cp1251"),
        (["José Conceição", "João Araújo"], "mac_roman"),
        (["José Conceição", "João Araújo"], "cp850"),
    ],
)
def test_another_code_page_is_refused_and_not_garbled(tmp_path, names, encoding):
    text = "id,name\n" + "".join(f"{id},{name}\n" for id, name in enumerate(names))
    with pytest.raises(InputError, match=r"table\.csv: .*encoding.*CSV UTF-8"):
        read(tmp_path, text.encode(encoding))


@pytest.mark.parametrize("name", ["José", "João Gonçalves", "Iñaki Muñoz", "Jürgen Weiß", "Hélène Lefèvre"])
def test_one_western_name_is_enough_to_read_windows_1252(tmp_path, name):
    assert read(tmp_path, f"id,name\r\n1,{name}\r\n\x1a".encode("cp1252")) == [(2, "1", name)]


def test_utf8_with_a_line_added_in_another_encoding_is_refused(tmp_path):
    with pytest.raises(InputError, match="encoding"):
        read(tmp_path, "id,name\n1,José\n".encode() + "2,João\n".encode("cp1252"))


def test_too_many_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 3)
    with pytest.raises(InputError, match="over 3 rows"):
        read(tmp_path, b"id\n1\n2\n3\n")


def test_workbook_numbers_read_as_shown_from_the_one_sheet_that_fits(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Class")
    for row in (["Title"], ["id", "name"], [7, "A"], [20270001234.0, "B"]):
        sheet.append(row)
    sheet["A3"].number_format = "0000"
    book.save(path := tmp_path / "table.xlsx")
    assert [row["id"] for row in read_table(path, COLUMNS).rows] == ["0007", "20270001234"]
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(InputError, match="'Class' and 'Class Copy'"):
        read_table(path, COLUMNS)


def test_text_never_becomes_a_formula_and_numbers_stay_numbers():
    row = ["=1+1", " @x", "-2+3", "a;=B1", "-", "-1,5", -0.2, 10, 0, None]
    assert write_csv([row]).decode("utf-8-sig") == "'=1+1,' @x,'-2+3,a;'=B1,-,\"-1,5\",-0.2,10,0,\r\n"
    assert write_csv([[7.5, "a"]], ";", ",") == b"\xef\xbb\xbf7,5;a\r\n"


def test_names_in_mixed_scripts_stay_utf8(tmp_path):
    assert read(tmp_path, "id,name\n0,Иван\n1,Ana José\n".encode()) == [(2, "0", "Иван"), (3, "1", "Ana José")]
