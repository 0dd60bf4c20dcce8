"""A paper exam, and a typist for its spreadsheet."""

import openpyxl

from gabarito.grader.assign.generate import generate
from gabarito.grader.assign.paper import write_exams

EXAM = """
title = "Midterm"

[[item]]
use = "split_diagnostic"
points = 7

[[item]]
use = "true_false"
topic = "impurity"

[[item]]
use = "best_split"
points = 3

[[item]]
use = "essay_identifier_gain"
points = 2
"""


def print_exam(course, **options):
    """The file to print, the keys and the spreadsheet."""
    assignment = course.assignment("hw")
    return write_exams(course, assignment, generate(course, assignment, **options).sheets)


def type_in(path, rows):
    """`rows` gives, by student, what to put under each header."""
    book = openpyxl.load_workbook(path)
    header, *lines = book.worksheets[0].iter_rows()
    for line in lines:
        cells = {title.value: cell for title, cell in zip(header, line, strict=True)}
        for title, value in rows.get(line[0].value, {}).items():
            cells[title].value = value
    book.save(path)
