"""The real side of the state machine: a course on disk, a simulated Moodle, and formgrader's writes."""

import json
import zipfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from gabarito.grader import Course
from gabarito.grader.assign.notebook import handout, right_answers
from gabarito.grader.course.roster import Student
from support.courses import make_course, questions_of
from support.plain_course import query
from support.platforms import zipped
from support.term_model import BLOCK, ESSAY, EXERCISE, ITEMS, LATE_SHARE

IDS = ("s001", "s002", "s003")
# The last student's account and notebook name nobody on the roster, so only `--assign` can match them.
ACCOUNTS = ("Simulated s001", "Simulated s002", "Simulated Nickname")
_OWN_ROWS = (
    "cell_id IN (SELECT id FROM base_cell WHERE name IN (?1, ?1 || '_check')) AND notebook_id IN (SELECT n.id "
    "FROM submitted_notebook n JOIN submitted_assignment s ON s.id = n.assignment_id WHERE s.student_id = ?2)"
)


def assignment_text(model):
    def written(value):
        return str(value).lower() if isinstance(value, bool) else value.isoformat()

    lines = [f"{name} = {written(getattr(model, name))}" for name in ("due", "release_keys", "resubmission")]
    lines += [f"extensions.{each.id} = {written(each.extension)}" for each in model.people if each.extension]
    lines += ["[late]", f"steps = [{{after_hours = 0, percent = {100 * LATE_SHARE}}}]"]
    for item, points in model.points.items():
        lines += ["[[item]]", f'use = "{item}"', f"points = {points}", 'topic = "impurity"' * (item == BLOCK)]
    for each in model.people:
        if each.override is not None:
            lines += ["[[override]]", f'student = "{each.id}"', f"score = {each.override}", 'reason = "Appeal"']
    return "\n".join(lines)


def opened(root):
    course = Course(root)
    return course, course.assignment("hw")


class Start:
    """The course that every sequence copies, and the questions that its students got under their first ids."""

    def __init__(self, folder, model):
        course = make_course(folder, assignment_text(model), len(IDS), files={"course.toml": 'timezone = "UTC"'})
        self.root, self._assignment = course.root, course.assignment("hw")
        self._questions = [questions_of(course, id) for id in IDS]
        self._named = [course.roster[IDS[0]], course.roster[IDS[1]], Student("nobody")]
        self._notebooks = {}

    def notebook(self, number, upload):
        if (number, upload.answers) not in self._notebooks:
            questions = self._questions[number]
            right = right_answers(questions)
            wrong = {field: {"T": "F", "F": "T"}[letter] for field, letter in right[BLOCK].items()}
            typed = {(EXERCISE, "right"): right[EXERCISE], (BLOCK, "right"): right[BLOCK], (BLOCK, "wrong"): wrong}
            given = [(item, upload.answer(item)) for item in ITEMS if upload.answer(item) != "blank"]
            answers = {item: text if item == ESSAY else typed[item, text] for item, text in given}
            self._notebooks[number, upload.answers] = handout(self._assignment, self._named[number], questions, answers)
        notebook = json.loads(self._notebooks[number, upload.answers])
        notebook["metadata"]["saved"] = upload.at.isoformat()
        return json.dumps(notebook)


@dataclass
class Download:
    zip: Path
    worksheet: Path
    uploads: dict  # by the student's number


def download(start, folder, uploads, ids, now: datetime):
    """What Moodle gives at `now`. It knows the students by `ids`."""
    made = Download(folder / f"{now:%j%H}.zip", folder / f"{now:%j%H}.csv", dict(uploads))
    files, rows = {}, ["Identifier,Full name,ID number,Grade,Maximum Grade,Last modified (submission)"]
    for number, name in enumerate(ACCOUNTS):
        if upload := uploads.get(number):
            path = f"{name}_{11 + number}_assignsubmission_file/hw.ipynb"
            files[zipfile.ZipInfo(path, now.timetuple()[:6])] = start.notebook(number, upload)
        id, time = ids[number] if number < 2 else "", f"{upload.at:%Y-%m-%d %H:%M}" if upload else "-"
        rows.append(f"Participant {11 + number},{name},{id},,10.00,{time}")
    made.zip.write_bytes(zipped(files))
    made.worksheet.write_text("\n".join(rows))
    return made


def formgrader_shows(root, student, item):
    """The mark in the box and what "Full credit" gives, or None if formgrader has no such page."""
    columns = "manual_score, (SELECT max_score FROM grade_cells WHERE id = cell_id)"
    rows = query(root / "gradebook.db", f"SELECT {columns} FROM grade WHERE {_OWN_ROWS}", item, student)
    return rows[0] if rows else None


def type_in_formgrader(root, student, item, score, comment):
    statement = f"UPDATE grade SET manual_score = ?3, needs_manual_grade = 0 WHERE {_OWN_ROWS}"
    query(root / "gradebook.db", statement, item, student, score)
    if comment:
        query(
            root / "gradebook.db", f"UPDATE comment SET manual_comment = ?3 WHERE {_OWN_ROWS}", item, student, comment
        )
