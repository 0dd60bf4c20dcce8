"""A seeded state machine: it runs a course through random steps, and compares it with `term_model` after each.

The promises are: (1) people's work is not lost, (2) no grade changes silently, and (3) no key reaches a student who
can still hand in.
"""

import random
import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from gabarito import grader
from support import term_course
from support.platforms import records, unzipped
from support.term_course import ACCOUNTS, IDS, Start, assignment_text, formgrader_shows, opened, type_in_formgrader
from support.term_model import ESSAY, EXERCISE, ITEMS, SHARE_EARNED, Model, Person, Upload

BEGINNING, FAR_AHEAD = datetime(2020, 3, 10, 12), datetime(2120, 3, 10, 12)
# With an offset, a deadline stays where it is when the course's zone changes, and the worksheet's times move.
PAST = [BEGINNING + timedelta(hours=hours, minutes=30) for hours in (2, 9, 500)]
TIMES = [*PAST, *(time.replace(tzinfo=UTC) for time in PAST), FAR_AHEAD, FAR_AHEAD]
OWN_FILES = ("gradebook.db", "roster.csv", "course.toml", "records/hw.json", "assignments/hw.toml")
COMMITTED = ("course.toml", "roster.csv", "nbgrader_config.py", "assignments", "source", "records", "marks")
STEPS = 25
OPENING = ("hand_in", "hand_in", "collect", "grade")
WEIGHTS = {
    "hand_in": 5,
    "collect": 6,
    "assign": 2,
    "grade": 8,
    "set_mark": 5,
    "mark_in_formgrader": 5,
    "generate": 2,
    "edit_points": 2,
    "edit_deadline": 1,
    "edit_extension": 2,
    "edit_release": 2,
    "edit_override": 1,
    "edit_time_zone": 1,
    "edit_source": 1,
    "rename": 2,
    "lose_gradebook": 1,
    "feedback": 3,
    "export": 2,
    "export_feedback": 8,
    "export_over_own_file": 0.5,
    "grade_in_ci": 0.5,
}


def new_model():
    return Model([Person(IDS[0]), Person(IDS[1]), Person(IDS[2], recognised=False)], PAST[1], release_keys=True)


def new_start(folder):
    return Start(folder, new_model())


def same(one, other):
    return one == other if None in (one, other) else abs(one - other) < 1e-5


