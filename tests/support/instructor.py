"""The instructor in Flask's test client. Their chores are done in this process, which saves starting one for each."""

import html
import io
import re
from types import SimpleNamespace
from unittest.mock import patch

from gabarito.grader.web.work.doing import perform
from support.server import Visitor


def text_of(reply):
    main = reply.text.partition("<main>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", main)).split())


def _at_once(_module, root, id):
    perform(root, int(id))
    return SimpleNamespace(poll=lambda: 0)


class Instructor(Visitor):
    def __init__(self, site):
        super().__init__(site, "instructor")

    def read(self, path):
        reply = self.get(path)
        assert reply.status_code == 200, text_of(reply)
        return text_of(reply)

    def next_step(self, name="hw"):
        return re.search(r'class="what">(.*?)</p>', self.get(f"/staff/assignments/{name}").text, re.DOTALL)[1].strip()

    def send(self, path, page=None, **fields):
        """Sends a form of `page`, which is by default at `path`. Boxes that `fields` lacks keep what they showed.

        A file is a name and its content. Gives the chore's page, or the refusal's.
        """
        boxes = re.findall(
            r'<input type="(?:text|datetime-local)" name="(\w+)" value="(.*?)"', form := self.get(page or path).text
        )
        data = dict(boxes) | dict(re.findall(r'name="(version)" value="(.*?)"', form)[:1])
        for field, value in fields.items():
            values = value if isinstance(value, list) else [value]
            data[field] = [(io.BytesIO(each[1]), each[0]) if isinstance(each, tuple) else each for each in values]
        with patch("gabarito.grader.web.staff.common.start_process", _at_once):
            reply = self.post(path, data, follow_redirects=True)
        status = re.search(r'data-status="(\w+)"', reply.text)
        return SimpleNamespace(
            status=status[1] if status else reply.status_code, text=text_of(reply), path=reply.request.path
        )

    def confirm(self, chore):
        assert chore.status == "asking", chore.text
        return self.send(chore.path, confirm="")

    def file_of(self, chore):
        with self.get(f"{chore.path}/file") as reply:
            return reply.data
