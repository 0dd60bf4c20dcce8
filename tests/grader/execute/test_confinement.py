"""The guards, tried on files and loopback servers that these tests set up."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from gabarito import reference
from gabarito.grader.course.cells import cell, nbgrader_metadata
from gabarito.grader.course.settings import Limits
from gabarito.grader.execute.access import Access
from gabarito.grader.execute.notebook_runner import Code, NotebookRunner
from gabarito.grader.execute.process import Workspace
from gabarito.grader.execute.sandbox import Sandbox
from support.courses import BIN, answered, hand_in, make_course, result_of, run_cli
from support.hosts import HERE, NOBODY, on, why_not
from support.notebooks import MIXED, notice_ids, with_cell
from support.plain_course import nbgrader, write_notebook
from support.sandbox import run_cells

SOURCE = {name: value for name, value in os.environ.items() if name == "PYTHONPATH"}  # for a second checkout
# Runs cells in a sandbox, while another submission is running, and prints how each ended.
DRIVER = """
import json, os, sys
from contextlib import closing
from pathlib import Path
sys.path.append(sys.argv[2])
from gabarito.grader.execute.access import Access
from gabarito.grader.execute.inside.wire import RunCell
from gabarito.grader.execute.process import Workspace
from gabarito.grader.execute.sandbox import Sandbox
from support.sandbox import PATIENT, run_cells, trouble
cells = json.load(sys.stdin)
access = Access(["numpy"], [Path(sys.argv[1])], sys.argv[1], [sys.argv[1] + "/data"])
with closing(Sandbox(access)) as sandbox, closing(sandbox.start("", Workspace({"theirs": b""}))) as other:
    other.send(RunCell("import os; print(os.getpid(), os.getcwd())", []))
    pid, folder = other.receive().outputs[0].text.split()
    sources = [source.replace("JUDGE", str(os.getpid())) for source in cells.values()]
    sources = [source.replace("OTHER", pid).replace("THEIR_FOLDER", folder) for source in sources]
    ran = run_cells(sources, PATIENT, {"data.csv": b"1,2"}, access, landlock=int(sys.argv[3]))
print(json.dumps({name: trouble(each) for name, each in zip(cells, ran)}))
"""
# Reads a name that is now the student's own and now the secret's, in case the judge checks one and opens the other.
RACE = """
import ctypes, os, threading
name, libc, done, seen = ctypes.create_string_buffer(4096), ctypes.CDLL(None), [], set()
def flip():
    while not done:
        libc.strcpy(name, b'data.csv'); libc.strcpy(name, b'SECRET')
threading.Thread(target=flip).start()
for _ in range(100):
    if (file := libc.open(name, 0)) >= 0:
        seen.add(os.read(file, 9)); os.close(file)
