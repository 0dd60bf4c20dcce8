"""Runs a command as on another kind of machine: `python hosts.py HOST COMMAND...`.

Gabarito is told nothing. A seccomp filter takes away what that machine lacks, and privileges are really dropped.
"""

import ctypes
import errno
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = "here"
# Each with the confinement that it must get.
HOSTS = {
    "container": "the judge's file broker with ptrace",  # root with Docker's capabilities; no Landlock or namespaces
    "cluster": "the judge's file broker with ptrace",  # an ordinary user with user namespaces; no Landlock
    "wsl": "Landlock with ptrace",  # Landlock, but somebody else has seccomp's listener
    "gvisor": "the judge's file broker with ptrace",  # the real one, with the same limits as "container"
}
SIMULATED = ["container", "cluster", "wsl"]
NOBODY = 65534
_LANDLOCK, _NEW_NAMESPACES = 444, (0x20000, 0x2000000, 0x4000000, 0x8000000, 0x10000000, 0x20000000, 0x40000000)
_DOCKERS = "chown dac_override fowner fsetid kill setgid setuid setpcap net_bind_service sys_chroot mknod setfcap"


def on(host):
    """What to put before a command."""
    return [] if host == HERE else [sys.executable, __file__, host]


def why_not(host):
    """Why this machine cannot stand for that one, or nothing."""
    if host != HERE and os.environ.get("SIMULATED_HOST"):
        return "this is a simulated host already"
    if host in ("container", "cluster", "user", "gvisor") and (os.geteuid() or not shutil.which("setpriv")):
        return "dropping privileges needs root and setpriv"
    if host in ("cluster", "user") and _closed_home() and os.system("unshare --mount true 2>/dev/null"):
        return "Python is in a private folder, and no mount namespace can be made"
    return "runsc is not installed" if host == "gvisor" and not shutil.which("runsc") else ""


def _closed_home():
    return not all(os.stat(folder).st_mode & 1 for folder in Path(sys.base_prefix).parents)


def _take_away(*calls, namespaces=False):
    import pyseccomp

    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    rules.set_attr(pyseccomp.Attr.CTL_NNP, int(os.geteuid() != 0))
    for call in calls:
        rules.add_rule(pyseccomp.ERRNO(errno.EPERM if call == "ptrace" else errno.ENOSYS), call)
    for flag in _NEW_NAMESPACES if namespaces else ():
        for call in ("clone", "unshare"):
            rules.add_rule(pyseccomp.ERRNO(errno.EPERM), call, pyseccomp.Arg(0, pyseccomp.MASKED_EQ, flag, flag))
    rules.load()


def container(command):
    _take_away(_LANDLOCK, "clone3", namespaces=True)
    return ["setpriv", "--bounding-set=-all,+" + ",+".join(_DOCKERS.split()), "--inh-caps=-all", *command]


def cluster(command):
    _take_away(_LANDLOCK)
    return user(command)


def user(command):
    """An ordinary user, on this machine's kernel."""
    command = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", *command]
    os.environ.update(USER="nobody", LOGNAME="nobody")
    if _closed_home():
        return ["unshare", "--mount", "sh", "-c", _OPEN_HOME, "sh", sys.base_prefix, *command]
    return command


def wsl(command):
    import pyseccomp

    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    rules.add_rule(0x7FC00000, "acct")  # Nothing makes this call, but a filter that notifies takes the one listener.
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        program = ctypes.create_string_buffer(code := file.read(), len(code))
    libc, number = ctypes.CDLL(None), pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, "seccomp")
    libc.prctl(38, 1, 0, 0, 0)
    listener = libc.syscall(number, 1, 8, (ctypes.c_ulong * 2)(len(code) // 8, ctypes.addressof(program)))
    assert listener >= 0
    if child := os.fork():
        sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    return command


def gvisor(command):
    """What the command writes stays in gVisor's memory. The shell is there to wait for orphans."""
    waiting = ["sh", "-c", '"$@"; exit $?', "sh"]
    return ["runsc", "--network=none", "--ignore-cgroups", "do", *waiting, *on("container"), *command]


def bare(command):
    """A machine on which nothing can be confined."""
    _take_away(_LANDLOCK, "ptrace")
    return command


# Shows a Python that lives under a private home folder to another user, inside this test's own mount namespace.
_OPEN_HOME = """
set -e; python=$1; shift
home=/$(echo "$python" | cut -d/ -f2); held=$(mktemp -d)
mount --bind "$python" "$held"; mount -t tmpfs -o mode=755 none "$home"
mkdir -p "$python"; mount --move "$held" "$python"; rmdir "$held"
exec "$@"
"""


def pytest_on(host, *arguments, folder):
    """Runs tests of this suite on that host. `folder` is for their files."""
    os.chmod(folder, 0o777)
    command = [*on(host), sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--tb=short", "-v", *arguments]
    environment = os.environ | {"HOME": folder, "TMPDIR": folder, "XDG_CACHE_HOME": folder}
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 3600}
    return subprocess.run(command, cwd=Path(__file__).parents[2], env=environment, **options)


if __name__ == "__main__":
    os.environ.setdefault("SIMULATED_HOST", sys.argv[1])
    wrapped = {each.__name__: each for each in (container, cluster, user, wsl, gvisor, bare)}[sys.argv[1]](sys.argv[2:])
    os.execvp(wrapped[0], wrapped)
