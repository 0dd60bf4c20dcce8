"""Landlock for files, seccomp for everything else, no capabilities, and resource limits.

The rules are built once in the warm interpreter, and each fork enters them with three system calls. No Landlock
binding lets a rule set be reused that way, hence `ctypes`.
"""

import ctypes
import errno
import fcntl
import os
import resource
import socket
import stat
import struct
import tempfile
import termios
from typing import Any

_libc = ctypes.CDLL(None, use_errno=True)
_libc.syscall.restype = ctypes.c_long
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every architecture that we run on
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << bit for bit in range(6))
_MAKE_DIR, _MAKE_FILE, _REFER, _TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
_SCOPES_SIGNALS = 6  # the first Landlock version that keeps signals inside the sandbox
_PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 36, 38
_SET_MODE_FILTER, _NEW_LISTENER, _NOTIFY = 1, 8, 0x7FC00000
LARGEST_FILE = 128 * 2**20

_ALLOWED = """
read write readv writev pread64 pwrite64 preadv pwritev preadv2 lseek close close_range dup dup2 dup3 pipe pipe2
stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat getdents getdents64
getcwd chdir fchdir creat mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate fsync fdatasync umask
mmap munmap mremap mprotect madvise msync brk futex set_robust_list rseq set_tid_address arch_prctl membarrier
rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_sigpending sigaltstack pause restart_syscall
alarm setitimer getitimer nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times getrusage
poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
recvmsg recvfrom sendmsg sendto shutdown getsockname getpeername getsockopt
getpid getppid gettid getpgrp getuid geteuid getgid getegid getgroups getresuid getresgid getrlimit setrlimit
uname sysinfo getrandom getcpu sched_getaffinity sched_yield execve wait4 waitid exit exit_group sendfile
""".split()  # noqa: SIM905
# Landlock does not cover these. They report success and do nothing, so that `shutil.copy` and the like still work.
_IGNORED = ["chmod", "fchmod", "fchmodat", "utime", "utimes", "utimensat", "flock"]
_REFUSED = ["socket", "connect", "bind", "kill", "tkill", "tgkill", "setsid", "setpgid", "ptrace"]


class Confinement:
    def __init__(self, readable: list[str], listable: list[str], scratch: str) -> None:
        version = _libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1)
        if version < 1:
            raise OSError("this kernel has no Landlock (Linux 5.13 or later has, unless it is switched off)")
        self._ruleset = _file_rules(version, readable, listable, scratch)
        self._program, self._seccomp_call = _system_call_filter(own_signals=version >= _SCOPES_SIGNALS)
        self._instructions = ctypes.create_string_buffer(self._program, len(self._program))
        self._filter = struct.pack("HP", len(self._program) // 8, ctypes.addressof(self._instructions))
        # Orphans come to us, so that we can wait for the last of a student's processes to be gone.
        _checked(_libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), "prctl")
        _checked(_libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl")
        self._capset = _libc.capset

    def enter(self) -> int:
        """Confines this process for good. Returns the descriptor on which the judge approves new processes."""
        # A core size of one byte also stops dumps that are piped to a program.
        for limit, value in (
            (resource.RLIMIT_CORE, 1),
            (resource.RLIMIT_FSIZE, LARGEST_FILE),
            (resource.RLIMIT_NOFILE, 256),
        ):
            _lower(limit, value, value)
        _checked(self._capset(struct.pack("Ii", 0x20080522, 0), bytes(24)), "capset")
        _checked(_libc.syscall(_RESTRICT_SELF, self._ruleset, 0), "Landlock")
        os.close(self._ruleset)
        return _checked(_libc.syscall(self._seccomp_call, _SET_MODE_FILTER, _NEW_LISTENER, self._filter), "seccomp")


def limit_memory(size_now: int, more_mb: float, most_mb: float) -> None:
    _lower(resource.RLIMIT_AS, size_now + int(more_mb * 2**20), size_now + int(most_mb * 2**20))


def _lower(limit: int, soft: int, hard: int) -> None:
    ceiling = resource.getrlimit(limit)[1]
    hard = hard if ceiling == resource.RLIM_INFINITY else min(hard, ceiling)
    resource.setrlimit(limit, (min(soft, hard), hard))


def _checked(result: int, what: str) -> int:
    if result < 0:
        raise OSError(f"{what}: {os.strerror(ctypes.get_errno())}")
    return result


def _file_rules(version: int, readable: list[str], listable: list[str], scratch: str) -> int:
    handled = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(version, 16)) - 1
    scopes = 0b11 if version >= _SCOPES_SIGNALS else 0
    attributes = struct.pack("QQQ", handled, 0, scopes)
    ruleset = _checked(_libc.syscall(_CREATE_RULESET, attributes, ctypes.c_size_t(len(attributes)), 0), "Landlock")
    reading, writing = _READ_FILE | _READ_DIR | _EXECUTE, _WRITE_FILE | _TRUNCATE
    own = reading | writing | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _REFER
    rules = [*((path, reading) for path in readable), *((path, _READ_DIR) for path in listable)]
    for path, rights in [*rules, (scratch, own), (os.devnull, _READ_FILE | writing)]:
        try:
            descriptor = os.open(path, os.O_PATH)
        except OSError:
            continue
        rights &= handled if stat.S_ISDIR(os.fstat(descriptor).st_mode) else handled & ~_READ_DIR
        _checked(_libc.syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0), "Landlock")
        os.close(descriptor)
    return ruleset


