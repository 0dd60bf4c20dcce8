"""Takes in a pile of scans: keeps the files, reads their pages on all cores, and stores what was found."""

import hashlib
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from gabarito.errors import InputError
from gabarito.grader.assign.paper.page_codes import PageCode, assignment_code
from gabarito.grader.assign.paper.printed import read_printed
from gabarito.grader.collect.scans.applying import Applying
from gabarito.grader.collect.scans.boxes import alike, alike_but_for_greys, evenly_lit, is_empty_page, read_boxes
from gabarito.grader.collect.scans.files import count_pages, read_pages, without_streaks
from gabarito.grader.collect.scans.locating import Array, Corners, find_codes, flatten, resized, upright
from gabarito.grader.collect.scans.masks import pixels
from gabarito.grader.collect.scans.pile import (
    ORIGINALS,
    Found,
    ScannedPage,
    frame_picture,
    pile_folder,
    read_pile,
    write_pile,
)
from gabarito.grader.collect.scans.sorting import Sorted
from gabarito.grader.collect.scans.sources import scan_files
from gabarito.grader.collect.scans.summary import describe_students, describe_waiting, listed
from gabarito.grader.collect.scans.tones import is_two_tone
from gabarito.grader.collect.scans.trial import describe_trial
from gabarito.grader.course.assignment import Assignment
from gabarito.grader.course.cores import cores, in_workers
from gabarito.grader.course.course import Course
from gabarito.grader.course.files import exclusive, write_file
from gabarito.grader.course.scanned import picture_path
from gabarito.templates.causes import cause

MOST_PAGES = 30_000
_PAGES_A_TASK = 4
_SHOWN_SIDE = 2000  # pixels, of a picture that could not be flattened
_AROUND_A_FRAME = 5.5  # millimetres


class _Task(NamedTuple):
    path: Path
    name: str
    indexes: range
    is_alone: bool  # whether the file has one page


class _Read(NamedTuple):
    pages: list[ScannedPage]
    tally: Counter[str]  # of the pages that are "empty" or of "questions"
    strangers: list[tuple[str, str]]  # for each page with another exam's code: what it is of, and its source


def take_in(course: Course, assignment: Assignment, source: Path, progress: Callable[[int, int], None]) -> list[str]:
    """Returns what to tell the instructor. A pile with a file that cannot be read changes nothing."""
    reader, folder, notes = _Reader(course, assignment), pile_folder(course, assignment), list[str]()
    folder.parent.mkdir(parents=True, exist_ok=True)
    # The course is not locked while pictures are read, since that may take minutes.
    with TemporaryDirectory(prefix=".scans-", dir=folder.parent) as staging:
        reader.folder, known = Path(staging), read_pile(folder).files
        files = _copy_in(source, reader.folder / ORIGINALS, known, notes.append)
        read = reader.read_all(files, progress)
        strangers = _describe_strangers(read.strangers)
        if files and not any(page.exam for page in read.pages) and not read.tally["questions"]:
            raise InputError(cause("scanning.no_code", file=source.name, name=assignment.name, found=strangers))
        trial_pages = sum(page.is_trial for page in read.pages)
        is_trial = bool(trial_pages) and all(page.is_trial for page in read.pages if page.exam)
        # An unknown page among trial sheets is nobody's work either, so it must hold nobody's grade.
        kept = [page for page in read.pages if page.is_trial == is_trial]
        with exclusive(course.root):
            pile = read_pile(folder)
            shutil.copytree(staging, folder, dirs_exist_ok=True, copy_function=shutil.move)
            reader.folder, present = folder, {page.id for page in pile.pages}
            pile.pages += {page.id: page for page in kept if page.id not in present}.values()
            reader.note_repeats(pile.pages, len(present))
            pile.files |= {path.name: name for path, name in files.items()}
            write_pile(folder, pile)
            scans = Sorted(course, assignment)
            notes += Applying(scans).apply()
    if is_trial:
        verdict = describe_trial(course, assignment, read.pages)
        use = [cause("scanning.trial_graded"), *describe_waiting(scans)] if scans.is_trial else []
        return [*verdict, *strangers, *(use or [cause("scanning.trial_not_graded")]), *notes]
    counts = {"questions": read.tally["questions"], "empty": read.tally["empty"], "trial": trial_pages}
    skipped = listed("skipped", (cause(f"scanning.skipped_{what}", count=n) for what, n in counts.items() if n))
    news = cause("scanning.read", count=len(kept)) if files else cause("scanning.collected_before")
    return [news, *skipped, *strangers, *describe_students(scans), *describe_waiting(scans), *notes]


def _describe_strangers(strangers: list[tuple[str, str]]) -> list[str]:
    sources = defaultdict(list)
    for what, source in strangers:
        sources[what].append(source)
    return [line for what, own in sources.items() for line in listed("strangers", own, what=what)]


def _copy_in(source: Path, folder: Path, known: dict[str, str], warn: Callable[[str], None]) -> dict[Path, str]:
    """The new files, each under a name that is made from its content."""
    folder.mkdir()
    files: dict[Path, str] = {}
    with scan_files(source, warn) as entries:
        for entry in entries:
            with (folder / "next").open("w+b") as copy:
                entry.copy_to(copy)
                copy.seek(0)
                digest = hashlib.file_digest(copy, "sha256").hexdigest()[:16]
            path = folder / f"{digest}{Path(entry.path).suffix.lower()}"
            if path.name not in known:
                files.setdefault((folder / "next").replace(path), entry.path)
    (folder / "next").unlink(missing_ok=True)
    return files


