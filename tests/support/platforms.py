"""A small simulated class, and downloads laid out as Moodle and Canvas lay them out."""

import csv
import io
import zipfile

from gabarito.grader.assign.generate import generate
from gabarito.grader.assign.notebook import handout, right_answers
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.collect.intake import collect
from gabarito.grader.course.course import Course
from gabarito.grader.run.grade import grade_class

ROSTER = """id,name,email
001,Simulada Conceição,001@example.org
002,Simulado Araújo,002@example.org
003,Simulado Xará,003@example.org
004,Simulado Xará,004@example.org
"""
ASSIGNMENT = """title = "Árvores"
due = 2026-09-14T23:59:00
{settings}
[late]
steps = [{{after_hours = 0, percent = 25}}]

[[item]]
use = "gini"
points = 3

[[item]]
use = "entropy"
points = 1
"""
MOODLE_HEADER = (
    "Identificador,Nome completo,Endereço de email,Grupo,Nota,Nota máxima,"
    "Última modificação (envio),Última modificação (nota),Status,Comentários de feedback"
)
ON_TIME, LATE = "segunda-feira, 14 set. 2026, 21:51", "terça-feira, 15 set. 2026, 00:30"
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Prova (70),Árvores (71),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,20.00,(read only)
"Conceição, Simulada",501,001,a,A,9.00,,90.00
"Araújo, Simulado",502,002,b,A,8.00,EX,80.00
"Xará, Simulado",503,003,c,A,7.00,,70.00
"Xará, Simulado",504,004,d,A,6.00,,60.00
"Student, Test",599,,9f8e,A,,,
"""
ANONYMOUS = b'{"cells": [{"cell_type": "code", "source": "x = 1"}]}'


class Classroom:
    def __init__(self, folder, settings=""):
        self.folder, self.root = folder, folder / "course"
        (self.root / "assignments").mkdir(parents=True)
        (self.root / "course.toml").write_text('language = "pt-BR"\ntimezone = "America/Sao_Paulo"\n')
        (self.root / "roster.csv").write_text(ROSTER, "utf-8")
        self.configure(settings)
        self.course.create_secret()
        generate(*self.opened)

    @property
    def course(self):
        return Course(self.root)

    @property
    def opened(self):
        return self.course, self.course.assignment("hw")

    def configure(self, settings, more_items=""):
        (self.root / "assignments/hw.toml").write_text(ASSIGNMENT.format(settings=settings) + more_items, "utf-8")

    def notebook(self, student, solved=("gini", "entropy")):
        course, assignment = self.opened
        questions = Sheets(course, assignment).of(student)
        answers = {id: answer for id, answer in right_answers(questions).items() if id in solved}
        return handout(assignment, course.roster[student], questions, answers)

    def zip(self, files, name="download.zip", day=None):
        """`day` is that of September 2026 on which it was downloaded."""
        if day:
            files = {zipfile.ZipInfo(path, (2026, 9, day, 23, 0, 0)): content for path, content in files.items()}
        (self.folder / name).write_bytes(zipped(files))
        return self.folder / name

    def loose(self, files, name="loose"):
        for path, content in files.items():
            (self.folder / name / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name / path).write_bytes(content)
        return self.folder / name

    def worksheet(self, times=(), groups=(), name="notas.csv", statuses=()):
        """Participants 11 to 14 are students 001 to 004."""
        rows = [
            f'Participante{10 + int(id)},{student.name},{student.email},{dict(groups).get(id, "")},,"10,00",'
            f'"{dict(times).get(id, "-")}",-,"{dict(statuses).get(id, "")}",'
            for id, student in self.course.roster.items()
        ]
        return self.write(name, "\r\n".join([MOODLE_HEADER, *rows, ""]))

    def write(self, name, text):
        (self.folder / name).write_bytes(text.encode("utf-8-sig"))
        return self.folder / name

    def collect(self, source, **options):
        return collect(*self.opened, source, **options)

    def graded(self):
        """Each student's total, after grading. It is None where there is none yet."""
        return {each.student.id: each.total for each in grade_class(*self.opened, jobs=1).standings}

    def submitted(self, student):
        folder = self.root / "submitted" / student / "hw"
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    def kept(self):
        return [path.read_bytes() for path in (self.root / "collected/hw").rglob("*") if path.is_file()]


def moodle(student, file="hw.ipynb"):
    name = {"001": "Simulada Conceição", "002": "Simulado Araújo"}.get(student, "Simulado Xará")
    return f"{name}_{10 + int(student)}_assignsubmission_file/{file}"


def zipped(files):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return output.getvalue()


def unzipped(exported):
    archive = zipfile.ZipFile(io.BytesIO(exported.content))
    return {name: archive.read(name) for name in archive.namelist()}


def said(report, text):
    return any(text in warning for warning in report.warnings)


def column(exported, name, delimiter=","):
    return [row[name] for row in records(exported.content, delimiter)]


def records(content, delimiter=","):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""), delimiter=delimiter))
