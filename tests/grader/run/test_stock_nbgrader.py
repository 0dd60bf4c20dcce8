"""A Gabarito course is a real nbgrader course."""

import csv
import os
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from gabarito.grader.keep.standings import standings
from gabarito.grader.run.grade import grade_class
from support.browser import chromium
from support.courses import BIN, answered, hand_in, make_course, result_of, submit
from support.notebooks import MIXED
from support.plain_course import gradebook, nbgrader, query


@pytest.fixture
def course(tmp_path):
    course = make_course(tmp_path, MIXED + '[[item]]\nuse = "essay_error_rate"\npoints = 3', 3, "pt-BR")
    hand_in(course, "s001", answered(course, "s001"))
    hand_in(course, "s002", answered(course, "s002", {"true_false": {}, "gini": "", "essay_error_rate": ""}))
    submit(course, "s003", {})
    return course


def exported(root):
    nbgrader(root, "export")
    with (root / "grades.csv").open() as file:
        return {row["student_id"]: round(float(row["score"]), 6) for row in csv.DictReader(file)}


def test_export_and_feedback_work_and_autograde_agrees(course, tmp_path):
    theirs = shutil.copytree(course.root, tmp_path / "theirs")
    grade_class(course, course.assignment("hw"))
    assert exported(course.root) == {"s001": 7, "s002": 4.8, "s003": 0}
    nbgrader(course.root, "generate_feedback", "hw")
    assert [path.name for path in (course.root / "feedback/s002/hw").iterdir()] == ["hw.html"]
    assert 'content="Gabarito"' in (course.root / "feedback/s002/hw/hw.html").read_text()
    nbgrader(theirs, "generate_assignment", "hw", "--force")
    assert "student_id" in (theirs / "release/hw/hw.ipynb").read_text()
    nbgrader(theirs, "autograde", "hw")
    assert gradebook(theirs / "gradebook.db") == gradebook(course.root / "gradebook.db")


def test_without_our_config_nbgrader_awards_nothing(course):
    (course.root / "nbgrader_config.py").write_text("c = get_config()\nc.Execute.shutdown_kernel = 'immediate'")
    nbgrader(course.root, "autograde", "hw")
    assert set(exported(course.root).values()) == {0}


def test_our_empty_gradebook_is_nbgraders(course, tmp_path):
    (tmp_path / "empty").mkdir()
    nbgrader(tmp_path / "empty", "db", "student", "list")

    def described(database):
        tables = [name for (name,) in query(database, "SELECT name FROM sqlite_master WHERE type = 'table'")]
        unique = "SELECT group_concat(c.name) FROM pragma_index_list(?) i, pragma_index_info(i.name) c GROUP BY i.name"
        return query(database, "SELECT * FROM alembic_version"), {
            table: (
                query(database, "SELECT * FROM pragma_table_info(?)", table),
                set(query(database, 'SELECT "table", "from", "to" FROM pragma_foreign_key_list(?)', table)),
                set(query(database, unique, table)),
            )
            for table in tables
        }

    assert described(course.root / "gradebook.db") == described(tmp_path / "empty/gradebook.db")


TOKEN = {"Authorization": "token test"}


@contextmanager
def jupyter(root):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}", "--IdentityProvider.token=test"]
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "HOME": str(root.parent)}
    server = subprocess.Popen([BIN / "jupyter-server", *options], cwd=root, env=environment, stderr=subprocess.DEVNULL)
    try:
        for _ in range(300):
            try:
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                    f"http://127.0.0.1:{port}/api"
                ).close()
                break
            except OSError:
                time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


def test_an_essay_marked_in_formgrader_counts_and_survives_a_regrade(course):
    assignment = course.assignment("hw")
    grade_class(course, assignment)
    ((submission,),) = query(
        course.root / "gradebook.db",
        "SELECT n.id FROM submitted_notebook n JOIN submitted_assignment s ON s.id = n.assignment_id "
        "WHERE student_id = 's001'",
    )
    with jupyter(course.root) as address, chromium() as browser:
        page = browser.new_page(extra_http_headers=TOKEN)
        # formgrader does not start without MathJax, which it would download.
        mathjax = "MathJax = {Hub: {Config() {}, Startup: {signal: {Interest() {}}}}}"
        page.add_init_script(mathjax)
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.goto(f"{address}/formgrader/submissions/{submission}/")
        expect(page.get_by_text("Critérios de correção")).to_be_visible()
        expect(page.locator("#gini_check")).to_have_attribute("placeholder", "1")
        for field, text, saved in (
            ("#essay_error_rate", "2.5", "api/grade/"),
            ("#essay_error_rate-comment", "Bom.", "api/comment/"),
        ):
            page.fill(field, text)
            with page.expect_response(lambda response, saved=saved: saved in response.url):
                page.locator(field).blur()
        # The Generate Feedback button.
        told = page.request.post(f"{address}/formgrader/api/assignment/hw/s001/generate_feedback", headers=TOKEN).json()
        assert told["success"], told
        feedback = (course.root / "feedback/s001/hw/hw.html").read_text()
        assert ("<strong>9,5</strong>" in feedback, "Critérios de correção" in feedback) == (True, False)
        # A run beside formgrader.
        grade_class(course, assignment, force=True)
    first = standings(course, assignment)[0]
    assert (first.status, first.total, first.items[-1].comment) == ("graded", 9.5, "Bom.")
    assert result_of(course, "s001").score == 7
