"""The seccomp filter. A call that is not listed here waits for the judge, which does it, allows it or refuses it."""

import errno
import fcntl
import signal
import socket
import tempfile
import termios
from contextlib import suppress
from typing import Any, NamedTuple

# The last descriptor that a process may have. In a traced one it is a socket, on which files arrive from the judge.
CARRIER = 1023
_NOTIFY, _TRACE = 0x7FC00000, 0x7FF00000
_LARGE_ALLOCATION = 4 * 2**20
_MOST_CALLS = 480
# These reach nothing outside the process, or only tell whether a file exists and what its size and times are.
_ALLOWED = """
read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek dup dup2 dup3 pipe
pipe2 stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 getdents
getdents64 getcwd chdir fchdir ftruncate fsync fdatasync flock memfd_create sendfile
copy_file_range splice tee fadvise64 readahead munmap mprotect madvise msync mincore mlock munlock brk
futex set_robust_list rseq set_tid_address arch_prctl membarrier rt_sigprocmask rt_sigreturn rt_sigsuspend
rt_sigtimedwait rt_sigpending sigaltstack pause restart_syscall signalfd signalfd4 alarm setitimer getitimer nanosleep
clock_nanosleep clock_gettime clock_getres gettimeofday time times timer_create timer_settime timer_gettime
timer_getoverrun timer_delete timerfd_create timerfd_settime timerfd_gettime poll ppoll select pselect6 epoll_create
epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2 eventfd eventfd2 recvmsg recvfrom sendmsg sendto shutdown
getsockname getpeername getsockopt setsockopt listen accept accept4 getpid getppid gettid getpgrp getpgid getsid
setpgid setsid getrlimit setrlimit getrusage getpriority capget getuid geteuid getgid getegid getgroups getresuid
getresgid setuid setgid setreuid setregid setresuid setresgid uname sysinfo getrandom getcpu sched_getaffinity
sched_yield sched_getparam sched_getscheduler sched_get_priority_min sched_get_priority_max wait4 waitid exit
exit_group
""".split()  # noqa: SIM905
# Programs try these, and do without them after such an answer.
_DECLINED = {
    0: "sync syncfs",
    errno.ENOSYS: "clone3 openat2 pidfd_open io_uring_setup get_mempolicy set_mempolicy mbind pkey_alloc statmount",
    errno.ENOTSUP: "fallocate getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr "
    "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr",
}
_OPEN_FILE_LOCKS, _PIPE_SIZES, _TCGETS2 = (36, 37, 38), (1031, 1032), 0x802C542A
# F_SETOWN and F_SETLEASE are left out, because they send signals.
_FCNTLS = "F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL F_SETFL F_GETLK F_SETLK F_SETLKW"
_IOCTLS = "TCGETS TIOCGWINSZ TIOCGPGRP FIONREAD FIONBIO FIOCLEX FIONCLEX"
_PRCTLS = (1, 2, 3, 15, 16, 23)  # the signal on a parent's death, a thread's name, and questions about oneself


class Kernel(NamedTuple):
    """What the kernel does by itself. The judge is asked about the rest."""

    notifies: bool
    guards_files: bool
    scopes_signals: bool
    limits_data: bool


def call_names() -> list[str]:
    """The name of each system call, by its number."""
    import pyseccomp as seccomp

    def name_of(number: int) -> str:
        try:
            return str(seccomp.resolve_syscall(seccomp.Arch.NATIVE, number).decode())
        except ValueError:
            return str(number)

    return [name_of(number) for number in range(_MOST_CALLS)]


def system_call_filter(kernel: Kernel) -> bytes:
    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(_NOTIFY if kernel.notifies else _TRACE)
    with suppress(OSError):  # A search tree is quicker to load and to run than a list. It needs libseccomp 2.5.
        rules.set_attr(seccomp.Attr.CTL_OPTIMIZE, 2)

    def add(action: int, name: str, *conditions: Any) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            rules.add_rule(action, name, *conditions)

    def equal(position: int, value: int, mask: int = 0xFFFFFFFF) -> Any:
        return seccomp.Arg(position, seccomp.MASKED_EQ, mask, value)

    left_to_the_kernel = {
        "close close_range": kernel.notifies,
        "mknod mknodat readlink readlinkat umask": kernel.guards_files,
        "kill tkill tgkill": kernel.scopes_signals,
        "mmap mremap": kernel.limits_data,
    }
    for name in [*_ALLOWED, *" ".join(names for names, left in left_to_the_kernel.items() if left).split()]:
        add(seccomp.ALLOW, name)
    # Programs close all their descriptors before they run another, which would then be able to open nothing.
    not_the_carrier = [] if kernel.notifies else [seccomp.Arg(0, seccomp.NE, CARRIER)]
    if not kernel.notifies:
        add(seccomp.ALLOW, "close", *not_the_carrier)
        add(seccomp.ALLOW, "close_range", seccomp.Arg(1, seccomp.LT, CARRIER))
    if not kernel.limits_data:
        add(seccomp.ALLOW, "mmap", seccomp.Arg(1, seccomp.LT, _LARGE_ALLOCATION))
        add(seccomp.ALLOW, "mremap", seccomp.Arg(2, seccomp.LT, _LARGE_ALLOCATION))
    for error, names in _DECLINED.items():
        for name in names.split():
            add(seccomp.ERRNO(error), name)
    for command in (*(getattr(fcntl, name) for name in _FCNTLS.split()), *_OPEN_FILE_LOCKS, *_PIPE_SIZES):
        add(seccomp.ALLOW, "fcntl", equal(1, command), *not_the_carrier)
    for request in (*(getattr(termios, name) for name in _IOCTLS.split()), _TCGETS2):
        add(seccomp.ALLOW, "ioctl", equal(1, request), *not_the_carrier)
    for option in _PRCTLS:
        add(seccomp.ALLOW, "prctl", equal(0, option))
    for name in ("prlimit64", "sched_setaffinity"):
        add(seccomp.ALLOW, name, equal(0, 0))  # only on the process itself
    add(seccomp.ALLOW, "setpriority", equal(0, 0), equal(1, 0))
    add(seccomp.ALLOW, "rt_sigaction", seccomp.Arg(0, seccomp.NE, signal.SIGCHLD))
    for name in ("socket", "socketpair"):
        # A datagram socket could address anybody. A stream has to be connected first, and the judge does that.
        add(seccomp.ALLOW, name, equal(0, socket.AF_UNIX), equal(1, socket.SOCK_STREAM, 0xF))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
