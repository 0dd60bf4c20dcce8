import shutil

import pytest

from gabarito.grader import Course
from support.courses import make_course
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
