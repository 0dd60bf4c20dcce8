"""Loads `gabarito serve` from this process, with the `trees` assignment: python benchmarks/server.py

It takes under four minutes on two idle cores. `--students`, `--burst` and `--kills` make it smaller.
"""

import argparse
import http.client
import json
import random
import re
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import psutil
from timing import BIN, ENVIRONMENT

from gabarito.exercises.randomness import stream
from gabarito.grader import Course, create_course, generate, standing
from gabarito.grader.assign.notebook import handout, right_answers
from gabarito.grader.assign.sheet import Sheets
from gabarito.grader.course.cores import on_all_cores
from gabarito.grader.desk.links import INSTRUCTOR, Links
from gabarito.grader.desk.receipts import Receipts
from gabarito.grader.desk.store import Store
from gabarito.grader.simulation import write_simulated_roster


class Served:
    """A simulated class, of whom the first `answering` have a notebook ready, with mistakes in it."""

    def __init__(self, root: Path, students: int, answering: int) -> None:
        create_course(root)
        write_simulated_roster(root, students)
        self.course = course = Course(root)
        self.assignment = course.assignment("trees")
        generate(course, self.assignment)
        self.sheets, self.ids = Sheets(course, self.assignment), list(course.roster)[:answering]
        self.notebooks = dict(zip(self.ids, on_all_cores(self.notebook, self.ids), strict=True))
        self.receipts, links = Receipts(store := Store(root)), Links(store, course)
        self.tokens = dict(zip(self.ids, links.tokens(map(links.of_student, self.ids)), strict=True))
        self.tokens["instructor"] = links.token(INSTRUCTOR)

    def notebook(self, id: str, runaway: bool = False) -> bytes:
        questions, rng = self.sheets.of(id), stream(b"load", id)
        right, ability = right_answers(questions), rng.beta(5, 2)
        answers = {each.id: each.simulated_answer(right[each.id], ability, rng) for each in questions}
        endless = {each.id: code for each in questions if runaway and (code := each.runaway_answer())}
        return handout(self.assignment, self.course.roster[id], questions, answers | endless)

    def start(self) -> None:
        command = [BIN / "gabarito", "serve", "--port", "0"]
        self.process = subprocess.Popen(command, cwd=self.course.root, env=ENVIRONMENT, stdout=subprocess.PIPE)
        self.port = int(re.search(rb":(\d+)", self.process.stdout.readline())[1])

    def ask(self, path: str, headers: dict, body: bytes | None = None) -> tuple[http.client.HTTPResponse, bytes]:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            reply = connection.getresponse()
            content = reply.read()
        assert reply.status < 400, (path, reply.status, content[-300:])
        return reply, content

    def upload(self, id: str, notebook: bytes | None = None) -> str:
        head = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="trees.ipynb"\r\n\r\n'
        headers = {"Authorization": f"Bearer {self.tokens[id]}", "Content-Type": "multipart/form-data; boundary=edge"}
        body = head + (notebook or self.notebooks[id]) + b"\r\n--edge--\r\n"
        return json.loads(self.ask("/api/assignments/trees/submissions", headers, body)[1])["id"]

    def wait(self, id: str, receipt: str, pause: float = 0.03) -> None:
        """Asks less and less often, as the receipt's page does."""
        headers = {"Authorization": f"Bearer {self.tokens[id]}"}
        while json.loads(self.ask(f"/api/submissions/{receipt}", headers)[1])["status"] == "queued":
            time.sleep(pause)
            pause = min(pause * 1.3, 4)

    def feedback(self, id: str) -> None:
        self.wait(id, self.upload(id))

    def drain(self) -> None:
        while self.receipts.queued():
            time.sleep(0.25)

    def cookie(self, id: str) -> dict:
        reply, html = self.ask("/signin", {})
        form = {"token": self.tokens[id], "csrf_token": re.search(rb'csrf_token" value="(.*?)"', html)[1]}
        headers = {"Cookie": reply.getheader("Set-Cookie"), "Content-Type": "application/x-www-form-urlencoded"}
        return {"Cookie": self.ask("/signin", headers, urlencode(form).encode())[0].getheader("Set-Cookie")}

    def family(self) -> list[psutil.Process]:
        return [server := psutil.Process(self.process.pid), *server.children(recursive=True)]

    def lost(self, given: dict[str, str]) -> int:
        """Receipts without their file or result, and students whose grade is not of their last attempt."""
        kept = {receipt: self.receipts.get(receipt) for receipt in given}
        files = {r: self.receipts.files(each) for r, each in kept.items() if each and each.judged}
        count = sum(files.get(receipt) != {"trees.ipynb": self.notebooks[id]} for receipt, id in given.items())
        for id in set(given.values()):
            result = standing(self.course, self.assignment, id).result
            count += (
                not result or result.faulty or result.submitted_at != self.receipts.of("trees", [id])[-1].received_at
            )
        return count


