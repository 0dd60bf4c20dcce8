"""Takes students' work into a course."""

from collections.abc import Callable, Mapping
from importlib.util import find_spec
from pathlib import Path

from gabarito.errors import InputError
from gabarito.grader.collect import intake, marks_sheet
from gabarito.grader.collect.scans.pile import has_pile
from gabarito.grader.collect.scans.sources import has_only_scans, is_scan, is_single_file
from gabarito.grader.collect.worksheet import read_worksheet
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.course import Course
from gabarito.grader.course.tables import TABLE_SUFFIXES
from gabarito.templates.causes import cause


def collect_submissions(
    course: Course,
    assignment: Assignment,
    source: Path | str | None = None,
    *,
    worksheet: Path | str | None = None,
    assign: Mapping[str, str] | None = None,
) -> intake.Report:
    """Takes in a platform's download, and reports who has handed in and which files could not be matched.

    Args:
        course: The course.
        assignment: One of its assignments.
        source: A Moodle or Canvas zip, or a folder. Without it, what was collected before is matched again.
        worksheet: Moodle's grading worksheet or Canvas's gradebook, which has the ids and times.
        assign: Whose each unmatched file is, by its name in the report. The id "-" leaves a file out. These
            decisions are kept in `records/assigned/`, which is meant to be committed.

    Example:
        report = collect_submissions(course, assignment, "submissions.zip")
        print(report.handed_in, report.unmatched)
    """
    return intake.collect(course, assignment, _path(source), worksheet=_path(worksheet), assign=assign)


def is_answer_sheet(path: Path | str) -> bool:
    """Whether a file is a spreadsheet, and so is for `collect_answer_sheet` and not for `collect_submissions`.

    Args:
        path: The file or folder to collect.

    Example:
        assert not is_answer_sheet("submissions.zip")
    """
    return Path(path).is_file() and Path(path).suffix.lower() in TABLE_SUFFIXES


def collect_answer_sheet(course: Course, assignment: Assignment, path: Path | str) -> list[str]:
    """Takes in the typed answers of a paper exam, and returns what to tell the instructor.

    Args:
        course: The course.
        assignment: One of its assignments.
        path: The spreadsheet that `hand_out` wrote with `pdf=True`, filled in. If it has a fault, nothing changes.

    Example:
        print(collect_answer_sheet(course, assignment, "answers.csv"))
    """
    # It is imported here because it loads NumPy and the catalogue, which collecting notebooks does not need.
    from gabarito.grader.collect.paper import collect_paper
    from gabarito.grader.collect.scans.readings_sheet import collect_readings, is_readings_sheet

    if has_pile(course, assignment) and is_readings_sheet(Path(path)):
        return collect_readings(course, assignment, Path(path))
    if not any(course.handout_folder(assignment.name).glob("*.pdf")) and _is_worksheet(Path(path)):
        raise InputError(cause("faults.is_worksheet", path=path))
    return collect_paper(course, assignment, Path(path))


def collect_marks_sheet(course: Course, assignment: Assignment, path: Path | str) -> marks_sheet.MarksReport:
    """Takes in a marker's copy of the sheet that `export` wrote for "marks", and reports on it.

    Args:
        course: The course.
        assignment: One of its assignments.
        path: The CSV or xlsx file. If it has a fault, nothing changes.

    Example:
        sheet = export(course, assignment, "marks").save()
        print(collect_marks_sheet(course, assignment, sheet).conflicts)
    """
    _path(path)
    return marks_sheet.collect_marks(course, assignment, Path(path))


def are_scans(course: Course, assignment: Assignment, path: Path | str) -> bool:
    """Whether something is for `collect_scans`: a PDF or a picture, or for a printed exam a folder or zip of them.

    Args:
        course: The course.
        assignment: One of its assignments.
        path: The file or folder to collect.

    Example:
        assert not are_scans(course, assignment, "submissions.zip")
    """
    if Path(path).is_file() and is_scan(Path(path).name):
        return True
    is_printed = course.printed_path(assignment.name).exists()
    return is_printed and (is_single_file(Path(path)) or has_only_scans(Path(path)))


def collect_scans(
    course: Course,
    assignment: Assignment,
    source: Path | str,
    *,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[str]:
    """Reads a paper exam's scanned answer pages, and returns what to tell the instructor. It needs the scan extra.

    Args:
        course: The course.
        assignment: One of its assignments.
        source: A PDF or a picture, or a folder or zip of them. If any cannot be opened, nothing changes.
        progress: Called with how many pages have been read, and how many there are.

    Example:
        if are_scans(course, assignment, "scans.pdf"):
            print(collect_scans(course, assignment, "scans.pdf"))
    """
    if not all(map(find_spec, ("cv2", "PIL", "pypdfium2", "zxingcpp"))):
        raise InputError("reading scans needs the scan extra. In Gabarito's folder, run: pip install '.[scan]'")
    from gabarito.grader.collect.scans.intake import take_in

    _path(source)
    return take_in(course, assignment, Path(source), progress)


def _is_worksheet(path: Path) -> bool:
    try:
        return bool(read_worksheet(path))
    except InputError:
        return False


def _path(path: Path | str | None) -> Path | None:
    if path is not None and not Path(path).exists():
        raise InputError(f"{path}: there is no such file or folder.")
    return None if path is None else Path(path)
