import shutil

import pytest

from gabarito.grader import Course, grade_class
from support.courses import answered, hand_in, make_course
from support.essays import ESSAY, ESSAYS, essay
from support.lti import Campus
from support.lti_platform import running_platform
from support.server import ITEMS, Site


@pytest.fixture(scope="session")
def served_template(tmp_path_factory):
    root = make_course(tmp_path_factory.mktemp("served"), ITEMS).root
    for path in (root / "assignments").iterdir():
        if path.stem != "hw":
            path.unlink()
    return root


@pytest.fixture
def site(served_template, tmp_path):
    site = Site(Course(shutil.copytree(served_template, tmp_path / "course")))
    yield site
    site.judges.close()


@pytest.fixture(scope="session")
def essays_template(tmp_path_factory):
    """Of eight students, s001 and s002 wrote the same, s003 signed, and s007 and s008 wrote nothing."""
    course = make_course(tmp_path_factory.mktemp("essays"), ESSAYS, students=8)
    for path in (course.root / "assignments").iterdir():
        if path.stem != "hw":
            path.unlink()
    texts = [essay(0), essay(0), "By Simulated s003. <script>alert(1)</script>", *map(essay, (1, 2, 3)), "", ""]
    for student, text in zip(course.roster, texts, strict=True):
        hand_in(course, student, answered(course, student, {ESSAY: text}))
    grade_class(course, course.assignment("hw"), jobs=1)
    return course.root


@pytest.fixture
def essays(essays_template, tmp_path):
    site = Site(Course(shutil.copytree(essays_template, tmp_path / "course")))
    yield site
    site.judges.close()


@pytest.fixture(scope="session")
def shared_platform():
    with running_platform() as platform:
        yield platform


@pytest.fixture
def platform(shared_platform):
    shared_platform.reset()
    return shared_platform


@pytest.fixture(scope="session")
def tool_key():
    """Making a key takes longer than most tests."""
    return {}


@pytest.fixture
def campus(site, platform, tool_key):
    """The platform is registered, and its course "ml" is not linked yet."""
    for name, value in tool_key.items():
        site.desk.store.set_setting(name, value)
    campus = Campus(site, platform)
    assert campus.register(campus.invite()).status_code == 200 and platform.read_tool_keys()
    tool_key["lti_key"] = site.desk.store.setting("lti_key")
    return campus
