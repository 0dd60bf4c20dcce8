"""Registering a platform, and who a launch lets in."""

import subprocess
import time
from datetime import timedelta

import pytest
from joserfc.jwk import RSAKey

from gabarito.grader.lti.calls import checked_origin
from gabarito.grader.lti.errors import LtiError
from gabarito.grader.lti.messages import role_of
from gabarito.grader.lti.registration import INVITATION_LIFE
from support.lti import refusal
from support.lti_platform import ASSISTANT, CLAIM, CLIENT, LEARNER, ROLE, SPEC, TEACHER, member
from support.server import moment


def test_a_registration_address_works_once_and_expires(campus, platform):
    replaced, address = campus.invite(), campus.invite()
    assert refusal(campus.register(replaced)) == "invitation"
    assert campus.instructor.post("/staff/platforms/invite", {"key": ""}).status_code == 303  # an old page, reloaded
    assert "not been used yet" in campus.site.visitor().get(address).text
    platform.issuer = "https://another.example.edu"
    assert refusal(campus.register(address)) == "foreign_address"
    platform.issuer, platform.failing = platform.url, {"/register": 400}
    assert "out of order" in campus.register(address).text
    platform.failing = {}
    assert campus.register(address).status_code == 200
    assert refusal(campus.register(address)) == "invitation"
    address, campus.site.ahead = campus.invite(), INVITATION_LIFE + timedelta(minutes=1)
    assert refusal(campus.register(address)) == "invitation"


def test_registering_by_hand_and_the_key_stays_private(campus, platform):
    campus.instructor.post("/staff/platforms/remove", {"key": campus.records.platforms.all()[0].key})
    unknown = campus.site.visitor().open("POST", "/lti/login", data=platform.login("s001"))
    assert refusal(unknown) == "unregistered" and f"“{platform.url}”" in unknown.text and f"“{CLIENT}”" in unknown.text
    form = {
        f"{name}_url": f"{platform.url}/{path}"
        for name, path in [("login", "auth"), ("token", "token"), ("keys", "keys")]
    }
    form |= {"issuer": f" {platform.url} ", "client_id": CLIENT, "deployments": "7, 1"}
    wrong = campus.instructor.post("/staff/platforms/register", form | {"keys_url": "moodle/keys"})
    assert wrong.status_code == 422 and "must start with https://" in wrong.text and f'value="{CLIENT}"' in wrong.text

    def after(**typed):
        campus.instructor.post("/staff/platforms/register", form | typed)
        return [(each.issuer, each.client_id) for each in campus.records.platforms.all()]

    right = (platform.url, CLIENT)
    for mistyped in (
        {"issuer": f"{platform.url}/"},
        {"client_id": "x"},
        {"issuer": f"{platform.url}/", "client_id": "x"},
    ):
        assert len(after(**mistyped)) == 1 and after() == [right]
    campus.link()
    assert after(issuer=f"{platform.url}/")[0] == right and after() == [right]
    assert len(after(client_id="second", deployments="2")) == 2
    elsewhere = {name: f"{platform.url}/other/{name}" for name in ("issuer", "login_url", "token_url", "keys_url")}
    assert len(after(client_id="second", deployments="2", **elsewhere)) == 3
    assert campus.launch("s001")[1].location == "/assignments/hw"
    (public,) = platform.read_tool_keys()["keys"]
    assert public.keys() == {"kty", "n", "e", "kid", "alg", "use"}
    assert campus.site.desk.store.setting("lti_key").startswith("-----BEGIN ENCRYPTED")
    root = campus.course.root
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    assert b"server" not in subprocess.check_output(["git", "status", "--porcelain"], cwd=root)


@pytest.mark.parametrize(
    "url", ["http://moodle.example.edu", "https://localhost/", "https://a@b.example.edu", "ftp://x", ""]
)
def test_a_public_server_takes_only_public_https_addresses(url):
    with pytest.raises(LtiError):
        checked_origin(url, "https://ml.example.edu")
    assert (
        checked_origin("https://Moodle.example.edu:443/a?b", "https://ml.example.edu") == "https://moodle.example.edu"
    )


def test_a_faulty_launch_is_refused_and_a_new_key_is_learnt(campus, platform):
    campus.link()
    other_key, now = RSAKey.generate_key(2048, auto_kid=True), int(time.time())
    assert refusal(campus.launch("s001", key=other_key)[1]) == "signature"
    for changes, reason in [
        ({"iss": "https://another.example.edu"}, "issuer"),
        ({"aud": "another"}, "audience"),
        ({"aud": [CLIENT, "another"]}, "audience"),
        ({"azp": "another"}, "audience"),
        ({f"{CLAIM}deployment_id": "2"}, "deployment"),
        ({"exp": now - 120}, "expired"),
        ({"nonce": "another"}, "replayed"),
        ({"exp": None}, "malformed"),
        ({"iat": now + 600}, "malformed"),
        ({"sub": None}, "malformed"),
        ({f"{CLAIM}version": "1.1"}, "malformed"),
        ({f"{CLAIM}resource_link": None}, "malformed"),
        ({f"{CLAIM}roles": [f"{ROLE}#Mentor"]}, "role"),
        ({"sub": "a guest"}, "not_listed"),
    ]:
        browser, reply = campus.launch("s001", changes=changes)
        assert refusal(reply) == reason and not campus.holder(browser), changes
    form = campus.begin(browser, "s001")
    assert refusal(campus.finish(browser, form | {"id_token": "nonsense"})) == "signature"
    platform.key, campus.site.ahead = other_key, timedelta(seconds=10)
    assert campus.holder(campus.launch("s001", changes={"aud": [CLIENT]})[0]) == ("student", "s001")


