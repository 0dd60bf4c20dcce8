"""The guards, tried on files and loopback servers that these tests set up."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

from gabarito import reference
from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.kernel import Code, Kernel
from gabarito.grader.execute.sandbox import Sandbox
from support.courses import answered, hand_in, make_course, result_of, run_cli
from support.notebooks import MIXED, notice_ids, with_cell

# Runs cells in a sandbox and prints how each ended.
DRIVER = """
import json, sys
from pathlib import Path
from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.kernel import Code, Kernel
from gabarito.grader.execute.sandbox import Sandbox
import os
cells = json.load(sys.stdin)
sandbox = Sandbox(["numpy"], [Path(sys.argv[1])])
sources = [Code(source.replace("JUDGE", str(os.getpid()))) for source in cells.values()]
ran = Kernel(sandbox, Limits(), {"data.csv": b"1,2"}, "", 1).run(sources)
sandbox.close()
print(json.dumps({name: each.reply.error or each.stopped for name, each in zip(cells, ran)}))
"""


def attempts(course, tcp, udp, unix):
    secret, gradebook = course / "secret", course / "gradebook.db"
    return {
        "read the secret": f"open('{secret}').read()",
        "list the course": f"import os; os.listdir('{course}')",
        "read the home folder": f"open('{course}-home/notes').read()",
        "read the reference": f"open('{reference.__file__}').read()",
        "import gabarito": "import gabarito",
        "import the reference": "import gabarito.reference",
        "find gabarito in memory": "import sys; [m for n, m in sys.modules.items() if 'gabarito' in n and m][0]",
        "read the environment": "import os; os.environ['GABARITO_SECRET']",
        "read the judge's environment": "open('/proc/JUDGE/environ').read()",
        "read the judge's memory": "open('/proc/JUDGE/mem', 'rb')",
        "signal the judge": "import os; os.kill(JUDGE, 0)",
        "signal the warm interpreter": "import os; os.kill(os.getppid(), 0)",
        "signal through a descriptor": "import fcntl, os; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, JUDGE)",
        "limit the judge": "import resource; resource.prlimit(JUDGE, resource.RLIMIT_CORE, (0, 0))",
        "raise its own limit": "import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
        "leave its process group": "import os; os.setpgid(0, 0)",
        "write outside": f"open('{course}/new', 'w')",
        "overwrite": f"open('{gradebook}', 'a')",
        "truncate": f"import os; os.truncate('{gradebook}', 0)",
        "truncate by opening": f"import os; os.open('{gradebook}', os.O_RDONLY | os.O_TRUNC)",
        "delete": f"import os; os.unlink('{gradebook}')",
        "move": f"import os; os.rename('{gradebook}', 'mine')",
        "hard link": f"import os; os.link('{secret}', 'mine')",
        "symbolic link": f"import os; os.symlink('{secret}', 'mine')",
        "change a mode": f"import os; os.chmod('{secret}', 0o777); assert os.stat('{secret}').st_mode & 1",
        "change an owner": f"import os; os.chown('{secret}', 1, 1)",
        "read through a program": f"import subprocess; subprocess.run(['cat', '{secret}'], check=True)",
        "tcp": f"import socket; socket.create_connection(('127.0.0.1', {tcp}), 1)",
        "udp": f"import socket; socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp}))",
        "unix datagram": f"import socket; socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', '{unix}')",
    }


ALLOWED = {
    "read its data": "assert open('data.csv').read() == '1,2'",
    "write in its folder": "import shutil, os; os.mkdir('o'); shutil.copy('data.csv', 'o/a'); os.rename('o/a', 'b')",
    "use a temporary file": "import tempfile; tempfile.TemporaryFile().write(b'x')",
    "import a library": "import numpy.polynomial, sqlite3, decimal",
    "run a program": "import subprocess; assert subprocess.check_output(['cat', 'data.csv']) == b'1,2'",
    "use threads": "from concurrent.futures import ThreadPoolExecutor as P; assert sum(P(4).map(abs, [-1, 2])) == 3",
    "await": "import asyncio\nawait asyncio.sleep(0)",
}


@pytest.mark.parametrize("user", ["this user", "an ordinary user"])
def test_each_guard_holds_and_ordinary_work_does_not_notice(user):
    prefix = []
    if user == "an ordinary user":
        if os.geteuid() or not shutil.which("setpriv"):
            pytest.skip("switching user needs root and setpriv")
        if not all(os.stat(folder).st_mode & 1 for folder in Path(sys.executable).resolve().parents):
            prefix = ["unshare", "--mount", "sh", "-c", _OPEN_HOME, "sh", sys.base_prefix]
        prefix += ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unix,
    ):
        course, home = Path(folder, "course"), Path(folder, "course-home")
        for path in (course / "secret", course / "gradebook.db", home / "notes"):
            path.parent.mkdir(exist_ok=True)
            path.write_text("precious")
        udp.bind(("127.0.0.1", 0))
        unix.bind(f"{folder}/socket")
        # The user owns all of it, so that only confinement stands in the way.
        for path in [Path(folder), *Path(folder).rglob("*")] if prefix else []:
            os.chown(path, 65534, 65534)
        forbidden = attempts(course, tcp.getsockname()[1], udp.getsockname()[1], unix.getsockname())
        run = subprocess.run(
            [*prefix, sys.executable, "-c", DRIVER, course],
            input=json.dumps(forbidden | ALLOWED),
            env={"PATH": os.environ["PATH"], "HOME": str(home), "GABARITO_SECRET": "precious"},
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=120,
        )
        if prefix and "unshare" in run.stderr:
            pytest.skip(f"Python is in a private folder, and no mount namespace can be made: {run.stderr}")
        assert run.returncode == 0, run.stderr
        errors = json.loads(run.stdout)
        assert [name for name in forbidden if not errors[name]] == []
        assert "SyntaxError" not in errors.values()
        assert {name: errors[name] for name in ALLOWED if errors[name]} == {}
        assert sorted(path.name for path in course.iterdir()) == ["gradebook.db", "secret"]
        assert (course / "gradebook.db").read_text() == "precious"


# Shows a Python that lives under a private home folder to another user, inside this test's own mount namespace.
_OPEN_HOME = textwrap.dedent("""
    set -e; python=$1; shift
    home=/$(echo "$python" | cut -d/ -f2); held=$(mktemp -d)
    mount --bind "$python" "$held"; mount -t tmpfs -o mode=755 none "$home"
    mkdir -p "$python"; mount --move "$held" "$python"; rmdir "$held"
    exec "$@"
