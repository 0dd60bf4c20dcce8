"""Who may use which route, and what protects sessions, forms and files."""

import csv
import io
import re
from datetime import timedelta

from gabarito.grader import Course, export, rename_student
from gabarito.grader.api.mid_term import SHOWN_STUDENT, mid_term_course
from gabarito.grader.web.app import PAGES_A_MINUTE
from support.server import JSON, Site, moment

STUDENTS, STAFF, INSTRUCTOR = {"s001", "s002"}, {"marker", "instructor"}, {"instructor"}
EVERYBODY = {None, *STUDENTS, *STAFF}
ALLOWED = {
    "GET /": STUDENTS | STAFF,
    "GET /static/<path:filename>": EVERYBODY,
    "GET /signin": EVERYBODY,
    "GET /assignments": STUDENTS,
    "GET /term": STUDENTS,
    "GET /assignments/<name>": STUDENTS,
    "GET /assignments/<name>/files/<path:file>": STUDENTS,
    "GET /assignments/<name>/answers": STUDENTS,
    "GET /assignments/<name>/feedback": STUDENTS,
    "POST /assignments/<name>/start": STUDENTS,
    "POST /assignments/<name>/answers": STUDENTS,
    "POST /assignments/<name>/upload": STUDENTS,
    "POST /api/assignments/<name>/submissions": STUDENTS,
    "GET /api/submissions/<id>": {"s001"},
    "GET /receipts/<id>": {"s001"},
    "GET /receipts/<id>/files/<file>": {"s001"},
    "GET /marking": STAFF,
    "GET /marking/assignments/<name>": STAFF,
    "GET /marking/assignments/<name>/mark": STAFF,
    "GET /marking/assignments/<name>/answers": STAFF,
    "POST /marking/assignments/<name>/next": STAFF,
    "POST /marking/assignments/<name>/hold": STAFF,
    "POST /marking/assignments/<name>/save": STAFF,
    "POST /marking/assignments/<name>/undo": STAFF,
    "POST /marking/assignments/<name>/line": STAFF,
    "GET /marking/assignments/<name>/file": set(),  # It has only the files of work that could not be read.
    "GET /marking/assignments/<name>/owner": INSTRUCTOR,
    "GET /marking/assignments/<name>/students/<student>": INSTRUCTOR,
    "GET /marking/appeals": INSTRUCTOR,
    "GET /marking/markers": INSTRUCTOR,
    "POST /marking/markers": INSTRUCTOR,
    "POST /assignments/<name>/appeal": STUDENTS,
    "GET /staff/platforms": INSTRUCTOR,
    "GET /staff/platforms/people": INSTRUCTOR,
    "POST /staff/platforms/people": INSTRUCTOR,
    "POST /staff/platforms/invite": INSTRUCTOR,
    "POST /staff/platforms/register": INSTRUCTOR,
    "POST /staff/platforms/remove": INSTRUCTOR,
    "POST /staff/platforms/link": INSTRUCTOR,
    "POST /staff/platforms/again": INSTRUCTOR,
    "GET /lti/keys": EVERYBODY,
    # No session opens these. They take what a registered platform has signed, or an invitation.
    "GET /lti/register/<token>": set(),
    "GET /lti/login": set(),
    "POST /lti/login": set(),
    "POST /lti/launch": set(),
    "GET /lti/enter/<id>": set(),
    "POST /signout": STUDENTS | STAFF,
    "POST /signin": EVERYBODY,
}


