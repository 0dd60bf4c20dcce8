"""The table that a platform hands out for grades: Moodle's grading worksheet or Canvas's gradebook."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from gabarito.exercises.errors import InputError
from gabarito.grader.collect.people import Person, Platform
from gabarito.grader.course.files import write_file
from gabarito.grader.course.roster import EMAIL_HEADERS, LOGIN_HEADERS, SIS_ID_HEADERS
from gabarito.grader.course.tables import Row, Table, fold, read_table

_COLUMNS = {
    "participant": ("Identifier", "Identificador"),
    "name": ("Full name", "Nome completo", "Student", "Aluno", "Estudante"),
    "email": EMAIL_HEADERS,
    "number": ("ID number", "Número de identificação", *SIS_ID_HEADERS),
    "login": LOGIN_HEADERS,
    "group": ("Group", "Grupo"),
    "grade": ("Grade", "Nota"),
    "maximum": ("Maximum Grade", "Nota máxima"),
    "submitted": ("Last modified (submission)", "Última modificação (envio)"),
    "comments": ("Feedback comments", "Comentários de feedback", "Comentários de retorno"),
    "canvas id": ("ID",),
}
_UNGROUPED = {"defaultgroup", "grupopadrao"}
_MONTHS = (
    "jan",
    "feb fev",
    "mar",
    "apr abr",
    "may mai",
    "jun",
    "jul",
    "aug ago",
    "sep set",
    "oct out",
    "nov",
    "dec dez",
)
_MONTH = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_CLOCK = re.compile(r"(\d{1,2})[:h](\d\d)(?::(\d\d))?\s*(?:([ap])\.?m\.?)?$")
_DATES = (
    re.compile(r"(?P<day>\d{1,2})[ -](?:de )?(?P<month>[a-zç]{3,})\.?,?[ -](?:de )?(?P<year>\d{4})\b"),
    re.compile(r"(?P<month>[a-z]{3,})\.? (?P<day>\d{1,2}),? (?P<year>\d{4})\b"),
    re.compile(r"(?P<year>\d{4})[-/](?P<month>\d\d)[-/](?P<day>\d\d)"),
)
_DIGITS_ONLY = re.compile(r"\b(\d{1,2})[/.-](\d{1,2})[/.-](\d{4})\b")


@dataclass(frozen=True)
class Worksheet:
    platform: Platform
    table: Table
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

    def points(self, row: Row, text: str) -> float:
        """A maximum grade. Neither platform can mean anything but a decimal by one separator, except in 1.000."""
        if not re.fullmatch(r"\d+([.,]\d+)?", text) or re.fullmatch(r"[1-9][.,]000", text):
            raise self.table.error(row, f"the maximum grade '{text}' is not a plain number. Write it as 10 or 1000.")
        return float(text.replace(",", "."))


def read_worksheet(path: Path) -> Worksheet:
    table = read_table(path, _COLUMNS)
    if "participant" not in table.columns and not {"canvas id", "name"} <= table.columns.keys():
        raise InputError(
            f"{path}: neither a Moodle grading worksheet (with the column 'Identifier' or 'Identificador') "
            "nor a Canvas gradebook (with 'Student' and 'ID')."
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
        group = "" if fold(row["group"]) in _UNGROUPED or not fold(row["group"]) else row["group"]
        people[row.number] = Person(platform, id, row["name"], handles, group if platform == "moodle" else "")
    if not people:
        raise InputError(f"{path}: there are no students under the header.")
    return Worksheet(platform, table, people)


def kept_worksheet(folder: Path, platform: Platform) -> Path:
    """Where `collect` keeps its copy. The reader goes by content, so the name also suits a workbook."""
    return folder / f"{platform}-worksheet.csv"


def keep_worksheet(folder: Path, worksheet: Worksheet) -> None:
    write_file(kept_worksheet(folder, worksheet.platform), worksheet.table.path.read_bytes())


def read_time(text: str) -> datetime:
    """Moodle's wording of a time, in English or Portuguese. The ValueError's text continues a sentence."""
    text = " ".join(text.casefold().split())
    if not (clock := _CLOCK.search(text)):
        raise ValueError("does not end in an hour")
    hour = int(clock[1]) % 12 + 12 * (clock[4] == "p") if clock[4] else int(clock[1])
    year, month, day = _date(text[: clock.start()])
    try:
        return datetime(year, month, day, hour, int(clock[2]), int(clock[3] or 0))
    except ValueError:
        raise ValueError("does not exist") from None


def _date(text: str) -> tuple[int, int, int]:
    if digits := _DIGITS_ONLY.search(text):
        month, day = sorted(map(int, digits.groups()[:2]))
        if month != day <= 12:
            raise ValueError("could have the day or the month first")
        return int(digits[3]), month, day
    for pattern in _DATES:
        if (date := pattern.search(text)) and (date["month"].isdigit() or date["month"][:3] in _MONTH):
            return int(date["year"]), _MONTH.get(date["month"][:3]) or int(date["month"]), int(date["day"])
    raise ValueError("has no date that can be read")
