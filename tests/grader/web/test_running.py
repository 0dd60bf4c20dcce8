"""The real program on loopback: with curl, in Chromium, behind nginx, and killed."""

import json
import re
import shutil
import socket
import subprocess
import time
import zipfile
from pathlib import Path

import pytest

from gabarito.grader import Course, standing
from gabarito.grader.desk.links import Links
from gabarito.grader.desk.store import Store
from support.browser import DESKTOP, PHONE, chromium, overflows
from support.courses import answered, make_course, run_cli
from support.server import ITEMS, TASK, running

DOCS = (Path(__file__).parents[3] / "docs/server.md").read_text()
pytestmark = pytest.mark.skipif(not shutil.which("curl"), reason="there is no `curl` on PATH")


def token_of(course, student):
    links = Links(Store(course.root), course)
    return links.token(links.of_student(student))


def curl(course, student, *arguments):
    command = ["curl", "-sS", "--noproxy", "*", "-H", f"Authorization: Bearer {token_of(course, student)}", *arguments]
    return json.loads(subprocess.run(command, capture_output=True, check=True, timeout=60).stdout)


def upload(course, student, url, *options):
    (path := course.root / f"{student}.ipynb").write_text(json.dumps(answered(course, student)))
    return curl(course, student, *options, "-F", f"file=@{path}", f"{url}/api/assignments/hw/submissions")["id"]


def result(course, student, url, id):
    for _ in range(600):
        if (found := curl(course, student, f"{url}/api/submissions/{id}"))["status"] != "queued":
            return found
        time.sleep(0.2)
    pytest.fail("It was never judged.")


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    """A server that was killed just after giving s001 a receipt, and started again from a copy of its folder."""
    folder = tmp_path_factory.mktemp("live")
    course = make_course(folder, ITEMS + TASK, language="pt-BR")
    with running(course.root) as (process, (link,)):
        id = upload(course, "s001", link.partition("/signin")[0])
        process.kill()
    shutil.rmtree(course.root / "submitted")
    course = Course(shutil.copytree(course.root, folder / "restored"))
    with running(course.root) as (_, (link,)):
        yield course, link.partition("/signin")[0], link, id


def test_a_receipt_survives_a_kill_and_tasks_show_their_scores(live):
    course, url, _, id = live
    assert [item["score"] for item in result(course, "s001", url, id)["items"]] == [None, None, None, 1]
    assert standing(course, course.assignment("hw"), "s001").so_far == 4


def test_a_second_server_is_refused(live):
    run = run_cli(live[0], "serve", "--port", "0")
    assert run.returncode == 2 and "another `gabarito serve`" in run.stderr


def test_without_confinement_the_work_waits(monkeypatch, site):
    from gabarito.grader.execute.sandbox import CannotConfine, Sandbox

    def refuse(sandbox, modules):
        assert sandbox._confined
        raise CannotConfine("no Landlock")

    id = site.visitor("s001").upload().json["id"]
    site.settings("", ITEMS + TASK)
    monkeypatch.setattr(Sandbox, "_new_interpreter", refuse)
    with pytest.raises(CannotConfine):
        site.judges.judge(id)
    assert [each.id for each in site.desk.receipts.queued()] == [id]


def test_judging_on_a_cluster(site):
    distributed = pytest.importorskip("distributed")
    from gabarito.grader.desk.judging import ReceiptJudge

    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, dashboard_address=None
    ) as cluster:
        judges = ReceiptJudge(site.course.root, cluster.scheduler_address)
        judges.judge(site.visitor("s001").upload().json["id"])
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) == 2
        judges.close()
    assert standing(site.course, site.course.assignment("hw"), "s001").so_far == 3