class Term:
    """Each step returns what it did, or None if it cannot be taken now."""

    def __init__(self, start, folder, seed):
        self.start, self.folder, self.seed = start, folder, seed
        self.root = shutil.copytree(start.root, folder / "course")
        self.model, self.random, self.log = new_model(), random.Random(seed), []
        self.people, self.pick = self.model.people, self.random.choice
        self.clock, self.uploads, self.downloads, self.collected = BEGINNING, {}, [], []
        self.only_in_formgrader = False  # marks were typed there, and no command may have seen them yet

    def run(self):
        try:
            while (done := len(self.log)) < STEPS:
                name = OPENING[done] if done < len(OPENING) else self.random.choices([*WEIGHTS], WEIGHTS.values())[0]
                self.log.append(name)
                if (details := getattr(self, name)()) is None:
                    self.log.pop()
                else:
                    self.log[-1] += f" {details}"
                    self.check()
        except Exception as error:
            error.add_note(f"Sequence {self.seed}:\n  " + "\n  ".join(self.log))
            raise

    def check(self):
        # Reading takes formgrader's marks in. It is done on a copy, so that the next step still meets them fresh.
        root = shutil.copytree(self.root, self.folder / "copy") if self.only_in_formgrader else self.root
        standings = grader.standings(*opened(root))
        assert [each.student.id for each in standings] == [each.id for each in self.people]
        for person, standing in zip(self.people, standings, strict=True):
            expected = self.model.total(person)
            assert same(standing.total, expected), f"{person.id} has {standing.total}, not {expected}"
            assert person.override is not None or (standing.status == "missing") == (not person.counting)
            if self.model.is_current(person):
                assert standing.items[-1].comment == person.comments.get(person.graded.upload.answer(ESSAY), "")
            for item in (EXERCISE, ESSAY):
                if shown := self._in_formgrader(root, person, item):
                    # The page prints the points that the work was graded with.
                    assert shown[1] == person.graded.points[ITEMS.index(item)], f"full credit is {shown[1]}"
                    mark = person.marks.get((item, person.graded.upload.answer(item)))
                    assert same(shown[0], mark and mark * shown[1]), f"formgrader shows {shown} for a share of {mark}"
        if root != self.root:
            shutil.rmtree(root)

    def _in_formgrader(self, root, person, item):
        path = root / "gradebook.db"
        return person.graded and path.exists() and path.stat().st_size and formgrader_shows(root, person.id, item)

    def _check_page(self, person, page):
        assert ('class="solution"' in page) == self.model.may_see_keys(person), f"the keys in {person.id}'s page"
        shown = re.search(r'class="total"><strong>(.*?)<', page)[1]
        assert (shown != "–") == self.model.may_see_scores(person), f"the score in {person.id}'s page"
        if shown != "–" and (total := self.model.total(person)) is not None:
            assert abs(float(shown) - total) < 0.0051, f"{person.id}'s page says {shown}, not {total}"

    def _save_settings(self, details):
        (self.root / "assignments/hw.toml").write_text(assignment_text(self.model))
        return details

    def hand_in(self):
        self.clock += timedelta(hours=3)
        numbers = self.random.sample(range(3), self.pick((1, 2, 3)))
        for number in numbers:
            self.uploads[number] = Upload(self.clock, tuple(self.pick([*SHARE_EARNED[item]]) for item in ITEMS))
        ids, now = [each.id for each in self.people], self.clock + timedelta(hours=1)
        self.downloads.append(term_course.download(self.start, self.folder, self.uploads, ids, now))
        return {ids[number]: self.uploads[number].answers for number in numbers}

    def collect(self):
        download, timed = self.pick([*self.downloads, self.downloads[-1]]), self.random.random() < 0.8
        self.collected.append((download.zip, download.worksheet if timed else None))
        report = grader.collect_submissions(*opened(self.root), download.zip, worksheet=self.collected[-1][1])
        self.model.zone_when_collected = self.model.zone
        for number, upload in download.uploads.items():
            person = self.people[number]
            before = person.counting
            person.collected[upload] = timed or person.collected.get(upload, False)
            assert (person.id in report.replaced) == (before not in (None, person.counting)), report
        assert bool(report.unmatched) == any(each.collected and not each.recognised for each in self.people), report
        return f"download {self.downloads.index(download)}, {'with' if timed else 'without'} its worksheet"

    def assign(self):
        if (person := self.people[2]).recognised or not person.collected:
            return None
        (label,) = grader.collect_submissions(*opened(self.root)).unmatched
        grader.collect_submissions(*opened(self.root), assign={label: person.id})
        person.recognised, self.model.zone_when_collected = True, self.model.zone
        return person.id

    def grade(self):
        force = self.random.random() < 0.2
        changes = {each.student: each for each in grader.grade_class(*opened(self.root), jobs=1, force=force).changes}
        for person in self.people:
            was_graded, before = person.graded, person.graded and person.total_under(*person.rules_when_graded)
            person.graded = self.model.basis(person)
            person.rules_when_graded = person.graded and self.model.rules(person)
            after, change = self.model.total(person), changes.get(person.id)
            if was_graded and before is not None and not same(before, after):
                assert change and change.reasons, f"{person.id} went from {before} to {after} without a word"
            if change:
                assert same(change.before if change.was_final else None, before), (change, before)
                assert same(change.after if change.is_final else None, after), (change, after)
        self.only_in_formgrader = False
        return "--force" * force

    def set_mark(self):
        person, item, share = self.pick(self.people), self.pick((ESSAY, ESSAY, EXERCISE)), self.pick((0, 0.5, 1, None))
        if not self.model.is_current(person):
            return None
        grader.set_mark(*opened(self.root), person.id, item, share and share * self.model.points[item])
        person.mark(item, share)
        if comment := self.pick(("", f"Comment {len(self.log)}")):
            grader.set_comment(*opened(self.root), person.id, ESSAY, comment)
            person.comments[person.graded.upload.answer(ESSAY)] = comment
        return person.id, item, share, comment

    def mark_in_formgrader(self):
        person, item, share = self.pick(self.people), self.pick((ESSAY, ESSAY, EXERCISE)), self.pick((0, 0.25, 0.75))
        if not (shown := self._in_formgrader(self.root, person, item)):
            return None
        comment = self.pick(("", f"Comment {len(self.log)}")) * (item == ESSAY)
        type_in_formgrader(self.root, person.id, item, share * shown[1], comment)
        person.mark(item, share)
        if comment:
            person.comments[person.graded.upload.answer(ESSAY)] = comment
        self.only_in_formgrader = True
        return person.id, item, f"{share} of {shown[1]}", comment

    def generate(self):
        assert not grader.generate(*opened(self.root)).newcomers
        for person in self.people:
            files = {path.name for path in (self.root / "handouts/hw" / person.id).iterdir()}
            assert files == {"hw.ipynb", *["solutions.txt"] * self.model.extra_file}, files
        return ""

    def edit_points(self):
        self.model.points[self.pick((*ITEMS, ESSAY))] = self.pick((1, 2.5, 4, 10))
        self._save_settings("")
        # Points are printed on the handouts, so an instructor often generates again.
        return self.model.points, self.random.random() < 0.5 and self.generate() + "generated"

    def edit_deadline(self):
        self.model.due = self.pick(TIMES)
        return self._save_settings(self.model.due)

    def edit_extension(self):
        person = self.pick(self.people)
        person.extension = self.pick([*TIMES, FAR_AHEAD, None, None])
        return self._save_settings(f"{person.id} {person.extension}")

    def edit_release(self):
        self.model.release_keys = self.pick((True, True, False, BEGINNING, FAR_AHEAD))
        self.model.resubmission = self.pick((True, False))
        return self._save_settings(f"{self.model.release_keys}, resubmission {self.model.resubmission}")

    def edit_override(self):
        person = self.pick(self.people)
        person.override = self.pick((None, 7))
        return self._save_settings(f"{person.id} {person.override}")

    def edit_time_zone(self):
        self.model.zone = self.pick(("UTC", "America/Sao_Paulo", "Asia/Tokyo", "America/Los_Angeles"))
        (self.root / "course.toml").write_text(f'timezone = "{self.model.zone}"')
        return self.model.zone

    def edit_source(self):
        path = self.root / "source/hw/solutions.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        self.model.extra_file = not path.exists()
        path.write_text("Left here by mistake.") if self.model.extra_file else path.unlink()
        return self.model.extra_file, self.generate()

    def rename(self):
        """The new id may be one that this student or another had before."""
        person, taken = self.pick(self.people), {each.id for each in self.people}
        old, person.id = person.id, self.pick([id for id in (*IDS, "n001", "n002") if id not in taken])
        grader.rename_student(grader.Course(self.root), old, person.id)
        return f"{old} to {person.id}"

    def lose_gradebook(self):
        # Without our nbgrader_config.py, what is typed in formgrader reaches `marks/` only with the next command.
        grader.standings(*opened(self.root))
        self.only_in_formgrader = False
        (self.root / "gradebook.db").unlink(missing_ok=True)
        return ""

    def feedback(self):
        grader.write_feedback(*opened(self.root))
        for person in self.people:
            path = self.root / "feedback" / person.id / "hw/hw.html"
            assert path.exists() == self.model.is_current(person)
            if path.exists():
                self._check_page(person, path.read_text("utf-8"))
        return ""

    def export(self):
        exported = grader.export(*opened(self.root), "csv")
        for person, row in zip(self.people, records(exported.content), strict=True):
            total = float(row["score"]) if row["score"] else None
            assert row["id"] == person.id and same(total, self.model.total(person)), row
            assert total is not None or person.id in " ".join(exported.warnings)
        if worksheet := next((sheet for _, sheet in self.collected if sheet), None):
            rows = records(grader.export(*opened(self.root), "moodle", worksheet=worksheet).content)
            for person, row in zip(self.people, rows, strict=True):
                if person.counting and self.model.is_current(person) and not self.model.may_see_scores(person):
                    assert not row["Grade"], row
                elif person.counting and (total := self.model.total(person)) is not None:
                    scaled = min(10 * total / sum(self.model.points.values()), 10)
                    assert abs(float(row["Grade"]) - scaled) < 0.0051, (row, scaled)
                elif person.override is None:
                    assert not row["Grade"], row
        return ""

    def export_feedback(self):
        """The pages may have been written many steps ago."""
        current = [each for each in self.people if self.model.is_current(each)]
        written = [each for each in current if (self.root / "feedback" / each.id / "hw/hw.html").exists()]
        if not written or not any(sheet for _, sheet in self.collected):
            return None
        pages = unzipped(grader.export(*opened(self.root), "moodle-feedback"))
        assert len(pages) == len(written), [*pages]
        for name, page in pages.items():
            person = self.people[ACCOUNTS.index(name.partition("_")[0])]
            assert f"({person.id})" in page.decode(), f"{name} is not the page of {person.id}"
            self._check_page(person, page.decode())
        return ""

    def export_over_own_file(self):
        path = self.root / self.pick(OWN_FILES)
        exported = grader.export(*opened(self.root), "csv")
        before = path.exists() and path.read_bytes()
        with pytest.raises(grader.InputError, match="course's own"):
            exported.save(path)
        assert (path.exists() and path.read_bytes()) == before
        return path.name

    def grade_in_ci(self):
        """A clone with the secret and the downloads gives the same totals."""
        self.grade()
        clone = self.folder / f"clone-{len(self.log)}"
        clone.mkdir()
        for path in (self.root / name for name in (*COMMITTED, ".gabarito-secret")):
            if path.exists():
                (shutil.copytree if path.is_dir() else shutil.copy)(path, clone / path.name)
        for source, worksheet in dict.fromkeys(self.collected):
            grader.collect_submissions(*opened(clone), source, worksheet=worksheet)
        for person, standing in zip(self.people, grader.grade_class(*opened(clone), jobs=1).standings, strict=True):
            assert same(standing.total, self.model.total(person)), f"in CI, {person.id} has {standing.total}"
        return ""
