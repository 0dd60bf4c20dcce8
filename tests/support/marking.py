"""A marker at the marking page, through Flask's test client. It sends what the page's script would."""

import re
from html import unescape

from werkzeug.datastructures import MultiDict

from support.essays import ESSAY
from support.server import JSON


class Marker:
    def __init__(self, site, name="instructor", question=ESSAY, assignment="hw", only="waiting"):
        if name != "instructor":
            site.visitor("instructor").post("/marking/markers", {"marker": name})
        self.visitor, self.address = site.visitor(name), f"/marking/assignments/{assignment}"
        self.basics = {"question": question, "only": only, "page": str(id(self)), "csrf_token": self.visitor.csrf}

    def ask(self, action, **fields):
        data = MultiDict(self.basics | fields)
        return self.visitor.open("POST", f"{self.address}/{action}", data=data, headers=JSON)

    def next(self, **fields):
        return self.ask("next", **fields).json["unit"]

    def open(self, student):
        """Only the instructor may ask whose an answer is."""
        path = f"{self.address}/students/{student}?item={self.basics['question']}"
        return self.next(at=self.visitor.site.visitor("instructor").get(path).location.partition("&at=")[2][:16])

    def save(self, unit, *keys, **fields):
        hidden = MultiDict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', unit["controls"]))
        shown = {name: [unescape(each) for each in values] for name, values in hidden.lists()}
        return self.ask("save", **shown, line=[line(unit, key) for key in keys], **fields)


def line(unit, key):
    """The version of the rubric's line that a key ticks."""
    return re.search(rf'name="line" value="([^"]*)"[^>]*data-key="{key}"', unit["controls"])[1]