@pytest.mark.skipif(not (shutil.which("nginx") and shutil.which("openssl")), reason="it needs `nginx` and `openssl`")
def test_behind_nginx_as_the_docs_set_it_up(live, tmp_path):
    course, inner, _, _ = live
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
    files = "-addext subjectAltName=IP:127.0.0.1 -keyout ml.key -out ml.pem"
    subprocess.run(f"{make} {files}".split(), cwd=tmp_path, check=True, capture_output=True)
    block = re.search(r"```nginx\n(.*?)```", DOCS, re.DOTALL)[1].replace("/etc/ssl/gabarito", str(tmp_path))
    block = block.replace("listen 443", f"listen 127.0.0.1:{port}").replace("http://127.0.0.1:8000", inner)
    temporary = "".join(f"{each}_temp_path t;" for each in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    top = "daemon off; master_process off; pid pid; error_log errors; events {}"
    (tmp_path / "conf").write_text(f"{top} http {{ access_log access; {temporary} {block} }}")
    with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "conf", "-e", "errors"]) as nginx:
        try:
            options = ("--cacert", tmp_path / "ml.pem", "--retry", "5", "--retry-connrefused")
            id = upload(course, "s003", f"https://127.0.0.1:{port}", *options)
        finally:
            nginx.terminate()
    assert result(course, "s003", inner, id)["items"][3]["score"] == 1
    log = (tmp_path / "access").read_text()
    assert " 201 " in log and token_of(course, "s003") not in log


def test_a_student_on_a_phone_by_keyboard_and_the_staff_at_a_desk(live):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    course, url, instructor, _ = live

    def look(page):
        assert not overflows(page), page.url
        found = axe.run(page)
        assert not found.violations_count, (page.url, found.generate_report())

    def tab_to(selector):
        for _ in range(80):
            page.keyboard.press("Tab")
            if page.evaluate("s => document.activeElement.matches(s)", selector):
                return
        pytest.fail(f"The keyboard does not reach {selector}.")

    with chromium() as browser:
        page = browser.new_page(viewport={"width": PHONE, "height": 700})
        errors = []
        page.on("pageerror", errors.append)
        page.goto(f"{url}/signin#{token_of(course, 's002')}", wait_until="commit")
        for address, link in (("assignments", "h3 a"), ("hw", "a.button")):
            page.wait_for_url(f"**/{address}")
            look(page)
            tab_to(link)
            page.keyboard.press("Enter")
        page.wait_for_url("**/answers")
        tab_to("input[type=text]")
        page.keyboard.type("0,25")
        page.get_by_text("lido como 0,25").wait_for()
        # What is typed while saving fails outlasts a reload.
        page.route("**/answers", lambda route: route.abort() if route.request.method == "POST" else route.continue_())
        tab_to("textarea")
        page.keyboard.type("Porque sim.")
        page.get_by_text("sem conexão").wait_for()
        page.reload()
        page.unroute("**/answers")
        page.get_by_text("Salvo", exact=True).wait_for()
        page.reload()
        assert page.input_value("textarea") == "Porque sim."
        look(page)
        tab_to("button.primary")
        page.keyboard.press("Enter")
        page.get_by_text("Ver a correção").wait_for(timeout=120_000)
        look(page)
        page.set_viewport_size({"width": DESKTOP, "height": 800})
        page.goto(instructor, wait_until="commit")
        page.wait_for_url("**/staff")
        page.goto(f"{url}/staff/assignments/hw")
        look(page)
        # An upload that is too large for one request goes in pieces, and is collected in another process.
        page.get_by_role("link", name="Enviar entregas").last.click()
        with zipfile.ZipFile(download := course.root.parent / "all.zip", "w") as archive:
            archive.writestr("notes.txt", bytes(21 * 2**20))
        page.set_input_files("[name=source]", download)
        page.get_by_role("button", name="Enviar e corrigir").click()
        page.wait_for_url("**/work/*")
        page.reload()
        page.get_by_role("link", name="Continuar").wait_for(timeout=120_000)
        assert "Sem dono (1)" in page.inner_text("main")
        assert not errors