def ask(visitor, route, id, notebook=b""):
    values = {"name": "hw", "id": id, "file": "hw.ipynb", "student": "s001", "filename": "page.js", "token": "x"}
    method, path = re.sub(r"<(?:path:)?(\w+)>", lambda found: values[found[1]], route).split()
    if path.startswith("/marking"):
        visitor.site.judge()
        path += "?question=essay_error_rate&item=essay_error_rate"
        if "/owner" in path:
            dealt = visitor.site.visitor("instructor").get(
                "/marking/assignments/hw/students/s001?item=essay_error_rate"
            )
            path += "&" + re.search(r"at=\w+", dealt.location)[0]
    if method == "GET":
        return visitor.get(path)
    data = {":owner": visitor.who or "", "student": "s003", "token": visitor.site.token("s003")}
    return visitor.post(path, data | {"file": (io.BytesIO(notebook), "hw.ipynb")})


def test_every_route_for_every_role(site):
    rules = (rule for rule in site.app.url_map.iter_rules() if not rule.endpoint.startswith("staff."))
    assert {f"{method} {rule}" for rule in rules for method in rule.methods - {"HEAD", "OPTIONS"}} == set(ALLOWED)
    visitors = {who: site.visitor(who) for who in EVERYBODY}
    id = visitors["s001"].upload().json["id"]
    site.judge()
    notebook = visitors["s001"].get("/assignments/hw/files/hw.ipynb").data
    for route, allowed in ALLOWED.items():
        for who, visitor in visitors.items():
            visitor = site.visitor(who) if route == "POST /signin" else visitor
            reply = ask(visitor, route, id, notebook)
            sent_away = reply.status_code == 302 and reply.location == "/signin"
            assert (reply.status_code in (401, 403, 404) or sent_away) == (who not in allowed), (route, who, reply)
            # Some forms are not filled in here, and are refused for that.
            is_unfilled = reply.status_code in (409, 422) and any(
                each in route for each in ("/marking", "appeal", "/platforms/")
            )
            assert reply.status_code < 400 or who not in allowed or is_unfilled, (route, who, reply.text)
            assert "default-src 'none'" in reply.headers["Content-Security-Policy"]


def test_the_staffs_routes_are_for_the_instructor_alone(site):
    rules = [rule for rule in site.app.url_map.iter_rules() if rule.endpoint.startswith("staff.")]
    assert len(rules) > 30
    for visitor in map(site.visitor, (None, "s001", "marker")):
        for rule in rules:
            path = re.sub(r"<.*?>", "1", rule.rule.replace("<name>", "hw").replace("<student>", "s001"))
            reply = visitor.post(path) if "POST" in rule.methods else visitor.get(path)
            assert reply.status_code in (401, 403) or reply.location == "/signin", (rule, visitor.who)


def test_an_unopened_assignment_looks_like_none(site):
    student = site.visitor("s001")
    id = student.upload().json["id"]
    site.settings(f'title = "Secret"\nopens = {moment(hours=1)}')
    for route in (route for route, allowed in ALLOWED.items() if allowed and allowed <= STUDENTS and "<" in route):
        assert ask(student, route, id).status_code == 404, route
    assert "Secret" not in student.get("/assignments").text
    site.ahead = timedelta(hours=2)
    assert "Secret" in student.get("/assignments").text


def test_a_printed_exam_is_hidden_until_it_has_an_opening(site):
    (site.course.handout_folder("hw") / "hw-print.pdf").touch()
    assert site.visitor("s001").get("/assignments/hw").status_code == 404
    site.settings(f"opens = {moment(hours=-1)}")
    assert site.visitor("s001").get("/assignments/hw").status_code == 200


def test_no_address_leads_to_another_students_files(site):
    student = site.visitor("s001")
    for path in ("../s002/hw.ipynb", "%2e%2e/s002/hw.ipynb", "..%2f..%2f..%2f.gabarito-secret"):
        assert student.get(f"/assignments/hw/files/{path}").status_code == 404


def test_revoking_ends_the_link_and_its_sessions(site):
    student, old = site.visitor("s001"), site.token("s001")
    site.visitor("instructor").post("/staff/links/revoke", {"student": "s001"})
    assert student.get("/assignments").location == "/signin"
    assert student.upload().status_code == 401
    assert site.visitor().post("/signin", {"token": old}).status_code == 401
    assert site.visitor("s001").upload().status_code == 201