class _Reader:
    folder: Path  # where pictures go

    def __init__(self, course: Course, assignment: Assignment) -> None:
        self._printed = read_printed(course, assignment.name)
        self._ours = assignment_code(course.secret, assignment.name)
        self._others = {assignment_code(course.secret, name)[:2]: name for name in course.assignment_names()}
        if not self._printed.exams:
            raise InputError(
                f"{assignment.path}: it has no answer pages that can be scanned. They come from `gabarito generate "
                f"{assignment.name} --pdf`. The answers of an exam from version 0.1.0 go in its spreadsheet."
            )

    def read_all(self, files: dict[Path, str], progress: Callable[[int, int], None]) -> _Read:
        tasks, total = [], 0
        for path, name in files.items():
            count = count_pages(path, name)
            if (total := total + count) > MOST_PAGES:
                raise InputError(f"{name}: it takes the pile over {MOST_PAGES} pages. Collect it in parts.")
            starts = range(0, count, _PAGES_A_TASK)
            tasks += [_Task(path, name, range(count)[at : at + _PAGES_A_TASK], count == 1) for at in starts]
        done, finished = 0, {}
        progress(done, total)
        with _one_thread(), closing(in_workers(self._worker, [*enumerate(tasks)], cores())) as outcomes:
            for index, read in outcomes:
                finished[index] = read
                progress(done := done + len(tasks[index].indexes), total)
        ordered = [finished[index] for index in range(len(tasks))]
        return _Read(
            [page for each in ordered for page in each.pages],
            sum((each.tally for each in ordered), Counter()),
            [stranger for each in ordered for stranger in each.strangers],
        )

    @contextmanager
    def _worker(self) -> Iterator[Callable[[tuple[int, _Task]], tuple[int, _Read]]]:
        yield lambda numbered: (numbered[0], self._read(numbered[1]))

    def _read(self, task: _Task) -> _Read:
        read = _Read([], Counter(), [])
        for index, picture in zip(task.indexes, read_pages(task.path, task.name, task.indexes), strict=True):
            id, source = f"{task.path.stem}-{index + 1}", task.name + ("" if task.is_alone else f" p. {index + 1}")
            codes = find_codes(picture)
            ours = sorted(code for code in codes if self._is_answer_page(code))
            for count, code in enumerate(ours):  # A photograph may have several pages.
                page = ScannedPage(id + "+" * count, source, code.exam, code.page, code.is_trial)
                read.pages.append(self._read_page(page, picture, codes[code]))
            if ours:
                continue
            if codes.keys() == {self._ours}:
                read.tally["questions"] += 1
            elif not codes and is_empty_page(picture):
                read.tally["empty"] += 1
            else:
                read.strangers.extend((what, source) for what in sorted({*map(self._describe, codes)}))
                # A page that says it is of another exam cannot be anybody's work in this one.
                if not codes or any(code[:2] == self._ours[:2] for code in codes):
                    read.pages.append(ScannedPage(id, source))
                    self._keep(id, picture)
        return read

    def _is_answer_page(self, code: PageCode) -> bool:
        is_printed = code[:2] == self._ours[:2] and code.exam in self._printed.exams
        return is_printed and 0 < code.page <= len(self._printed.pages(code.exam))

    def _describe(self, code: PageCode) -> str:
        if code[:2] == self._ours[:2]:
            return cause("scanning.of_lost_printing")
        name = self._others.get(code[:2])
        return cause("scanning.of_assignment", name=name) if name else cause("scanning.of_another_course")

    def _read_page(self, page: ScannedPage, picture: Array, corners: Corners) -> ScannedPage:
        printed = self._printed.pages(page.exam)[page.page - 1]
        flat = flatten(without_streaks(picture), printed, corners)
        if flat is None:
            page.boxes = {place.key: Found("unseen") for place in printed.places}
            self._keep(page.id, upright(picture, corners))
            return page
        page.is_flat, page.is_two_tone = True, is_two_tone(picture, flat, printed)
        page.boxes = read_boxes(flat, printed, page.is_two_tone)
        self._keep(page.id, flat)
        for place in (place for place in printed.places if not place.field):
            self._keep(frame_picture(page, place.label), evenly_lit(flat[pixels(place.rect.grown(_AROUND_A_FRAME))]))
        return page

    def _keep(self, name: str, picture: Array) -> None:
        if max(picture.shape) > _SHOWN_SIDE:
            picture = resized(picture, _SHOWN_SIDE / max(picture.shape))
        _, jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 75])
        write_file(picture_path(self.folder, name), jpeg.tobytes())

    def note_repeats(self, pages: list[ScannedPage], first_new: int) -> None:
        """Compares each new page with the earlier scans of it."""
        earlier: dict[tuple[str, int, bool], list[ScannedPage]] = {}
        for index, page in ((index, page) for index, page in enumerate(pages) if page.is_flat):
            same = earlier.setdefault((page.exam, page.page, page.is_trial), [])
            for other in same if index >= first_new else ():
                self._compare(page, other)
            same.append(page)

    def _compare(self, new: ScannedPage, old: ScannedPage) -> None:
        """Where they agree, the one in grey counts, or else the old one."""
        spare, kept = (old, new) if old.is_two_tone and not new.is_two_tone else (new, old)
        one, other = (np.asarray(Image.open(picture_path(self.folder, each.id))) for each in (spare, kept))
        printed = self._printed.pages(new.exam)[new.page - 1]
        if new.is_two_tone == old.is_two_tone:
            keys = [key for key in alike(one, other, printed) if new.boxes[key] == old.boxes[key]]
        else:
            keys = alike_but_for_greys(one, other, printed)
        spare.repeats += [key for key in keys if key not in spare.repeats]


@contextmanager
def _one_thread() -> Iterator[None]:
    """Pages are spread over the cores, so the libraries' own threads would only get in each other's way."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(0)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(before)
