"""Marks simulated essays in real Chromium, against `gabarito serve`: python benchmarks/marking.py

It times the next answer in a class of 3,000, and then has three markers mark 300 essays while the server is killed.
`--picture docs/images/marking.png` only takes the picture of the page.
"""

import argparse
import asyncio
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
from playwright.async_api import Browser, Page, async_playwright
from timing import BIN, ENVIRONMENT

from gabarito.grader import Course, create_course, generate, grade_class, standings
from gabarito.grader.assign.notebook import handout, right_answers
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.course.cores import on_all_cores
from gabarito.grader.desk.desk import Desk
from gabarito.grader.desk.links import Holder
from gabarito.grader.keep.mark_files import MarkFiles
from gabarito.grader.simulation import write_simulated_roster

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support.courses import hand_in
from support.essays import ESSAY, ESSAYS, essay

SCORES = {"1": 2, "2": 1.2, "3": 1.2, "4": 1.6, "5": 0}  # what each key gives
# From the press of Enter to the frame after the next answer is in the page.
STOPWATCH = """() => {
  window.times = [];
  addEventListener("keydown", (event) => event.key === "Enter" && (window.pressed = event.timeStamp), true);
  const stop = () => requestAnimationFrame(() => setTimeout(() => times.push(performance.now() - pressed)));
  new MutationObserver(stop).observe(document.getElementById("work"), { attributeFilter: ["data-handle"] });
}"""


class Served:
    def __init__(self, root: Path, students: int) -> None:
        create_course(root)
        write_simulated_roster(root, students)
        (root / "assignments/hw.toml").write_text(f'title = "Decision trees"\n{ESSAYS}')
        self.course = Course(root)
        self.hw, self.port = self.course.assignment("hw"), 0
        generate(self.course, self.hw)
        self.sheets = Sheets(self.course, self.hw)
        list(on_all_cores(self.write, list(enumerate(self.course.roster))))
        grade_class(self.course, self.hw)
        self.desk = Desk(root)

    def write(self, numbered: tuple[int, str]) -> None:
        number, id = numbered
        answers = right_answers(questions := self.sheets.of(id)) | {ESSAY: essay(number)}
        hand_in(self.course, id, handout(self.hw, self.course.roster[id], questions, answers))

    def __enter__(self) -> "Served":
        command = [BIN / "gabarito", "serve", "--port", str(self.port), "--jobs", "1"]
        self.process = subprocess.Popen(command, cwd=self.course.root, env=ENVIRONMENT, stdout=subprocess.PIPE)
        self.port = int(re.search(rb":(\d+)", self.process.stdout.readline())[1])
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()

    async def marker(self, browser: Browser, name: str) -> Page:
        page = await browser.new_page(viewport={"width": 1440, "height": 860})
        page.set_default_timeout(60_000)
        await page.goto(f"http://127.0.0.1:{self.port}/signin#{self.desk.links.token(Holder('marker', name))}")
        await page.click("a.primary")
        await page.wait_for_selector("#rubric")
        return page


async def mark(page: Page, *keys: str) -> str:
    """Returns the handle of the answer that was marked, once the next is on the screen."""
    handle = await page.get_attribute("#work", "data-handle")
    for key in (*keys, "Enter"):
        await page.keyboard.press(key)
    await page.wait_for_function("handle => byId('work').dataset.handle !== handle", arg=handle)
    return handle


async def speed(browser: Browser, served: Served) -> None:
    began = time.perf_counter()
    page = await served.marker(browser, "marker 1")
    print(f"First answer after the server starts: {time.perf_counter() - began:.1f} s")
    await page.evaluate(STOPWATCH)
    for pause in (0.3, 0):
        for _ in range(60):
            await asyncio.sleep(pause)
            await mark(page, "1")
        await page.wait_for_function("() => times.length === 60")
        times = await page.evaluate("times.splice(0)")
        median, high, most = np.percentile(times, [50, 95, 100])
        print(f"Next answer, reading each for {pause} s: median {median:.0f} ms, 95% {high:.0f} ms, most {most:.0f} ms")
    await page.wait_for_function("() => !isUnsaved")
    marked = sum(each.status == "graded" for each in standings(served.course, served.hw))
    print(f"240 key presses marked {marked} essays.")
    await page.close()


async def kills(browser: Browser, served: Served, times: int) -> None:
    pressed: list[tuple[str, str, str]] = []

    async def work(name: str, page: Page) -> None:
        choose = random.Random(name).choice
        while await page.get_attribute("#work", "data-handle"):
            pressed.append((await mark(page, key := choose([*SCORES])), name, key))
        await page.wait_for_function("() => !isUnsaved")

    async def kill() -> None:
        for turn in range(1, times + 1):
            while len(pressed) < turn * len(served.course.roster) / (times + 1):
                await asyncio.sleep(0.007)
            served.process.kill()
            served.process.wait()
            await asyncio.to_thread(served.__enter__)

    pages = {name: await served.marker(browser, name) for name in ("marker 1", "marker 2", "marker 3")}
    began = time.perf_counter()
    await asyncio.gather(kill(), *(work(name, page) for name, page in pages.items()))
    answers = served.desk.marking.questions(served.desk.live.view().offered["hw"])[ESSAY].answers()
    files, wanted = MarkFiles(served.course, "hw"), {answers[each].student: (name, key) for each, name, key in pressed}
    scores = {each.student.id: each.items[1].score for each in standings(served.course, served.hw)}
    lost = sum(id not in wanted or scores[id] != SCORES[wanted[id][1]] for id in scores)
    twice = len(pressed) - len(wanted) + sum(len(files.of(id)) > 1 for id in scores)
    with closing(sqlite3.connect(served.course.root / "gradebook.db")) as gradebook:
        shown = gradebook.execute("SELECT manual_score FROM grade WHERE manual_score IS NOT NULL").fetchall()
    print(
        f"{len(scores)} essays, {times} kills, {time.perf_counter() - began:.0f} s: {lost} lost, {twice} given twice."
    )
    print(f"By marker: {dict(Counter(name for _, name, _ in pressed))}")
    print(f"Formgrader has the same scores: {Counter(each for (each,) in shown) == Counter(scores.values())}")


async def picture(browser: Browser, served: Served, path: Path) -> None:
    page = await served.marker(browser, "marker 1")
    comments = ["Show the class counts of both children.", "Good example. What about pruning?"]
    for number in range(200):
        text = await page.inner_text("#work")
        faults = {"2": "harder to compute", "3": "many data sets", "4": "stops too early"}
        keys = [key for key, words in faults.items() if words in text] or ["1"]
        if number > 20 and keys == ["4"] and "piecewise" in text and "80 positives" in text:
            break
        if comments:
            await page.fill("[name=comment]", comments.pop())
            await page.keyboard.press("Escape")
        await mark(page, *keys)
    await page.keyboard.press("4")
    await page.wait_for_function("() => !isUnsaved")
    await page.screenshot(path=path)


async def main(options: argparse.Namespace, folder: Path) -> None:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        if options.picture:
            with Served(folder / "picture", 200) as served:
                return await picture(browser, served, options.picture)
        if options.students:
            with Served(folder / "large", options.students) as served:
                await speed(browser, served)
        if options.kills:
            with Served(folder / "killed", 300) as served:
                await kills(browser, served, options.kills)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=3000, help="in the timed class; 0 skips it")
    parser.add_argument("--kills", type=int, default=3, help="0 skips that part")
    parser.add_argument("--picture", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(parser.parse_args(), Path(folder)))