def test_a_copied_cookie_ends_with_signing_out(site):
    student, name = site.visitor("s001"), site.app.config["SESSION_COOKIE_NAME"]
    cookie = student.client.get_cookie(name)
    assert cookie.http_only and cookie.same_site == "Lax"
    student.post("/signout")
    student.client.set_cookie(name, cookie.value)
    assert student.get("/assignments").location == "/signin"


def test_behind_https_the_cookie_is_secure(site):
    reply = Site(site.course, "https://ml.example.edu").app.test_client().get("/signin")
    assert re.match(r"__Host-.*; Secure", reply.headers["Set-Cookie"]) and "Strict-Transport-Security" in reply.headers


def test_forms_need_their_token_and_the_api_takes_no_cookie(site):
    student = site.visitor("s001")
    student.csrf, student.bearer = "", {}
    assert student.save({}).json["error"] == "stale_form"
    assert student.upload().status_code == 401


def test_exported_links_stay_the_same_and_are_not_in_the_database(site):
    content = export(site.course, None, "links").content
    rows = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
    assert list(rows[0]) == ["id", "name", "email", "link", "token"]
    assert rows[0]["link"].endswith(f"/signin#{site.token('s001')}")
    saved = export(site.course, None, "links").save()
    assert saved.read_bytes() == content and saved.stat().st_mode & 0o077 == 0
    assert not any(rows[0]["token"].encode() in path.read_bytes() for path in site.desk.store.folder.iterdir())


def test_a_renamed_student_keeps_link_and_attempts_and_one_who_left_is_out(site):
    student, other = site.visitor("s001"), site.visitor("s003")
    reply = student.upload()
    site.course = rename_student(Course(site.course.root), "s001", "2027001")
    assert student.result(reply)["status"] == "judged"
    roster = site.course.roster_path
    roster.write_text("".join(line for line in roster.read_text().splitlines(True) if "s003" not in line))
    assert other.get("/assignments").location == "/signin"


def test_uploaded_html_is_inert(site):
    student, html = site.visitor("s001"), "<script>alert(1)</script>"
    reply = student.upload(name=f"{html}.ipynb", answers={"essay_error_rate": html, "true_false": {"a": html}})
    site.judge()
    for path in ("/assignments/hw/answers", "/assignments/hw/feedback", f"/receipts/{reply.json['id']}"):
        text = student.get(path).text
        assert "alert(1)" in text and "<script>alert" not in text
    (name,) = site.desk.receipts.names(site.desk.receipts.get(reply.json["id"]))
    headers = student.get(f"/receipts/{reply.json['id']}/files/{name}").headers
    assert headers["Content-Disposition"].startswith("attachment") and "sandbox" in headers["Content-Security-Policy"]


def test_limits_refuse_clearly(site):
    student = site.visitor("s001")
    large = student.upload(b" " * 21 * 2**20)
    assert large.status_code == 413 and "20 MB" in large.json["message"]
    notebook = student.get("/assignments/hw/files/hw.ipynb").data
    assert [student.upload(notebook).status_code for _ in range(21)] == [201] * 20 + [429]
    assert student.save({"essay_error_rate": "x" * 50_001}).json["error"] == "long_answer"
    assert [student.get("/").status_code for _ in range(PAGES_A_MINUTE)][-1] == 429
    assert site.visitor("s002").get("/assignments", headers=JSON).status_code == 200


def test_the_demo_is_a_course_in_mid_term(tmp_path, monkeypatch):
    monkeypatch.setattr("gabarito.grader.api.demo._STUDENTS", 8)
    site = Site(mid_term_course(tmp_path / "demo", "en", lambda text: None))
    page = site.visitor(SHOWN_STUDENT).get("/assignments").text
    assert all(words in page for words in ("Decision trees", "Timed: 15 min", "Graded")) and "pruning" not in page