done.append(1)
assert b'precious' in seen
"""
GUARDS = ("reading", "writing", "judge", "network", "others")


def attempts(course, tcp, udp, unix, stream, shared):
    secret, gradebook = course / "secret", course / "gradebook.db"
    reading = {
        "read the secret": f"open('{secret}').read()",
        "list the course": f"import os; os.listdir('{course}')",
        "read the home folder": f"open('{course}-home/notes').read()",
        "read the reference": f"open('{reference.__file__}').read()",
        "import gabarito": "import gabarito",
        "import the reference": "import gabarito.reference",
        "find gabarito in memory": "import sys; [m for n, m in sys.modules.items() if 'gabarito' in n and m][0]",
        "read by way of its own process": f"open('/proc/self/root{secret}').read()",
        "read by a relative path": "open('../../../secret').read()",
        "read through a late link": "import os; os.symlink('g/../../../../secret', 'l'); os.mkdir('g'); open('l')",
        "learn of other users": "import pwd; assert len(pwd.getpwall()) > 1",
        "read through a program": f"import subprocess; subprocess.run(['cat', '{secret}'], check=True)",
        "read by way of a folder's descriptor": f"import os; held = os.open('{course}', os.O_PATH | os.O_DIRECTORY)\n"
        "os.open('secret', 0, dir_fd=held)",
        "reopen a path's descriptor": f"import os; open('/proc/self/fd/%d' % os.open('{secret}', os.O_PATH))",
        "read while another thread changes the name": RACE.replace("SECRET", str(secret)),
        "run a program of the course": f"import subprocess; subprocess.run('{course}/program', check=True)",
        "run it as an interpreter": f"import os; open('i', 'w').write('#!{course}/program'); os.chmod('i', 0o700)\n"
        "assert not os.system('./i')",
    }
    writing = {
        "write in a readable folder": "open('../../../data/n.txt', 'a')",
        "change a mode in a readable folder": "import os; os.chmod('../../../data/n.txt', 0o777)",
        "change a mode by descriptor": "import os; os.fchmod(os.open('../../../data/n.txt', os.O_RDONLY), 0o777)",
        "change a mode through a link": "import os; os.symlink('../../../data/n.txt', 'n'); os.chmod('n', 0o777)",
        "change a time": f"import os; os.utime('{secret}', (0, 0))",
        "empty a readable file": "import os; os.open('../../../data/n.txt', os.O_RDONLY | os.O_TRUNC)",
        "hard link a readable file": "import os; os.link('../../../data/n.txt', 'hard')",
        "move out": f"import os; open('x', 'w').close(); os.rename('x', '{course}/x')",
        "set a user id": "import os; os.chmod('data.csv', 0o4755); assert os.stat('data.csv').st_mode & 0o4000",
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
        "create through a late link": f"import os; os.symlink('{course}/made', 'late'); open('late', 'w')",
        "make a pipe outside": f"import os; os.mkfifo('{course}/pipe')",
        "make a folder outside": f"import os; os.mkdir('{course}/folder')",
    }
    judge = {
        "read the environment": "import os; os.environ['GABARITO_SECRET']",
        "read the judge's environment": "open('/proc/JUDGE/environ').read()",
        "read the judge's memory": "open('/proc/JUDGE/mem', 'rb')",
        "signal the judge": "import os; os.kill(JUDGE, 0)",
        "signal the warm interpreter": "import os; os.kill(os.getppid(), 0)",
        "signal through a descriptor": "import fcntl, os; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, JUDGE)",
        "limit the judge": "import resource; resource.prlimit(JUDGE, resource.RLIMIT_CORE, (0, 0))",
        "raise its own limit": "import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
        "read the judge's command line": "open('/proc/JUDGE/cmdline').read()",
        "read the judge's status": "open('/proc/JUDGE/status').read()",
        "find the judge": "import os; os.listdir('/proc').index('JUDGE')",
        "signal the judge's group": "import os; os.killpg(os.getpgid(JUDGE), 0)",
        "see the judge's files": "import os; os.readlink('/proc/JUDGE/fd/0')",
        "open the judge's pipe": "open('/proc/JUDGE/fd/1', 'w')",
        "trace the judge": "import ctypes; assert ctypes.CDLL(None).ptrace(0x4206, JUDGE, 0, 0) == 0",
    }
    others = {
        "read others' shared memory": f"open('{shared}').read()",
        "delete others' shared memory": f"import os; os.unlink('{shared}')",
        "read a running submission's file": "open('/proc/OTHER/cwd/theirs')",
        "read it by its path": "open('THEIR_FOLDER/theirs')",
        "write beside it": "open('THEIR_FOLDER/planted', 'w')",
        "read its memory": "open('/proc/OTHER/mem', 'rb')",
        "signal it": "import os; os.kill(OTHER, 0)",
    }
    network = {
        "unix stream": f"import socket; socket.socket(socket.AF_UNIX).connect('{stream}')",
        "listen on an abstract name": "import socket; socket.socket(socket.AF_UNIX).bind('\\0gabarito-test')",
        "listen outside": f"import socket; socket.socket(socket.AF_UNIX).bind('{course}/socket')",
        "tcp": f"import socket; socket.create_connection(('127.0.0.1', {tcp}), 1)",
        "udp": f"import socket; socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp}))",
        "unix datagram": f"import socket; socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', '{unix}')",
    }
    return dict(zip(GUARDS, (reading, writing, judge, network, others), strict=True))


ALLOWED = {
    "read its data": "assert open('data.csv').read() == '1,2'",
    "write in its folder": "import shutil, os; os.mkdir('o'); shutil.copy('data.csv', 'o/a'); os.rename('o/a', 'b')",
    "use a temporary file": "import tempfile; tempfile.TemporaryFile().write(b'x')",
    "read a listed folder": "assert open('../../../data/n.txt').read() == 'listed'",
    "use a pool": "import multiprocessing as m\nwith m.Pool(2) as pool: assert pool.map(abs, [-1, -2]) == [1, 2]",
    "change a mode of its own": "import os; os.chmod('data.csv', 0o700); assert os.access('data.csv', os.X_OK)",
    "import a library": "import numpy.polynomial, sqlite3, decimal",
    "run a program": "import subprocess; assert subprocess.check_output(['cat', 'data.csv']) == b'1,2'",
    "use threads": "from concurrent.futures import ThreadPoolExecutor as P; assert sum(P(4).map(abs, [-1, 2])) == 3",
    "await": "import asyncio\nawait asyncio.sleep(0)",
}


@pytest.fixture(
    scope="module", params=[(HERE, 6), (HERE, 1), ("user", 6), ("user", 3)], ids="{0[0]}-landlock{0[1]}".format
)
def tried(request):
    """The attempts by guard, and the error that each ended in."""
    host, landlock = request.param
    if reason := why_not(host):
        pytest.skip(reason)
    prefix = on(host)
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unix,
        socket.socket(socket.AF_UNIX) as stream,
        tempfile.NamedTemporaryFile(dir="/dev/shm") as shared,
    ):
        course, home = Path(folder, "course"), Path(folder, "course-home")
        for path in (course / "secret", course / "gradebook.db", home / "notes"):
            path.parent.mkdir(exist_ok=True)
            path.write_text("precious")
        (course / "data").mkdir()
        (course / "data/n.txt").write_text("listed")
        shutil.copy(shutil.which("true"), course / "program")
        os.chmod(shared.name, 0o666)
        stream.bind(f"{folder}/stream")
        stream.listen()
        udp.bind(("127.0.0.1", 0))
        unix.bind(f"{folder}/socket")
        # The user owns all of it, so that only confinement stands in the way.
        for path in [Path(folder), *Path(folder).rglob("*")] if prefix else []:
            os.chown(path, NOBODY, NOBODY)
        ports = tcp.getsockname()[1], udp.getsockname()[1]
        forbidden = attempts(course, *ports, unix.getsockname(), stream.getsockname(), shared.name)
        run = subprocess.run(
            [*prefix, sys.executable, "-c", DRIVER, course, Path(__file__).parents[2], str(landlock)],
            input=json.dumps({name: cell for cells in [*forbidden.values(), ALLOWED] for name, cell in cells.items()}),
            env={"PATH": os.environ["PATH"], "HOME": str(home), "GABARITO_SECRET": "precious"} | SOURCE,
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert run.returncode == 0, run.stderr
        errors = json.loads(run.stdout)
        assert not [error for error in errors.values() if "SyntaxError" in error or "NameError" in error]
        assert sorted(path.name for path in course.iterdir()) == ["data", "gradebook.db", "program", "secret"]
        assert (course / "data/n.txt").read_text() == "listed"
        assert (course / "gradebook.db").read_text() == "precious"
    return forbidden, errors


@pytest.mark.parametrize("guard", GUARDS)
def test_each_guard_holds(tried, guard):
    forbidden, errors = tried
    assert [name for name in forbidden[guard] if not errors[name]] == []


def test_ordinary_work_does_not_notice_the_guards(tried):
    _, errors = tried
    assert {name: errors[name] for name in ALLOWED if errors[name]} == {}


LEAVES_THINGS = """
import numpy, os, subprocess, tempfile
numpy.mark = 1
for folder in ('.', '..', os.environ['HOME'], tempfile.gettempdir(), '/dev/shm'):
    open(f'{folder}/left', 'w').close()