def test_a_launch_works_once_and_only_in_the_browser_that_began_it(campus):
    campus.link()
    own, other = campus.site.visitor(), campus.site.visitor()
    assert refusal(campus.finish(other, campus.begin(own, "s001"))) == "browser" and not campus.holder(other)
    first, second = campus.begin(own, "s001"), campus.begin(own, "s001")
    assert refusal(campus.finish(own, first | {"state": second["state"]})) == "replayed"
    assert refusal(campus.finish(own, first | {"state": "x"})) == "browser"
    address = own.open("POST", "/lti/launch", data=first).location
    assert own.get(address).location == "/assignments/hw"
    assert refusal(own.get(address)) == refusal(campus.finish(own, first)) == "replayed"
    assert campus.finish(own, second).location == "/assignments/hw"
    slow = campus.begin(own, "s001", changes={"exp": int(time.time()) + 3600})
    campus.site.ahead = timedelta(minutes=11)
    assert refusal(campus.finish(own, slow)) == "expired"


def test_only_a_linked_course_gets_in(campus, platform):
    assert refusal(campus.launch("s001")[1]) == "not_linked"
    campus.link()
    platform.members["copy"] = [*platform.members["ml"], member("stranger", TEACHER)]
    for what in ("hw", "pick"):
        browser, reply = campus.launch("stranger", what, "copy")
        assert reply.status_code == 403 and "Link this course" not in reply.text and not campus.holder(browser)
    assert refusal(campus.launch("s001", course="copy")[1]) == "not_linked"
    assert "Course &lt;copy&gt;" in campus.page and "stranger@example.org" in campus.page
    assert not any("/copy/" in url for url in platform.asked)
    teacher, _ = campus.launch("teacher")
    campus.instructor.post("/staff/platforms/remove", {"key": next(iter(campus.records.linked()))})
    assert not campus.holder(teacher) and refusal(campus.launch("s001")[1]) == "not_linked"


def test_each_role_lands_on_its_own_pages(campus, platform):
    people = platform.members["ml"]
    people += [member("a1", TEACHER, ASSISTANT), member("a2", ASSISTANT, name="Simulated a1"), member("a3")]
    campus.link()
    teacher, reply = campus.launch("teacher")
    assert campus.holder(teacher) == ("instructor", "Simulated teacher") and reply.location == "/staff/assignments/hw"
    assert campus.holder(campus.launch("a1")[0]) == ("marker", "Simulated a1")
    assert campus.holder(campus.launch("a2")[0]) == ("marker", "Simulated a1 2")
    # Moodle's non-editing teacher is a learner in the list, and an instructor in a launch.
    assert "a3" in campus.course.roster
    assert campus.holder(campus.launch("a3", changes={f"{CLAIM}roles": [TEACHER]})[0]) == ("marker", "Simulated a3")
    campus.courier.read_platforms()
    assert "a3" not in campus.course.roster
    assert refusal(campus.launch("teacher", changes={f"{CLAIM}roles": [LEARNER]})[1]) == "not_a_student"
    assert refusal(campus.launch("s001", "pick")[1]) == "role"
    campus.site.settings(f'title = "Secret"\nopens = {moment(hours=1)}')
    early = campus.launch("s001")[1].text
    assert "not open here yet" in early and "Secret" not in early
    teacher, _ = campus.launch("teacher")
    del people[0]
    campus.read_again()
    assert not campus.holder(teacher)


def test_with_no_list_students_join_by_clicking_and_teachers_only_mark(campus, platform):
    no_list = {"changes": {f"{SPEC}lti-nrps/claim/namesroleservice": None}}
    platform.members["ml"].append(member("x9", name="Newcomer x9"))
    campus.launch("teacher", **no_list)
    campus.instructor.post("/staff/platforms/link", {"key": campus.records.contexts.all()[0].key})
    assert campus.holder(campus.launch("teacher", **no_list)[0]).role == "marker"
    assert campus.launch("x9", **no_list)[1].location == "/assignments/hw"
    assert campus.holder(campus.launch("teacher")[0]).role == "instructor"


def test_only_roles_in_the_course_count():
    elsewhere = "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"
    assert role_of([elsewhere, LEARNER]) == role_of(["Learner"]) == role_of([f"{ROLE}/Learner#Instructor"]) == "student"
    assert (
        role_of([elsewhere]) is role_of([LEARNER, "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"]) is None
    )


def test_a_linked_activity_needs_no_personal_links(campus, platform):
    assert "Send students their links" in campus.instructor.get("/staff").text
    platform.add_column()
    campus.link()
    assert "need no links" in campus.instructor.get("/staff/assignments/hw").text
