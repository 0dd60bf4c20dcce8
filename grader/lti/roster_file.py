"""Adds and removes rows of the roster, and leaves every other row and column as the instructor wrote it."""

import csv
import io
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.course.course import ROSTER_FILES, Course
from gabarito.grader.course.encoding import decoded
from gabarito.grader.course.files import write_file
from gabarito.grader.course.identity import check_ids
from gabarito.grader.course.roster import ROSTER_COLUMNS, Student, id_column, read_roster, student_rows
from gabarito.grader.course.tables import as_text, read_table, write_csv

Cells = Mapping[str, str]  # by header


def start_roster(course: Course, first: Student) -> None:
    path = course.root / ROSTER_FILES[0]
    check_ids(path, {first.id: first}, course.former_ids, course.layout)
    write_file(path, write_csv([["id", "name", "email"], [first.id, first.name, first.email]]))


class RosterFile:
    """One reading of the file, for one change. Hold the course's lock."""

    def __init__(self, course: Course) -> None:
        self._course, self._path = course, course.roster_path
        self._table = table = read_table(self._path, ROSTER_COLUMNS)
        self._students, rows = read_roster(self._path), student_rows(table)
        self._rows = dict(zip(self._students, rows, strict=True))
        self._source = id_column(table, rows)
        self.ids_come_from_emails = self._source == "email"

    def cells_of(self, id: str) -> dict[str, str]:
        return dict(zip(self._table.header, self._rows[id].cells, strict=True))

    def change(self, added: Sequence[tuple[Student, Cells]] = (), removed: Collection[str] = ()) -> None:
        """Writes nothing unless the course would open with the new file, and read exactly these changes from it."""
        kept = [each for id, each in self._students.items() if id not in removed]
        rows, numbers = [self._row(*each) for each in added], {self._rows[id].number for id in removed}
        is_workbook = self._path.read_bytes().startswith(b"PK\x03\x04")
        with tempfile.TemporaryDirectory() as folder:
            trial = Path(folder, self._path.name)
            for content in self._workbooks(rows, numbers) if is_workbook else [self._text(rows, numbers)]:
                trial.write_bytes(content)
                try:
                    roster = read_roster(trial)
                except InputError:
                    continue
                if list(roster.values())[: len(kept)] == kept and list(roster)[len(kept) :] == [s.id for s, _ in added]:
                    check_ids(self._path, roster, self._course.former_ids, self._course.layout)
                    return write_file(self._path, content)
        ids = ", ".join([*(student.id for student, _ in added), *removed][:10])
        raise InputError(f"{self._path}: the rows of {ids} cannot be changed automatically. Edit the file yourself.")

    def _row(self, student: Student, earlier: Cells) -> list[str]:
        table, (first, _, last) = self._table, student.name.partition(" ")
        row = [earlier.get(name, "") for name in table.header]
        # "Nome" alone holds a whole name.
        split = (
            {"first name": first, "last name": last} if "last name" in table.columns else {"first name": student.name}
        )
        for column, value in {"name": student.name, "email": student.email, **split}.items():
            if column in table.columns and not earlier:
                row[table.columns[column]] = as_text(value)
        if not self.ids_come_from_emails:
            row[table.columns[self._source]] = student.id
        return row

    def _text(self, rows: list[list[str]], removed: Collection[int]) -> bytes:
        delimiter, lines = self._table.delimiter, io.StringIO(decoded(self._path, self._path.read_bytes()), newline="")
        written = lines.readlines()
        reader, start, text = csv.reader(written, delimiter=delimiter, skipinitialspace=True), 0, ""
        for number, _ in enumerate(reader, 1):  # A quoted cell may run over several lines.
            text += "" if number in removed else "".join(written[start : reader.line_num])
            start = reader.line_num
        ending = "\r\n" if "\r\n" in text else "\n"
        text += "" if text.endswith(("\n", "\r")) else ending
        csv.writer(added := io.StringIO(), delimiter=delimiter, lineterminator=ending).writerows(rows)
        text += added.getvalue()
        return text.encode("ascii" if text.isascii() else "utf-8-sig")

    def _workbooks(self, rows: list[list[str]], removed: Collection[int]) -> Iterator[bytes]:
        """The workbook with the change made to each sheet in turn."""
        import openpyxl

        for name in openpyxl.load_workbook(io.BytesIO(self._path.read_bytes())).sheetnames:
            book = openpyxl.load_workbook(io.BytesIO(self._path.read_bytes()))
            sheet = book[name]
            for number in removed:  # Deleting the row would shift what formulas refer to.
                for cell in sheet[number]:
                    cell.value = None
            for number, row in enumerate(rows, self._table.rows[-1].number + 1):
                for column, value in enumerate(row, 1):
                    if value:
                        sheet.cell(number, column, value).data_type = "s"
            book.save(output := io.BytesIO())
            yield output.getvalue()
