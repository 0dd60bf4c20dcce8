"""A course behind the server: in Flask's test client, or as the real program on loopback."""

import io
import json
import re
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from gabarito.grader.desk.desk import Desk
from gabarito.grader.desk.judging import ReceiptJudge
from gabarito.grader.desk.links import Holder
from gabarito.grader.desk.queue import Queue
from gabarito.grader.web.app import create_app
from gabarito.grader.web.visit import ARRIVAL
from support.courses import BIN, EXERCISE_AND_BLOCK, answered

ITEMS = f"""
{EXERCISE_AND_BLOCK}
[[item]]
use = "essay_error_rate"
"""
TASK = '[[item]]\nuse = "gini"\n'
JSON = {"Accept": "application/json"}


def moment(**from_now):
    return (datetime.now(UTC) + timedelta(**from_now)).isoformat(timespec="seconds")


class Site:
    def __init__(self, course, url="http://localhost"):
        self.course, self.desk = course, Desk(course.root)
        self.app = create_app(self.desk, Queue(self.desk, 1), url)
        self.judges = ReceiptJudge(course.root)
        self.ahead = timedelta()  # of the real clock

    def token(self, who):
        links = self.desk.links
        if re.fullmatch(r"marker|m\d", who):
            return links.token(Holder("marker", who))
        return links.token(Holder(who, who) if who == "instructor" else links.of_student(who))

    def visitor(self, who=None):
        return Visitor(self, who)

    def settings(self, text, items=ITEMS):
        (self.course.root / "assignments/hw.toml").write_text(f"{text}\n{items}")

    def judge(self):
        for receipt in self.desk.receipts.queued():
            self.judges.judge(receipt.id)


class Visitor:
    """Somebody with a browser and with curl."""

    def __init__(self, site, who):
        self.site, self.who, self.client = site, who, site.app.test_client()
        self.bearer = {"Authorization": f"Bearer {site.token(who)}"} if who else {}
        self.csrf = self._form_token()
        if who:
            assert self.post("/signin", {"token": site.token(who)}).status_code == 303
            self.csrf = self._form_token()

    def _form_token(self):
        return re.search(r'name="csrf_token" value="(.*?)"', self.get("/signin").text)[1]

    def open(self, method, path, headers=(), **options):
        clock = {f"HTTP_{ARRIVAL}": str((datetime.now(UTC) + self.site.ahead).timestamp())}
        headers = dict(headers) | (self.bearer if path.startswith("/api/") else {})
        return self.client.open(path, method=method, headers=headers, environ_overrides=clock, **options)

    def get(self, path, **options):
        return self.open("GET", path, **options)

    def post(self, path, data=(), **options):
        return self.open("POST", path, data={"csrf_token": self.csrf, **dict(data)}, **options)

    def upload(self, content=None, name="hw.ipynb", answers=None):
        content = json.dumps(answered(self.site.course, self.who, answers)).encode() if content is None else content
        return self.post("/api/assignments/hw/submissions", {"file": (io.BytesIO(content), name)})

    def save(self, boxes, action=None):
        data = {":owner": self.who, **boxes} | ({":action": action} if action else {})
        return self.post("/assignments/hw/answers", data, headers=JSON)

    def result(self, reply):
        self.site.judge()
        return self.get(f"/api/submissions/{reply.json['id']}").json


@contextmanager
def running(folder, *arguments, port=0):
    """The real program. Gives the process and the links that it printed."""
    command = [BIN / "gabarito", *(arguments or ["serve"]), "--port", str(port)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            links = []
            for line in process.stdout:
                links += re.findall(r"http://\S+#\w+", line)
                if "instructor" in line:
                    break
            assert links, "The server did not start."
            yield process, links
        finally:
            process.terminate()