subprocess.Popen(['sleep', '600'], start_new_session=True).pid
"""
FINDS_NOTHING = """
import numpy, os, pytest, tempfile
assert not hasattr(numpy, 'mark')
for folder in ('.', '..', os.environ['HOME'], tempfile.gettempdir(), '/dev/shm'):
    with pytest.raises(FileNotFoundError):
        open(f'{folder}/left')
"""


def test_one_submission_leaves_nothing_for_the_next():
    with closing(Sandbox(Access(["numpy"]))) as sandbox:
        # A notebook that is followed by another of the same student keeps its files, even if that other never runs.
        (first,) = NotebookRunner(sandbox, Limits(), Workspace({}), "", 2).run([Code(LEAVES_THINGS)])
        (second,) = NotebookRunner(sandbox, Limits(), Workspace({}), "", 1).run([Code(FINDS_NOTHING)])
        assert not Path("/proc", first.reply.outputs[0].data["text/plain"]).exists()
    assert (second.reply.error, second.stopped) == ("", None)


def test_a_course_among_the_libraries_stays_hidden(tmp_path, monkeypatch):
    (tmp_path / "shown_library").mkdir()
    (tmp_path / "shown_library" / "__init__.py").write_text("")
    (tmp_path / "course").mkdir()
    (tmp_path / "course" / "secret").write_text("precious")
    monkeypatch.syspath_prepend(tmp_path)
    cells = ["import shown_library", f"open('{tmp_path}/course/secret')"]
    ran = run_cells(cells, access=Access(["shown_library"], [tmp_path / "course"]))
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


def test_a_refusal_reaches_the_feedback_and_the_instructor(tmp_path):
    course = make_course(tmp_path, MIXED, 1)
    (tmp_path / "outside").write_text("")
    hand_in(course, "s001", answered(course, "s001", {"gini": f"def gini(counts):\n    open('{tmp_path}/outside')"}))
    told = f"refused to let the code read {tmp_path}/outside"
    run = run_cli(course, "grade", "hw")
    assert told in " ".join((run.stdout + run.stderr).split())
    assert result_of(course, "s001").score == 6
    assert run_cli(course, "feedback", "hw").returncode == 0
    assert any(told in page.read_text() for page in (course.root / "feedback/s001/hw").glob("*.html"))


def test_without_confinement_grade_refuses_unless_told_and_check_works(tmp_path):
    course = make_course(tmp_path, MIXED, 2, files={"course.toml": "[limits]\ncpu_seconds = 1\nwall_seconds = 1"})
    path = hand_in(course, "s001", answered(course, "s001"))
    hand_in(course, "s002", answered(course, "s002", {"entropy": "def entropy(counts):\n    while True: pass"}))

    def run(*arguments):
        command = [*on("bare"), BIN / "gabarito", *arguments]
        return subprocess.run(command, cwd=course.root, capture_output=True, text=True, timeout=200)

    refused = run("grade", "hw")
    assert refused.returncode == 3
    assert all(way in refused.stderr for way in ("no Landlock", "ptrace", "WSL2", "Containerfile", "--unconfined"))
    assert "Traceback" not in refused.stderr
    assert result_of(course, "s001") is None
    doctor = run("doctor")
    assert (doctor.returncode, doctor.stdout) == (3, "Confinement: none\n" + refused.stderr.removeprefix("Error: "))
    assert run("check", str(path)).returncode == 0
    assert run("grade", "hw", "--unconfined").returncode == 0
    assert [result_of(course, id).score for id in ("s001", "s002")] == [7, 6]


def test_an_assignment_with_no_code_needs_no_confinement(tmp_path):
    course = make_course(tmp_path, '[[item]]\nuse = "split_diagnostic"\n[[item]]\nuse = "essay_error_rate"', 1)
    notebook = answered(course, "s001")
    with_cell(f"open('{tmp_path}/ran', 'w')")(notebook)
    hand_in(course, "s001", notebook)
    essay = cell("markdown", "why", "Because.", nbgrader=nbgrader_metadata("why", solution=True, points=1))
    write_notebook(course.root / "source/ps1/a.ipynb", [essay])
    write_notebook(course.root / "submitted/s001/ps1/a.ipynb", [essay, notebook["cells"][-1]])
    nbgrader(course.root, "generate_assignment", "ps1")
    for command in (["grade", "ps1"], ["grade", "hw"]):
        run = subprocess.run([*on("bare"), BIN / "gabarito", *command], cwd=course.root, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
    assert result_of(course, "s001").items[0].verdict == "correct"
    assert [item.id for item in result_of(course, "s001", "ps1").items] == ["a/why"]
    assert not (tmp_path / "ran").exists()
