"""The real program inside a platform's frame, in Chromium with third-party cookies blocked."""

import shutil
import socket

import pytest

from support.browser import PHONE, chromium, overflows
from support.lti_platform import member
from support.server import running


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def leave_the_frame(page, address):
    page.goto(address)
    with page.context.expect_page() as opened:
        page.frame_locator("iframe").get_by_role("link", name="Abrir").click()
    return opened.value


def test_from_registration_to_a_students_page(served_template, tmp_path, platform):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    root = shutil.copytree(served_template, tmp_path / "course")
    (root / "course.toml").write_text('language = "pt-BR"\n')
    platform.members["ml"] += [member("x4", name="Newcomer x4"), member("again", name="Simulated s003")]
    del platform.members["ml"][3]
    # With nothing open when it starts, the server warms up no judge.
    later = (root / "assignments/hw.toml").rename(root / "later")
    # The platform is at 127.0.0.1, which is another site.
    url = f"http://localhost:{(port := free_port())}"
    with (
        chromium("--test-third-party-cookie-phaseout") as browser,
        running(root, "serve", "--jobs", "1", "--url", url, port=port) as (_, (link,)),
    ):
        context = browser.new_context(viewport={"width": PHONE, "height": 800})
        context.add_cookies(
            [{"name": "c", "value": "1", "domain": "localhost", "path": "/", "sameSite": "None", "secure": True}]
        )
        page = context.new_page()
        page.goto(link)
        page.get_by_role("link", name="Plataformas").click()
        page.get_by_role("button", name="Gerar um endereço").click()
        assert page.evaluate("document.cookie") == "c=1"
        page.goto(
            f"{page.input_value('#address')}?openid_configuration={platform.url}/configuration&registration_token=may-register"
        )

        later.rename(root / "assignments/hw.toml")
        window = leave_the_frame(page, f"{platform.url}/activity/teacher/pick")
        assert page.frame("tool").evaluate("document.cookie") == ""
        window.get_by_role("button", name="Vincular este curso").click()
        with window.expect_event("close"):
            window.get_by_role("button", name="Escolher: hw").click(no_wait_after=True)
        assert page.frame_locator("iframe").locator("#picked").inner_text() == "hw"
        assert platform.items[0]["scoreMaximum"] == 4

        page.goto(f"{url}/staff/platforms")
        assert "Quem é esta pessoa?" in page.inner_text("main") and not overflows(page)
        assert not axe.run(page).violations_count

        window = leave_the_frame(page, f"{platform.url}/activity/x4/hw")
        window.wait_for_url(f"{url}/assignments/hw")
        assert "Newcomer x4" in window.inner_text("body")