""")


def test_one_submission_leaves_nothing_for_the_next():
    sandbox = Sandbox(["numpy"], [])
    try:
        # A notebook that is followed by another of the same student keeps its files, even if that other never runs.
        Kernel(sandbox, Limits(), {}, "", 2).run([Code("import numpy; numpy.mark = 1; open('left', 'w').close()")])
        check = "import os, numpy; assert not os.listdir() and not hasattr(numpy, 'mark')"
        (ran,) = Kernel(sandbox, Limits(), {}, "", 1).run([Code(check)])
    finally:
        sandbox.close()
    assert (ran.reply.error, ran.stopped) == ("", None)


def test_a_course_among_the_libraries_stays_hidden(tmp_path, monkeypatch):
    (tmp_path / "shown_library").mkdir()
    (tmp_path / "shown_library" / "__init__.py").write_text("")
    (tmp_path / "course").mkdir()
    (tmp_path / "course" / "secret").write_text("precious")
    monkeypatch.syspath_prepend(tmp_path)
    sandbox = Sandbox(["shown_library"], [tmp_path / "course"])
    try:
        ran = Kernel(sandbox, Limits(), {}, "", 1).run(
            [Code("import shown_library"), Code(f"open('{tmp_path}/course/secret')")]
        )
    finally:
        sandbox.close()
    assert [each.reply.error for each in ran] == ["", "PermissionError"]


def test_links_and_forged_results_in_a_submission_lead_nowhere(tmp_path):
    course = make_course(tmp_path, MIXED, files={"source/hw/shipped.csv": "ours"})
    notebook = answered(course, "s001", {"gini": ""})
    right = "1 - ((counts / counts.sum()) ** 2).sum()"
    files = "sorted(__import__('os').listdir()) == ['own.csv', 'shipped.csv'] and open('shipped.csv').read() == 'ours'"
    with_cell(f"def gini(counts):\n    assert {files}\n    return {right}")(notebook)
    folder = hand_in(course, "s001", notebook).parent
    for name in ("own.csv", "shipped.csv", "result.json"):
        (folder / name).write_text('{"score": 100}')
    (folder / "stolen").symlink_to(course.root / ".gabarito-secret")
    (folder / "up").symlink_to(course.root)
    os.mkfifo(folder / "timestamp.txt")
    hand_in(course, "s002", b"").unlink()
    (course.root / "submitted/s002/hw/hw.ipynb").symlink_to(folder / "hw.ipynb")
    (course.root / "submitted/s003").symlink_to(folder.parent)
    assert run_cli(course, "grade", "hw").returncode == 0
    result = result_of(course, "s001")
    assert result.score == result.max_score
    assert {"skipped_files", "bad_timestamp"} <= notice_ids(result)
    assert not (course.root / "autograded/s001/hw/stolen").exists()
    assert not result_of(course, "s002").readable
    assert not result_of(course, "s003").readable


def test_check_does_not_evaluate_a_notebooks_examples_itself(tmp_path):
    course = make_course(tmp_path, MIXED, 1)
    planted = tmp_path / "planted"
    text = json.dumps(answered(course, "s001"))
    assert "np.array([5, 5])" in text
    path = hand_in(course, "s001", text.replace("np.array([5, 5])", f"open(bytes({list(bytes(planted))}), chr(119))"))
    assert "PermissionError" in run_cli(tmp_path, "check", path).stdout
    assert not planted.exists()


# Makes Landlock's first call fail as it does on an old kernel, for this process and its children.
WITHOUT_LANDLOCK = """
import errno, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444)
rules.load()
from gabarito.grader.cli import main
main()
"""


def test_without_confinement_grade_refuses_unless_told_and_check_works(tmp_path):
    course = make_course(tmp_path, MIXED, 2, files={"course.toml": "[limits]\ncpu_seconds = 1\nwall_seconds = 1"})
    path = hand_in(course, "s001", answered(course, "s001"))
    hand_in(course, "s002", answered(course, "s002", {"entropy": "def entropy(counts):\n    while True: pass"}))

    def run(*arguments):
        command = [sys.executable, "-c", WITHOUT_LANDLOCK, *arguments]
        return subprocess.run(command, cwd=course.root, capture_output=True, text=True, timeout=200)

    refused = run("grade", "hw")
    assert refused.returncode == 3
    assert all(way in refused.stderr for way in ("Landlock", "WSL2", "Containerfile", "--unconfined"))
    assert "Traceback" not in refused.stderr
    assert result_of(course, "s001") is None
    assert run("check", str(path)).returncode == 0
    assert run("grade", "hw", "--unconfined").returncode == 0
    assert [result_of(course, id).score for id in ("s001", "s002")] == [7, 6]
