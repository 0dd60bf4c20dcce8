"""Reads simulated scans: misreadings, held sheets, speed beside Auto Multiple Choice, memory, key presses and pages.

    python benchmarks/scans.py FOLDER [accuracy] [speed] [memory] [effort]

The piles are drawn by `held_out_scans.py`, which shares no code with the simulator of the tests. Drawing them takes
minutes, so they are kept in FOLDER. The speed part needs Debian's auto-multiple-choice.
"""

import argparse
import io
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

import cv2
import held_out_scans as simulator
import numpy as np
import pypdfium2
from timing import peak_megabytes, seconds

from gabarito.grader import Course, collect_scans, create_course, hand_out
from gabarito.grader.assign.paper.geometry import Bubble
from gabarito.grader.assign.paper.printed import read_printed
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.collect.scans.sorting import Query, Sorted
from gabarito.grader.course.cores import on_all_cores
from gabarito.grader.course.course import SECRET_FILE
from gabarito.grader.course.files import write_file
from gabarito.grader.simulation import write_simulated_roster

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.scans import DOUBTFUL, blank_page, intents, is_misread


def items(*uses: str) -> str:
    blocks = (
        f'use = "true_false"\nid = "{use}"\ntopic = "{use[3:]}"' if use[:3] == "tf_" else f'use = "{use}"'
        for use in uses
    )
    return "".join(f"[[item]]\n{each}\n" for each in blocks)


EXERCISES, BLOCKS = ("split_diagnostic", "follow_the_path"), ("tf_impurity", "tf_entropy", "tf_pruning")
# One answer page: 18 boxes with bubbles, 8 for numbers and a frame.
SHEET = items(*EXERCISES, "spot_overfitting", *BLOCKS, "essay_error_rate") + "answer_lines = 6\n"
# As one typed exam, it took 8 pages.
EXAM_OF_29 = items(
    *EXERCISES, "customer_split", "grow_two_levels", *BLOCKS[:2], "gini", "best_split", "essay_error_rate"
)
# How each pile is scanned, how many sheets it has, and how many boxes of each are hard to read on purpose.
PILES = {
    "feeder": (simulator.fed, 400, 0),
    "phone": (simulator.photographed, 400, 0),
    "feeder-doubtful": (simulator.fed, 100, 5),
    "phone-doubtful": (simulator.photographed, 100, 5),
    "black-and-white": (partial(simulator.fed, two_tone=True), 50, 5),
}
STUDENTS = 400


def printed_course(root: Path, assignment: str, students: int) -> Course:
    if not (root / "handouts/hw/hw-print.pdf").exists():
        shutil.rmtree(root, ignore_errors=True)
        create_course(root)
        (root / SECRET_FILE).write_text("a secret for the benchmark")
        write_simulated_roster(root, students)
        (root / "assignments/hw.toml").write_text(assignment)
        hand_out(course := Course(root), course.assignment("hw"), pdf=True, solutions=students < STUDENTS)
    for made in ("collected", "submitted", "readings"):
        shutil.rmtree(root / made, ignore_errors=True)
    return Course(root)


class Piles:
    def __init__(self, folder: Path, seed: int, timed_pages: int = STUDENTS) -> None:
        self.folder, self.seed, self.timed_pages = folder, seed, timed_pages
        self.students = [*self.course().roster]
        ((self.page,),) = read_printed(self.course(), "hw").layouts.values()

    def course(self) -> Course:
        """With nothing collected."""
        return printed_course(self.folder / "course", SHEET, STUDENTS)

    def intents(self, name: str, index: int):
        rng = np.random.default_rng([self.seed, [*PILES].index(name), index])
        return intents(self.page, rng, PILES[name][2]), rng

    def pile(self, name: str) -> Path:
        if not (folder := self.folder / f"{name}-{self.seed}").exists():
            (unfinished := folder.with_suffix(".partial")).mkdir(exist_ok=True)
            [*on_all_cores(partial(self._draw, name, unfinished), range(PILES[name][1]))]
            unfinished.rename(folder)
        return folder

    def _draw(self, name: str, folder: Path, index: int) -> None:
        if (path := folder / f"{index:04}.{'tif' if name == 'black-and-white' else 'jpg'}").exists():
            return
        pdf, (made, rng) = self.folder / f"course/handouts/hw/{self.students[index]}/hw.pdf", self.intents(name, index)
        sheet = simulator.written_on(blank_page(pdf, len(pypdfium2.PdfDocument(pdf)) - 1), self.page, made, rng)
        write_file(path, PILES[name][0](sheet, rng))


