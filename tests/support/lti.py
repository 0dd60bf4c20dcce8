"""A served course and a platform, with the steps that people take between them."""

import re
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

from gabarito.grader import Course
from gabarito.grader.lti.courier import READING_PAUSE, Courier
from gabarito.grader.lti.records import Records, key_of


def refusal(reply):
    found = re.search(r'data-reason="(\w+)"', reply.text)
    assert found and reply.status_code >= 400, reply.text[-600:]
    return found[1]


class Campus:
    def __init__(self, site, platform):
        self.site, self.platform, self.records = site, platform, Records(site.desk.store)
        self.instructor = site.visitor("instructor")
        platform.read_tool_keys = lambda: site.app.test_client().get("/lti/keys").json
        self.restart()

    def restart(self):
        self.courier = Courier(self.site.desk, lambda: datetime.now(UTC) + self.site.ahead)

    @property
    def course(self):
        return Course(self.site.course.root)

    @property
    def page(self):
        return self.instructor.get("/staff/platforms").text

    def invite(self):
        key = re.search(r'/invite">.*?name="key" value="(\w*)"', self.page, re.DOTALL)[1]
        reply = self.instructor.post("/staff/platforms/invite", {"key": key})
        return re.search(r'value="http://localhost(/lti/register/.*?)"', reply.text)[1]

    def register(self, address):
        query = {"openid_configuration": f"{self.platform.url}/configuration", "registration_token": "may-register"}
        return self.site.visitor().get(address, query_string=query)

    def link(self, course="ml"):
        assert self.launch("teacher", course=course)[1].status_code == 403
        (context,) = [each for each in self.records.contexts.all() if each.id == course]
        self.instructor.post("/staff/platforms/link", {"key": context.key})
        self.courier.read_platforms()

    def begin(self, browser, user, what="hw", course="ml", **signing):
        """The form that the platform would have the browser post."""
        login = self.platform.login(user, what, course)
        reply = browser.open("POST", "/lti/login", {"Sec-Fetch-Dest": "document"}, data=login)
        asked = dict(parse_qsl(urlsplit(reply.location).query))
        return {"state": asked["state"], "id_token": self.platform.id_token(asked, **signing)}

    def finish(self, browser, form):
        reply = browser.open("POST", "/lti/launch", data=form)
        if reply.status_code == 303:
            address = reply.location
            if (reply := browser.get(address)).status_code == 202:
                self.courier.read_platforms()
                reply = browser.get(address)
        return reply

    def launch(self, user, what="hw", course="ml", **signing):
        browser = self.site.visitor()
        return browser, self.finish(browser, self.begin(browser, user, what, course, **signing))

    def holder(self, browser):
        with browser.client.session_transaction() as session:
            return self.site.desk.links.holder_in(session.get("id", ""))

    def read_again(self):
        self.records.ask_for_reading(self.records.linked(), datetime.now(UTC) + self.site.ahead)
        self.courier.read_platforms()

    def wait(self, time=READING_PAUSE + timedelta(seconds=1)):
        self.site.ahead += time
        self.courier.read_platforms()
        self.courier.send_grades()

    def decide(self, *users, **form):
        people = [key_of(self.platform.url, f"user-{each}") for each in users]
        reply = self.instructor.post("/staff/platforms/people", {"person": people, **form})
        self.courier.read_platforms()
        return reply