def timed(function, *arguments) -> float:
    began = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - began


def at_a_rate(function, ids: list[str], a_second: float) -> list[float]:
    """Each call is timed from when it was due, so a slow server cannot slow the load down."""

    def call(id: str, due: float) -> float:
        function(id)
        return time.perf_counter() - due

    with ThreadPoolExecutor(len(ids)) as pool:
        began, calls = time.perf_counter(), []
        for index, id in enumerate(ids):
            time.sleep(max((due := began + index / a_second) - time.perf_counter(), 0))
            calls.append(pool.submit(call, id, due))
        return [each.result() for each in calls]


def tell(what: str, seconds: list[float]) -> None:
    median, high, most = np.percentile(seconds, [50, 95, 100])
    print(f"{what}: median {median:.3f} s, 95th percentile {high:.3f} s, longest {most:.3f} s", flush=True)


def burst(served: Served) -> None:
    given, peak, done = {}, [0], threading.Event()

    def sample() -> None:
        while not done.wait(2):
            with suppress(psutil.Error):
                peak.append(sum(each.memory_full_info().pss for each in served.family()))

    threading.Thread(target=sample, daemon=True).start()
    began, size = time.perf_counter(), len(served.ids)
    tell(
        f"Receipts, {size} in 10 s", at_a_rate(lambda id: given.update({served.upload(id): id}), served.ids, size / 10)
    )
    served.drain()
    took = time.perf_counter() - began
    done.set()
    print(f"  last result {took:.1f} s after the first upload; {max(peak) / 2**20:.0f} MB; {served.lost(given)} lost")


def pages(served: Served) -> None:
    students = [served.cookie(id) for id in served.ids[:20]]
    for path in ("", "/trees", "/trees/answers", "/trees/feedback"):
        tell(f"Page /assignments{path}", [timed(served.ask, f"/assignments{path}", each) for each in students])
    staff = served.cookie("instructor")
    for path in ("", "/assignments/trees", "/assignments/trees?q=s01", "/links"):
        tell(f"Page /staff{path}", [timed(served.ask, f"/staff{path}", staff) for _ in range(10)])


def kills(served: Served, count: int) -> None:
    given, done, rng = {}, threading.Event(), random.Random(0)

    def hand_in() -> None:
        while not done.wait(0.25):
            with suppress(OSError, http.client.HTTPException):
                id = rng.choice(served.ids)
                given[served.upload(id)] = id

    served.start()
    clients = [threading.Thread(target=hand_in, daemon=True) for _ in range(2)]
    for client in clients:
        client.start()
    for number in range(count):
        # Most kills come while judges start. Every tenth waits until they are storing results.
        oldest = served.receipts.queued()[:1] if number % 10 == 9 else []
        while oldest and not served.receipts.get(oldest[0].id).judged:
            time.sleep(0.05)
        time.sleep(rng.uniform(0.1, 0.4))
        served.process.kill()
        served.process.wait()
        served.start()
    done.set()
    for client in clients:
        client.join()
    served.drain()
    print(f"{count} kills under load: {len(given)} receipts, {served.lost(given)} lost", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"students": 3000, "burst": 500, "kills": 50}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options, began = parser.parse_args(), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        large = Served(Path(folder, "large"), options.students, options.burst)
        small = Served(Path(folder, "small"), 60, 60)
        print(f"{options.students} students, made in {time.perf_counter() - began:.0f} s", flush=True)
        try:
            large.start()
            at_a_rate(large.feedback, large.ids[:6], 100)  # The judges warm up,
            time.sleep(3)  # and then the spare ones.
            tell("Upload to feedback, alone", [timed(large.feedback, id) for id in large.ids[:20]])
            tell("Upload to feedback, 10 a second", at_a_rate(large.feedback, large.ids[:100], 10))
            burst(large)
            pages(large)
            for id in large.ids[-2:]:
                large.upload(id, large.notebook(id, runaway=True))
            tell("Upload to feedback, beside two endless loops", at_a_rate(large.feedback, large.ids[:10], 2))
            large.process.terminate()
            kills(small, options.kills)
        finally:
            for each in (large, small):
                if process := getattr(each, "process", None):
                    process.terminate()
                    process.wait()
    print(f"In all {time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    main()