def accuracy(piles: Piles) -> None:
    print(f"Simulated sheets, seed {piles.seed}. A sheet is held if anything but its handwriting waits for a person.")
    for name, (_, count, _) in PILES.items():
        pile, course = piles.pile(name), piles.course()
        collect_scans(course, assignment := course.assignment("hw"), pile)
        scans, tally, reasons, acts, held = Sorted(course, assignment), Counter(), Counter(), Counter(), Counter()
        for index, student in enumerate(piles.students[:count]):
            made, doubts = piles.intents(name, index)[0], set()
            for exam in scans.of_student.get(student, []):
                for place in piles.page.places:
                    found, intent = exam.found(1, place), made[place.key]
                    state = found.why if isinstance(found, Query) else found.state
                    doubts |= {state} - {"blank", "marked", "written"}
                    misread = not isinstance(found, Query) and is_misread(place, intent, found)
                    tally.update(boxes=1, misread=misread)
                    acts.update([intent.act])
                    held.update([intent.act] * isinstance(found, Query))
                    tally["empty"] += intent.act == "blank" and not place.bubbles
                    tally["empty known"] += intent.act == "blank" and not place.bubbles and state == "blank"
                    if misread:
                        print(f"  MISREAD: sheet {index}, box {place.label}: {intent.act} as {found}")
            doubts |= set() if student in scans.of_student else {"unknown"}
            tally["held"] += bool(doubts)
            reasons.update(doubts)
        print(
            f"{name:16} {count} sheets, {tally['boxes']} boxes: {tally['misread']} misread; {tally['held']} held "
            f"({tally['held'] / count:.1%}) {dict(reasons)}; "
            f"{tally['empty known']} of {tally['empty']} empty boxes recognised",
            *(f"; {held[act]} of {acts[act]} {act} held" for act in DOUBTFUL if acts[act]),
            sep="",
        )


def as_pdf(pile: Path, count: int) -> Path:
    """As a feeder would save it."""
    if not (path := pile.with_name(f"{pile.name}-{count}.pdf")).exists():
        document = pypdfium2.PdfDocument.new()
        for picture in sorted(pile.iterdir())[:count]:
            image, page = pypdfium2.PdfImage.new(document), document.new_page(595, 842)
            image.load_jpeg(io.BytesIO(picture.read_bytes()), inline=True)
            image.set_matrix(pypdfium2.PdfMatrix().scale(595, 842))
            page.insert_obj(image)
            page.gen_content()
        document.save(path)
    return path


def amc(project: Path, *arguments: str) -> None:
    subprocess.run(["auto-multiple-choice", *arguments], cwd=project, check=True, capture_output=True)


def amc_project(project: Path, count: int) -> None:
    """AMC's own sheets with as many boxes to tick as ours, through the same simulated hand and feeder."""
    shutil.rmtree(project, ignore_errors=True)
    for folder in ("data", "scans"):
        (project / folder).mkdir(parents=True)
    questions = "".join(
        rf"\begin{{question}}{{q{number}}}\begin{{choiceshoriz}}[o]\correctchoice{{A}}"
        + r"\wrongchoice{B}" * (options - 1)
        + "\\end{choiceshoriz}\\end{question}\n"
        for number, options in enumerate([2] * 13 + [3, 5, 5, 5, 5])
    )
    (project / "exam.tex").write_text(
        r"\documentclass[a4paper]{article}\usepackage{automultiplechoice}\usepackage{multicol}\begin{document}"
        rf"\onecopy{{{count}}}{{\begin{{multicols}}{{2}}{questions}\end{{multicols}}\clearpage}}\end{{document}}"
    )
    amc(project, "prepare", "--mode", "s", "--with", "pdflatex", "--prefix", "./", "--data", "data",
        "--out-sujet", "exam.pdf", "--out-calage", "exam.xy", "exam.tex")  # fmt: skip
    amc(project, "meptex", "--src", "exam.xy", "--data", "data")
    query = "SELECT (xmin + xmax) / 2, (ymin + ymax) / 2 FROM layout_box WHERE student = 1 AND answer = 1"
    centres = np.array(sqlite3.connect(project / "data/layout.sqlite").execute(query).fetchall()) * 25.4 / 300

    def draw(index: int) -> None:
        blank, rng = blank_page(project / "exam.pdf", index), np.random.default_rng(index)
        hand = simulator.Hand(blank.shape, rng)
        for x, y in centres:
            hand.mark(Bubble(x, y, "", ""), hand.dark)
        (project / f"scans/{index:04}.jpg").write_bytes(simulator.fed(blank / np.float32(255) * (1 - hand.ink), rng))

    [*on_all_cores(draw, range(count))]
    (project / "scans.txt").write_text("".join(f"{path}\n" for path in sorted(project.glob("scans/*"))))