def _system_call_filter(own_signals: bool) -> tuple[bytes, int]:
    """An allow-list. Any other call seems not to exist, which makes libraries fall back on an older one."""
    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))

    def add(action: int, name: str, *conditions: Any) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            rules.add_rule(action, name, *conditions)

    def equal(position: int, value: int, mask: int = 0xFFFFFFFF) -> Any:
        return seccomp.Arg(position, seccomp.MASKED_EQ, mask, value)

    signalling = ["kill", "tkill", "tgkill"] if own_signals else []
    for name in [*_ALLOWED, *signalling]:
        add(seccomp.ALLOW, name)
    for name in _IGNORED:
        add(seccomp.ERRNO(0), name)
    for name in set(_REFUSED) - set(signalling):
        add(seccomp.ERRNO(errno.EPERM), name)
    # Before its third version, Landlock lets a file that may only be read be truncated by opening it.
    for name, flags in (("open", 1), ("openat", 2)):
        add(seccomp.ALLOW, name, equal(flags, 0, os.O_TRUNC))
        for mode in (os.O_WRONLY, os.O_RDWR):
            add(seccomp.ALLOW, name, equal(flags, os.O_TRUNC | mode, os.O_TRUNC | os.O_ACCMODE))
    # Not F_SETOWN, which sends signals.
    for command in (fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL):
        add(seccomp.ALLOW, "fcntl", equal(1, command))
    for command in (fcntl.F_SETLK, fcntl.F_SETLKW):
        add(seccomp.ERRNO(0), "fcntl", equal(1, command))
    add(seccomp.ALLOW, "fcntl", equal(1, fcntl.F_GETLK))
    for request in (termios.TCGETS, termios.FIONREAD, termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX):
        add(seccomp.ALLOW, "ioctl", equal(1, request))
    add(seccomp.ALLOW, "prlimit64", equal(0, 0))
    # A datagram socket could address others; a connected stream cannot.
    add(seccomp.ALLOW, "socketpair", equal(0, socket.AF_UNIX), equal(1, socket.SOCK_STREAM, 0xF))
    # RLIMIT_NPROC does not bind root, and is shared by all of a user's sandboxes, so the judge counts instead.
    for name in ("fork", "vfork", "clone"):
        add(_NOTIFY, name)
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read(), seccomp.resolve_syscall(seccomp.Arch.NATIVE, "seccomp")
