"""Times the instructor's pages in a large class, and receipts during their long work: python benchmarks/staff.py

The class has handed in an assignment of typed answers and an essay. `--students` makes it smaller.
"""

import argparse
import re
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode

from server import Served, tell, timed

from gabarito.grader import generate
from gabarito.grader.simulation import simulate_class

ITEMS = """due = 2026-03-15
item = [{ use = "split_diagnostic" }, { use = "true_false", topic = "impurity" }, { use = "essay_error_rate" }]
"""
HW = "/staff/assignments/hw"
PAGES = ["/staff", HW, f"{HW}?q=s299", f"{HW}?state=to_mark&page=50", f"{HW}/students/s002", f"{HW}/keys/true_false"]
PAGES += [f"{HW}/hand-out", f"{HW}/export", "/staff/term", "/staff/students/s002", "/staff/roster?q=s299"]


class Instructor:
    def __init__(self, served: Served) -> None:
        self.served, self.headers = served, served.cookie("instructor")

    def get(self, path: str, **headers: str) -> str:
        reply, html = self.served.ask(path, self.headers | headers)
        self.headers["Cookie"] = reply.getheader("Set-Cookie") or self.headers["Cookie"]
        return html.decode()

    def send(self, page: str, path: str, **fields: str) -> str:
        fields |= dict(re.findall(r'name="(csrf_token|version)" value="(.*?)"', self.get(page)))
        headers = self.headers | {"Content-Type": "application/x-www-form-urlencoded"}
        return self.served.ask(path, headers, urlencode(fields).encode())[0].getheader("Location")

    def wait(self, what: str, path: str) -> None:
        """Students go on handing in another assignment meanwhile."""
        began, receipts, ids = time.perf_counter(), [], self.served.ids
        while "data-waiting" in self.get(path, **{"Gabarito-Polling": "1"}):
            receipts.append(timed(self.served.upload, ids[len(receipts) % len(ids)]))
            time.sleep(1)
        print(f"{what}: {time.perf_counter() - began:.0f} s")
        tell("  receipts meanwhile", receipts or [0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=3000)
    # A count that a page has started outlives the server, and may still write.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        served = Served(Path(folder, "course"), parser.parse_args().students, 30)
        (served.course.root / "assignments/hw.toml").write_text(ITEMS)
        generate(served.course, assignment := served.course.assignment("hw"))
        simulate_class(served.course, assignment)
        served.start()
        try:
            instructor = Instructor(served)
            served.feedback(served.ids[0])
            instructor.wait("Grading", instructor.send("/staff/roster", f"{HW}/grade"))
            asked = instructor.send(f"{HW}/keys", f"{HW}/keys/true_false", action="annul")
            instructor.wait("The forecast of an annulment", asked)
            print("  " + re.search(r"\d+ grades would change", instructor.get(asked))[0])
            served.drain()
            instructor.get("/staff")
            instructor.wait("Counting every assignment", "/staff")
            for path in PAGES:
                tell(f"Page {path}", [timed(instructor.get, path) for _ in range(5)])
            student = served.cookie("s002")
            tell("A student's /term", [timed(served.ask, "/term", student) for _ in range(5)])
        finally:
            served.process.terminate()
            served.process.wait()


if __name__ == "__main__":
    main()