def speed(piles: Piles) -> None:
    count, pile = piles.timed_pages, piles.folder / "timed"
    pdf, project = as_pdf(piles.pile("feeder"), count), piles.folder / f"amc-{count}"
    shutil.rmtree(pile, ignore_errors=True)
    pile.mkdir()
    for picture in sorted(piles.pile("feeder").iterdir())[:count]:
        shutil.copy(picture, pile)
    if shutil.which("auto-multiple-choice") and not (project / "scans.txt").exists():
        amc_project(project, count)
    print(f"{count} simulated pages at 200 dpi, as whole commands on all cores:")

    def timed(name: str, run) -> float:
        began, cpu = time.perf_counter(), sum(os.times()[2:4])
        run()
        rate, cpu = count / (time.perf_counter() - began), sum(os.times()[2:4]) - cpu
        print(f"  {name:38} {rate:5.1f} pages a second, {1000 * cpu / count:4.0f} ms of CPU a page")
        return rate

    ours = timed(
        "gabarito collect, a folder of JPEGs", partial(seconds, piles.course().root, f"gabarito collect hw {pile}")
    )
    timed("gabarito collect, one PDF", partial(seconds, piles.course().root, f"gabarito collect hw {pdf}"))
    if not shutil.which("auto-multiple-choice"):
        return print("  auto-multiple-choice is not installed.")
    (project / "data/capture.sqlite").unlink(missing_ok=True)
    shutil.rmtree(project / "cr", ignore_errors=True)
    (project / "cr/zooms").mkdir(parents=True)
    analyse = ("analyse", "--projet", str(project), "--n-procs", "0", "--try-three", "--liste-fichiers", "scans.txt")
    theirs = timed("auto-multiple-choice analyse, JPEGs", partial(amc, project, *analyse))
    ((read,),) = sqlite3.connect(project / "data/capture.sqlite").execute("SELECT count(*) FROM capture_page")
    print(f"  AMC recognised {read} of its pages. Gabarito is {ours / theirs:.1f} times as fast.")


def memory(piles: Piles) -> None:
    for count in (piles.timed_pages // 4, piles.timed_pages):
        pdf = as_pdf(piles.pile("feeder"), count)
        peak = peak_megabytes(piles.course().root, f"gabarito collect hw {pdf}")
        print(f"{count} pages in one PDF: {peak:.0f} MB at most")


def effort(piles: Piles) -> None:
    """Counts key presses for short answers. Essays and tasks are marked in either case."""
    course = printed_course(piles.folder / "exam", EXAM_OF_29, 120)
    sheets, printed = Sheets(course, course.assignment("hw")), read_printed(course, "hw")
    exams = [(each.owner, printed.pages(id)) for id, each in printed.exams.items() if each.owner in course.roster]
    keys = [
        ({question.id: question.key() for question in sheets.of(owner)}, [p for page in pages for p in page.places])
        for owner, pages in exams
    ]
    short = [(key[each.item][each.field], each.bubbles) for key, places in keys for each in places if each.field]
    written = [len(text) + 1 for text, bubbles in short if not bubbles]
    print(f"120 students, {len(keys[0][1])} boxes each, of which {len(written) // 120} are handwritten short answers.")
    print(f"  typed into the spreadsheet, with a Tab after each: {sum(len(text) + 1 for text, _ in short)} key presses")
    for share in (1, 0.7, 0.5):
        presses = share * len(written) + (1 - share) * sum(written)
        print(f"  scanned, if {share:.0%} of the handwritten answers are the key: {presses:.0f} key presses")
    pages, with_backs = (
        len(pypdfium2.PdfDocument(course.handout_folder("hw") / name))
        for name in ("hw-print-one-sided.pdf", "hw-print.pdf")
    )
    to_scan = sum(len(each) for _, each in exams)
    print(f"  {pages} pages to print, on {with_backs // 2} sheets if on both sides; {to_scan} to scan")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (accuracy, speed, memory, effort)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=[*parts], help=", ".join(parts))
    parser.add_argument("--seed", type=int, default=13, help="1 to 12 were used to find faults in the reader")
    parser.add_argument("--pages", type=int, default=STUDENTS, help=f"to time, up to {STUDENTS}")
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    made = Piles(arguments.folder.resolve(), arguments.seed, arguments.pages)
    for name in arguments.parts:
        parts[name](made)
