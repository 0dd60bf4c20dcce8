"""A printed exam, and the simulated people who sit it, scan it and read what waits."""

import io
import shutil

import cv2
import numpy as np
import openpyxl

from gabarito import grader
from gabarito.grader.collect.scans.sorting import Sorted
from gabarito.grader.course.course import Course
from support import scans
from support.courses import questions_of
from support.scans import SCALE, Intent

EXAM = """
[[item]]
use = "committee_vote"
points = 5
[[item]]
use = "true_false"
topic = "impurity"
[[item]]
use = "essay_error_rate"
answer_lines = 25
"""
ESSAY, SPARE = "essay_error_rate", "spare/1"


class Paper:
    def __init__(self, printed, folder):
        original, self.blanks, self.layout = printed
        self.course, self.folder, self.piles = Course(shutil.copytree(original.root, folder / "course")), folder, 0
        self.places = {place.label: place for page in self.layout for place in page.places}

    @property
    def hw(self):
        return self.course.assignment("hw")

    def page(self, id, number=1, acts=None, seed=1):
        """Rightly answered, but for the boxes in `acts`."""
        keys, made = {each.id: each.key() for each in questions_of(self.course, id)}, {}
        for place in self.layout[number - 1].places:
            key, answers = keys[place.item].get(place.field, "essay"), [each.answer for each in place.bubbles]
            right = answers.index(key) if answers else 0
            act = (acts or {}).get(place.label, "mark" if answers else "write")
            made[place.key] = Intent("mark", 1 - right) if act == "wrong" else Intent(act, right, 1 - right, key)
        rng = np.random.default_rng(seed)
        return scans.written_on(self.blanks[id][number - 1], self.layout[number - 1], made, rng)

    def collect(self, *pages):
        self.piles += 1
        (pile := self.folder / f"pile-{self.piles}").mkdir()
        for index, page in enumerate(pages):
            (pile / f"{index}.jpg").write_bytes(page if isinstance(page, bytes) else cv2.imencode(".jpg", page)[1])
        return "\n".join(grader.collect_scans(self.course, self.hw, pile))

    def waiting(self):
        found = Sorted(self.course, self.hw)
        return sorted(
            (each.place.label if each.place else "", each.why) for each in found.queries() if found.waits(each)
        )

    def read(self, answers, name="readings.xlsx"):
        """Fills in the readings sheet. `answers` is by words of a row's box or of what it says to type."""
        book = openpyxl.load_workbook(io.BytesIO(grader.export(self.course, self.hw, "readings").content))
        for reading, _, _, box, what, _ in book.active.iter_rows(min_row=2):
            reading.value = next(
                (text for part, text in answers.items() if part in f"{box.value} {what.value}"), reading.value
            )
        book.save(self.folder / name)
        return grader.collect_answer_sheet(self.course, self.hw, self.folder / name)

    def scores(self):
        run = grader.grade_class(self.course, self.hw, jobs=1)
        return {each.student.id: [item.score for item in each.items] or each.state for each in run.standings}

    def exported(self):
        rows = grader.export(self.course, self.hw, "csv", missing_as_zero=True).content.decode("utf-8-sig").splitlines()
        total = rows[0].split(",").index("score")
        return [row.split(",")[total] for row in rows[1:]]


def area(rect, margin=1):
    x, y, width, height = (round(SCALE * each) for each in rect.grown(margin))
    return np.s_[y : y + height, x : x + width]
