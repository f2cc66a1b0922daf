"""The system calls that confined code may make. A call that is not listed here is stopped."""

import platform
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

# These affect only the process itself and the descriptors that it already has.
PERMITTED = """
    futex futex_waitv read write mmap munmap mprotect brk mremap msync mincore mlock munlock membarrier close
    close_range lseek pread64 pwrite64 readv writev preadv pwritev preadv2 pwritev2 sendfile copy_file_range splice
    fstat fcntl flock fsync fdatasync ftruncate fallocate fadvise64 getdents getdents64 getcwd umask dup dup2 dup3
    pipe pipe2 socketpair recvfrom recvmsg getsockopt getsockname getpeername memfd_create eventfd eventfd2
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack signalfd
    signalfd4 restart_syscall pause alarm setitimer getitimer timer_create timer_settime timer_gettime
    timer_getoverrun timer_delete timerfd_create timerfd_settime timerfd_gettime nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times getrusage getrandom getcpu sysinfo exit exit_group wait4 waitid
    getpid getppid gettid getpgid getpgrp getsid setpgid getuid geteuid getgid getegid getresuid getresgid getgroups
    getrlimit setrlimit getpriority sched_yield sched_getaffinity sched_getparam sched_getscheduler
    sched_get_priority_max sched_get_priority_min set_tid_address set_robust_list rseq arch_prctl prctl personality
""".split()  # noqa: SIM905
# A filter cannot see the arguments of these. The C library falls back on older calls if they seem to be missing.
HIDDEN = ("clone3", "openat2", "faccessat2")

NO_ARGUMENT = -1


@dataclass(frozen=True)
class Rule:
    """A call that the supervisor judges. The numbers are the positions of its arguments."""

    name: str
    kind: Literal["OPEN", "LOOK", "FOLLOW", "CHANGE", "METADATA", "SIGNAL", "TRACE", "FORK", "EXECUTE", "HOST", "OTHER"]
    folder: int = NO_ARGUMENT  # the descriptor that a relative path starts from
    path: int = NO_ARGUMENT
    second_folder: int = NO_ARGUMENT
    second_path: int = NO_ARGUMENT


# The calls that `--allow NAME` frees, where they are others than the one of that name.
_OPEN = ("open", "openat")
_START = ("fork", "vfork", "clone")
_EXECUTE = ("execve", "execveat")
_LOOK_UP = ("socket", "connect", "bind", "sendto", "sendmmsg", "setsockopt", *_OPEN)
_BEHIND = {
    **dict.fromkeys(("fopen", "freopen", "open", "mkstemp", "mkostemp", "shm_open", "opendir"), _OPEN),
    **dict.fromkeys(("system", "popen", "posix_spawn", "posix_spawnp"), (*_START, *_EXECUTE)),
    **dict.fromkeys(("execl", "execlp", "execle", "execv", "execvp", "execvpe", "fexecve"), _EXECUTE),
    **dict.fromkeys(("fork", "vfork", "daemon"), _START),
    **dict.fromkeys(("getaddrinfo", "gethostbyname", "getpwnam", "getpwuid"), _LOOK_UP),
    **dict.fromkeys(("syslog", "vsyslog"), ("socket", "connect", "sendto")),
    **dict.fromkeys(("utime", "utimes", "futimens"), ("utime", "utimes", "utimensat")),
    **dict.fromkeys(("stat", "lstat", "fstatat"), ("stat", "lstat", "newfstatat")),
    **dict.fromkeys(("mkfifo", "mknod"), ("mknod", "mknodat")),
    **dict.fromkeys(("mkdir", "mkdtemp"), ("mkdir", "mkdirat")),
    **dict.fromkeys(("unlink", "shm_unlink"), ("unlink", "unlinkat")),
    "remove": ("unlink", "unlinkat", "rmdir"),
    "rename": ("rename", "renameat", "renameat2"),
    "link": ("link", "linkat"),
    "symlink": ("symlink", "symlinkat"),
    "chmod": ("chmod", "fchmodat"),
    "chown": ("chown", "fchownat"),
    "access": ("access", "faccessat"),
    "readlink": ("readlink", "readlinkat"),
    "send": ("sendto",),
    "tcsetattr": ("ioctl",),
    "umount": ("umount2",),
    "settimeofday": ("settimeofday", "clock_settime"),
}
# aarch64 lacks the older calls of these names, so its C library makes others.
_BEHIND_ON_ARM = {"creat": ("openat",), "lchown": ("fchownat",), "rmdir": ("unlinkat",)}
# These happen only if the user allows them.
_OTHERS = """
    socket connect bind listen accept accept4 shutdown setsockopt sendto sendmsg sendmmsg ioctl symlink symlinkat
    mount umount2 reboot chroot setuid setgid sethostname settimeofday clock_settime
""".split()  # noqa: SIM905

RULES = (
    Rule("open", "OPEN", path=0),
    Rule("openat", "OPEN", folder=0, path=1),
    *(Rule(name, "LOOK", path=0) for name in ("stat", "lstat", "access", "statfs", "getxattr", "lgetxattr")),
    *(Rule(name, "LOOK", folder=0, path=1) for name in ("newfstatat", "statx", "faccessat")),
    Rule("readlink", "FOLLOW", path=0),
    Rule("readlinkat", "FOLLOW", folder=0, path=1),
    *(Rule(name, "CHANGE", path=0) for name in ("creat", "unlink", "rmdir", "mkdir", "mknod")),
    *(Rule(name, "CHANGE", folder=0, path=1) for name in ("unlinkat", "mkdirat", "mknodat")),
    *(Rule(name, "CHANGE", path=0, second_path=1) for name in ("rename", "link")),
    *(Rule(name, "CHANGE", 0, 1, 2, 3) for name in ("renameat", "renameat2", "linkat")),
    *(Rule(name, "METADATA", path=0) for name in ("chmod", "chown", "lchown", "utime", "utimes", "truncate", "chdir")),
    *(Rule(name, "METADATA", folder=0, path=1) for name in ("fchmodat", "fchownat", "utimensat")),
    *(Rule(name, "METADATA", folder=0) for name in ("fchmod", "fchown", "fchdir")),
    *(Rule(name, "SIGNAL") for name in ("kill", "tkill", "tgkill", "rt_sigqueueinfo")),
    Rule("ptrace", "TRACE"),
    *(Rule(name, "FORK") for name in _START),
    Rule("execve", "EXECUTE", path=0),
    Rule("execveat", "EXECUTE", folder=0, path=1),
    *(Rule(name, "HOST") for name in ("uname", "fstatfs")),
    *(Rule(name, "OTHER") for name in _OTHERS),
)


def system_calls_of(functions: Collection[str]) -> list[str]:
    """Return the judged system calls that these functions of the C library make."""
    names = (function.removesuffix("64") for function in functions)
    behind = _BEHIND | _BEHIND_ON_ARM if platform.machine() == "aarch64" else _BEHIND
    calls = {call for name in names for call in behind.get(name, (name,))}
    return [rule.name for rule in RULES if rule.name in calls]
