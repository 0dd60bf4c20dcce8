"""The table that a platform hands out for grades: Moodle's grading worksheet or Canvas's gradebook."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.collect.people import Person, Platform
from gabarito.grader.collect.times import read_time
from gabarito.grader.course.files import write_file
from gabarito.grader.course.tables import Row, Spreadsheet, fold, read_table
from gabarito.templates.recognised import RECOGNISED

_PERSON, _OWN = RECOGNISED["person_columns"], RECOGNISED["worksheet_columns"]
_COLUMNS = _OWN | {"number": _OWN["number"] + _PERSON["SIS id"], "email": _PERSON["email"], "login": _PERSON["login"]}
_CELLS = {name: set(map(fold, texts)) for name, texts in RECOGNISED["cells"].items()}


@dataclass(frozen=True)
class Worksheet:
    platform: Platform
    table: Spreadsheet
    people: dict[int, Person]  # by row number; Canvas also has rows that are nobody

    def read_times(self) -> None:
        """Apart from reading the rest, so that a date which a spreadsheet rewrote does not stop an export."""
        for row in self.table.rows:
            if row.number in self.people and row["submitted"].strip("-–—"):
                try:
                    self.people[row.number].submitted_at = read_time(row["submitted"])
                except ValueError as error:
                    fix = "Use the worksheet as it was downloaded, or write the time as 2026-09-14 21:51."
                    raise self.table.error(row, f"the time '{row['submitted']}' {error}. {fix}") from None

    def last_event(self) -> datetime | None:
        """The latest time in it that can be read. The worksheet was downloaded after that."""
        times = []
        for text in {row[column] for row in self.table.rows for column in ("submitted", "graded")}:
            with suppress(ValueError):
                times.append(read_time(text))
        return max(times, default=None)

    def points(self, row: Row, text: str) -> float:
        """A maximum grade. Neither platform can mean anything but a decimal by one separator, except in 1.000."""
        if not re.fullmatch(r"\d+([.,]\d+)?", text) or re.fullmatch(r"[1-9][.,]000", text):
            raise self.table.error(row, f"the maximum grade '{text}' is not a plain number. Write it as 10 or 1000.")
        return float(text.replace(",", "."))


def read_worksheet(path: Path) -> Worksheet:
    table = read_table(path, _COLUMNS)
    if "participant" not in table.columns and not ("canvas id" in table.columns and name_column(table)):
        raise InputError(
            f"{path}: neither a Moodle grading worksheet (with the column 'Identifier' or 'Identificador') "
            "nor a Canvas gradebook (with 'ID', and 'Student' or 'LastName')."
        )
    platform: Platform = "moodle" if "participant" in table.columns else "canvas"
    people: dict[int, Person] = {}
    first_rows: dict[str, int] = {}
    for row in table.rows:
        identifier = row["participant" if platform == "moodle" else "canvas id"]
        handles = [row[column] for column in ("number", "login", "email") if row[column]]
        if not identifier and not handles:
            continue
        if not (number := re.fullmatch(r"[^\W\d]*\s*(\d+)", identifier)):
            raise table.error(row, f"'{identifier}' is not an id from {platform.title()}. Download the file again.")
        id = str(int(number[1]))
        if (first := first_rows.setdefault(id, row.number)) != row.number:
            raise table.error(row, f"'{identifier}' is also in row {first}.")
        name = row["name"] or f"{row['first name']} {row['last name']}".strip()
        people[row.number] = person = Person(platform, id, name, handles)
        if platform == "moodle":
            _read_group_and_status(row, person)
    if not people:
        raise InputError(f"{path}: there are no students under the header.")
    return Worksheet(platform, table, people)


def name_column(table: Spreadsheet) -> str | None:
    """Canvas's first column, which also has the label of the row of points."""
    return next((column for column in ("name", "last name") if column in table.columns), None)


def _read_group_and_status(row: Row, person: Person) -> None:
    person.in_default_group = fold(row["group"]) in _CELLS["no_group"]
    person.group = row["group"] if fold(row["group"]) and not person.in_default_group else ""
    # Moodle joins the parts of a status with dashes.
    for part in row["status"].split(" - "):
        words, _, until = part.partition(":")
        person.draft |= fold(words) in _CELLS["draft"]
        if fold(words) in _CELLS["extension"]:
            person.extension = until.strip(" -")
            with suppress(ValueError):
                person.extension = read_time(person.extension).isoformat()


def kept_worksheet(folder: Path, platform: Platform) -> Path:
    """Where `collect` keeps its copy. The reader goes by content, so the name also suits a workbook."""
    return folder / f"{platform}-worksheet.csv"


def is_older_than_kept(folder: Path, worksheet: Worksheet) -> bool:
    kept = kept_worksheet(folder, worksheet.platform)
    given = worksheet.last_event()
    return bool(given and kept.exists() and given < (read_worksheet(kept).last_event() or given))


def keep_worksheet(folder: Path, worksheet: Worksheet) -> None:
    write_file(kept_worksheet(folder, worksheet.platform), worksheet.table.path.read_bytes())
