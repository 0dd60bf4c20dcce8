"""A workbook with a row and a picture for each thing that waits to be read, for working without the server."""

import io
import secrets
from contextlib import suppress
from pathlib import Path

import openpyxl
from openpyxl.drawing.image import Image
from openpyxl.styles import Alignment

from gabarito.errors import InputError
from gabarito.grader.assign.paper.spreadsheet import put_text
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.collect.scans.answering import Asking, NotAReading
from gabarito.grader.collect.scans.applying import Applying
from gabarito.grader.collect.scans.sorting import Query, Sorted
from gabarito.grader.collect.scans.summary import describe_waiting
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import exclusive
from gabarito.grader.course.identity import login_name
from gabarito.grader.course.tables import MOST_MEGABYTES, read_table
from gabarito.templates import LANGUAGES
from gabarito.templates.causes import cause
from gabarito.templates.phrases import say

_WIDTHS = {"reading": 18, "key": 18, "picture": 100, "box": 16, "what": 60, "scan": 20}  # in characters
_HEADERS = {name: [say(f"scans.column_{name}", language) for language in LANGUAGES] for name in _WIDTHS}
_LARGEST = 700, 540  # of a picture, in pixels
_MOST_PROBLEMS = 10


def readings_workbook(course: Course, assignment: Assignment) -> tuple[bytes, list[str]]:
    """The file, and warnings. What waits comes first, and then what has been read, in case it needs correcting."""
    scans, language = Sorted(course, assignment), assignment.language
    asking, book = Asking(scans, Sheets(course, assignment)), openpyxl.Workbook()
    if not (queries := sorted(scans.queries(), key=scans.waits, reverse=True)):
        raise InputError(f"{assignment.path}: no scan has anything for a person to read.")
    sheet, room, row = book.active, 0.8 * MOST_MEGABYTES * 2**20, 1
    for column, (name, width) in enumerate(_WIDTHS.items(), 1):
        title = put_text(sheet, 1, column, say(f"scans.column_{name}", language))
        sheet.column_dimensions[title.column_letter].width = width
    sheet.freeze_panes, edition = "A2", secrets.token_hex(2)
    for done, query in enumerate(queries):
        if room < 0:
            return _saved(book), [
                f"The file is full: {len(queries) - done} rows are left out. Collect it, and export again."
            ]
        reading, latest = scans.readings.text(query.subject), scans.readings.latest(query.subject)
        what = say(f"scans.why_{query.why}", language, page=query.page_number, source=query.source, answer=query.answer)
        what += " " + say("scans.type_same", language) * bool(asking.key(query))
        if query.place and query.place.bubbles:
            what += say("scans.type_caption", language, captions=", ".join(b.caption for b in query.place.bubbles))
        cells = [asking.as_typed(query, reading) if reading else "", asking.key(query), "", _name(scans, query), what]
        # The last cell also says which readings the person saw, so that an old sheet undoes no later correction.
        for column, text in enumerate([*cells, " ".join([query.id, edition, *(each.id for each in latest)])], 1):
            put_text(sheet, row + 1, column, text).alignment = Alignment(vertical="center", wrap_text=column == 5)
        for picture in [*asking.pictures(query)] or [b""]:
            row, room = row + 1, room - len(picture) - 1000
            if picture:
                image = Image(io.BytesIO(picture))
                share = min(1, _LARGEST[0] / image.width, _LARGEST[1] / image.height)
                image.width, image.height = image.width * share, image.height * share
                sheet.add_image(image, f"C{row}")
            sheet.row_dimensions[row].height = 0.75 * image.height + 2 if picture else 60
    return _saved(book), []


def _name(scans: Sorted, query: Query) -> str:
    if not query.exam:
        return query.pages[0].source
    return f"{scans.student_of(query.exam) or query.exam.printed.code} {query.place.label if query.place else ''}"


def _saved(book: openpyxl.Workbook) -> bytes:
    book.save(output := io.BytesIO())
    return output.getvalue()


def is_readings_sheet(path: Path) -> bool:
    """Also one that has lost a column, so that `collect_readings` is the one to say which."""
    for telling in (("scan",), ("reading", "what")):
        with suppress(InputError):
            return bool(read_table(path, _HEADERS, required=telling))
    return False


def collect_readings(course: Course, assignment: Assignment, path: Path) -> list[str]:
    """Returns what to tell the instructor. A sheet with any fault changes nothing."""
    table = read_table(path, _HEADERS, required=("reading", "scan"))
    with exclusive(course.root):
        scans = Sorted(course, assignment)
        asking, queries = Asking(scans, Sheets(course, assignment)), {each.id: each for each in scans.queries()}
        given, notes, problems = [], [], []
        for row in (row for row in table.rows if row["reading"]):
            id, edition, *seen = [*row["scan"].split(), "", ""]
            if not (query := queries.get(id)):
                notes.append(cause("scanning.stale_row", row=row.number))
                continue
            try:
                text = asking.reading(query, row["reading"])
            except NotAReading as problem:
                problems.append(str(table.error(row, f"'{row['reading'][:40]}': {problem}")))
                continue
            by, every = f"{login_name()} ({path.name}, {edition})", scans.readings.every(query.subject)
            own = sorted((each for each in every if each.by == by), key=lambda each: len(each.replaces))
            # Only a cell that has changed, since it was last collected or else exported, gives a reading.
            if {each.text for each in own[-1:] or every if own or each.id in seen} - {None} != {text}:
                given.append((query, text, by, [*filter(None, seen), *(each.id for each in own)]))
        if problems:
            raise InputError("\n".join([*problems[:_MOST_PROBLEMS], "Nothing was collected."]))
        for query, text, by, replaces in given:
            scans.readings.add(query.subject, text, by, replaces)
        scans = Sorted(course, assignment)
        notes += Applying(scans).apply()
    return [cause("scanning.readings", file=path.name, count=len(given)), *describe_waiting(scans), *notes]
