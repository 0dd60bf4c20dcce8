"""Marks typed into nbgrader's real formgrader, in Chromium."""

import json
import os
import subprocess
import time
from contextlib import contextmanager

from gabarito.grader import grade_class, standing
from support.browser import chromium
from support.courses import BIN, answered, hand_in, make_course
from support.plain_course import query

ESSAY = "essay_error_rate"


@contextmanager
def formgrader(course, folder):
    """The address and token of a Jupyter server that has only formgrader."""
    script = (
        "from jupyter_server.serverapp import ServerApp\n"
        "app = ServerApp.instance(jpserver_extensions={'nbgrader.server_extensions.formgrader': True})\n"
        "app.initialize(['--ip=127.0.0.1', '--port=0', '--no-browser', '--allow-root'], find_extensions=False)\n"
        "app.start()"
    )
    environment = os.environ | {"JUPYTER_RUNTIME_DIR": str(folder / "runtime"), "HOME": str(folder)}
    with subprocess.Popen([BIN / "python", "-c", script], cwd=course.root, env=environment) as server:
        try:
            for _ in range(1200):
                if any((folder / "runtime").glob("*-open.html")) or server.poll() is not None:
                    break
                time.sleep(0.1)
            about = json.loads(next((folder / "runtime").glob("*.json")).read_text())
            yield about["url"], about["token"]
        finally:
            server.kill()


def test_marks_are_checked_and_saved_in_files_as_they_are_typed(tmp_path):
    course = make_course(tmp_path, f'[[item]]\nuse = "{ESSAY}"\npoints = 2', 1)
    hand_in(course, "s001", answered(course, "s001"))
    assignment = course.assignment("hw")
    grade_class(course, assignment, jobs=1)
    ((notebook,),) = query(course.root / "gradebook.db", "SELECT id FROM submitted_notebook")
    with chromium() as browser, formgrader(course, tmp_path) as (url, token):
        page = browser.new_page()
        # The page asks the internet for MathJax.
        page.route(lambda address: not address.startswith(url), lambda route: route.abort())
        page.goto(f"{url}login?next=/formgrader/submissions/{notebook}/")
        page.fill("#password_input", token)
        page.click("#login_submit")
        page.wait_for_function("window.formgrader?.grades?.loaded && formgrader.comments.loaded")
        box = page.locator("input.score")

        def enter(text):
            box.fill("")
            box.press_sequentially(text)
            box.blur()

        with page.expect_response(lambda response: response.request.method == "PUT"):
            enter("0,5")
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.fill("textarea.comment", "Short.")
            page.locator("textarea.comment").blur()
        saved = [json.loads(path.read_text())["value"] for path in (course.root / "marks").rglob("*.json")]
        assert sorted(saved, key=str) == [0.5, "Short."]
        enter("15")
        assert '"15" was not saved' in page.locator(".mark-refused").inner_text()
        page.screenshot(path=tmp_path / "refused.png", full_page=True)
        assert (box.input_value(), standing(course, assignment, "s001").total) == ("0.5", 0.5)
