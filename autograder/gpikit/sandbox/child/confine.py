"""Taking rights away from a process, for good."""

import contextlib
import ctypes
import errno
import fcntl
import os
import resource
import socket
import sys
import tempfile
import termios
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from ...common.files import MB
from ..limits import Limits
from ..messages import Setup
from .jail import enter_jail

NOBODY = 65534
CLONE_THREAD = 0x10000
OPEN_FILES = 128
ORPHAN_SECONDS = 3600  # the judge stops a worker long before, unless the worker outlives it

# What computing and a scratch folder need. That leaves out sockets, new processes, signals to
# others, links, and changes of modes, owners, times and limits.
HARMLESS_CALLS = """
    read readv pread64 write writev pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat
    renameat2 ftruncate fsync fdatasync umask brk mmap munmap mremap mprotect madvise mbind
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait sigaltstack
    restart_syscall alarm setitimer getitimer pause futex set_robust_list rseq set_tid_address
    sched_yield sched_getaffinity getcpu getpid getppid gettid getuid geteuid getgid getegid
    getrlimit getrusage getrandom uname sysinfo time times gettimeofday clock_gettime clock_getres
    nanosleep clock_nanosleep poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait
    epoll_pwait sendto recvfrom getsockname exit exit_group
"""

# What a worker on macOS may do besides using files. Nothing here allows a network operation or a
# Mach service, which are the two ways to the name service. A query for a made-up name could carry
# a hidden case's arguments to the outside.
SEATBELT_BASICS = (
    "(version 1)",
    "(deny default)",
    "(allow process-info* (target self))",
    "(allow signal (target self))",
    "(allow sysctl-read)",
    "(allow system-info)",
    '(allow file-read* (literal "/"))',
    # An event loop talks to itself over a pair of these. They can be connected to nothing else.
    "(allow system-socket (socket-domain AF_UNIX) (socket-type SOCK_STREAM))",
)


class Scratch(NamedTuple):
    """A scratch folder, and the Landlock rules that let a process write there and nowhere else."""

    path: str
    rules: Any

    def close_rules(self) -> None:
        """Close this process's descriptor of the rules, if there are any."""
        if self.rules:
            self.rules.close()


class Confinement:
    """The guards, which are prepared once in the fork server and put up in each child."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.mode = setup.mode
        roots = [Path(root) for root in setup.libraries if not os.path.islink(root)]
        self.readable: list[str] = []
        for root in roots:
            self.readable += map(str, carved(root, setup.hidden))
        listable = [*map(str, roots), *setup.import_path]
        self.listable = [path for path in listable if os.path.isdir(path)]
        # Where workers share a user, the names of their scratch folders keep them apart.
        self.home = os.path.realpath(tempfile.mkdtemp(prefix="gpikit-"))
        os.chmod(self.home, 0o711)
        self.filter = None
        if self.mode != "none" and sys.platform == "linux":
            # Without libseccomp there is no filter, and the self-test says what that leaves open.
            with contextlib.suppress(RuntimeError, OSError):
                self.filter = _system_call_filter()

    def new_scratch(self) -> Scratch:
        """Return a new scratch folder, with its rules if this mode and this kernel have any."""
        scratch = tempfile.mkdtemp(dir=self.home)
        if self.mode != "sandbox" or sys.platform != "linux":
            return Scratch(scratch, None)
        from landlockpy import AccessFS, Ruleset, Scope

        try:
            rules = Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET)
        except OSError:
            return Scratch(scratch, None)
        for paths, right in (
            (self.listable, AccessFS.READ_DIR),
            (self.readable, AccessFS.READ_FILE),
        ):
            for path in paths:
                with contextlib.suppress(FileNotFoundError, PermissionError):
                    rules.allow_path(path, right)
        rules.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE)
        special = AccessFS.EXECUTE | AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK | AccessFS.MAKE_SOCK
        rules.allow_path(scratch, ~special)
        return Scratch(scratch, rules)

    def apply(self, scratch: Scratch) -> None:
        """Confine this process, for good."""
        _set_limits(self.setup.limits)
        if self.mode == "user":
            self._become_nobody(scratch)
        elif self.mode == "sandbox" and sys.platform == "darwin":
            _enter_seatbelt(seatbelt_profile(self.readable, self.listable, scratch.path))
        elif self.mode == "sandbox":
            if not scratch.rules:
                raise OSError("this kernel has no Landlock, or has it switched off")
            scratch.rules.restrict()
            scratch.close_rules()
        if self.filter:
            with contextlib.suppress(OSError):
                self.filter.load()

    def _become_nobody(self, scratch: Scratch) -> None:
        for path in (Path(scratch.path), *Path(scratch.path).rglob("*")):
            os.chown(path, NOBODY, NOBODY)
        # Most containers may not mount. The self-test then says whether the modes suffice.
        with contextlib.suppress(PermissionError):
            enter_jail(scratch.path, self.setup.libraries, self.setup.hidden)
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
        if not self.filter:
            resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))


def seatbelt_profile(readable: list[str], listable: list[str], scratch: str) -> str:
    """Return the rules for macOS's sandbox. Whatever they do not allow is refused."""
    rules = list(SEATBELT_BASICS)
    folders_above: set[Path] = set()
    for path in (*readable, os.devnull, scratch):
        rights = "file-read* file-map-executable file-ioctl"
        if path in (os.devnull, scratch):
            rights += " file-write*"
        extent = "subpath" if os.path.isdir(path) else "literal"
        # Seatbelt judges a link and the place that it leads to, as with /etc and /private/etc.
        for spelling in sorted({path, os.path.realpath(path)}):
            rules.append(f"(allow {rights} ({extent} {_quoted(spelling)}))")
            folders_above.update(Path(spelling).parents)
    for folder in sorted(folders_above):
        rules.append(f"(allow file-read-metadata (literal {_quoted(str(folder))}))")
    for path in listable:
        rules.append(f"(allow file-read-data (literal {_quoted(path)}))")
    return "\n".join(rules)


def _quoted(path: str) -> str:
    """Return a path as a string of Seatbelt's language, so that no part of it is read as a rule."""
    escaped = path.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'


def _enter_seatbelt(profile: str) -> None:
    """Put this process under a profile of macOS's sandbox, or raise OSError."""
    sandbox_init = ctypes.CDLL(None).sandbox_init
    sandbox_init.argtypes = [ctypes.c_char_p, ctypes.c_uint64, ctypes.POINTER(ctypes.c_char_p)]
    complaint = ctypes.c_char_p()
    # The flags are 0, which says that this is a profile's text and not its name.
    if sandbox_init(os.fsencode(profile), 0, ctypes.byref(complaint)) != 0:
        raise OSError(f"macOS refused the sandbox's profile: {os.fsdecode(complaint.value or b'')}")


def carved(path: Path, hidden: list[str]) -> Iterator[Path]:
    """Yield paths that cover all of `path` but what is hidden.

    A rule can only grant, so a folder that holds something hidden is granted entry by entry.
    """
    if any(other.startswith(f"{path}/") for other in hidden):
        for entry in path.iterdir():
            # A link is judged by where it leads, which has a rule of its own or has none.
            if not entry.is_symlink():
                yield from carved(entry, hidden)
    elif str(path) not in hidden:
        yield path


def _set_limits(limits: Limits) -> None:
    wanted = {
        resource.RLIMIT_AS: psutil.Process().memory_info().vms + limits.memory_mb * MB,
        resource.RLIMIT_FSIZE: limits.written_mb * MB,
        resource.RLIMIT_NOFILE: OPEN_FILES,
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_CPU: ORPHAN_SECONDS,
    }
    for which, value in wanted.items():
        # A lower limit is already in force, or the system has none: the judge watches as well.
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(which, (int(value), int(value)))
    # If memory runs out, the kernel should pick this process and not the judge.
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _system_call_filter() -> Any:
    """Return a seccomp filter that refuses every call which is not allowed here."""
    from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg, SyscallFilter

    calls = SyscallFilter(ERRNO(errno.EACCES))
    for name in HARMLESS_CALLS.split():
        with contextlib.suppress(OSError):  # too new for this libseccomp
            calls.add_rule(ALLOW, name)
    for name, flags in (("open", 1), ("openat", 2)):
        # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
        calls.add_rule(ALLOW, name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
        for access in (os.O_WRONLY, os.O_RDWR):
            calls.add_rule(ALLOW, name, Arg(flags, MASKED_EQ, os.O_ACCMODE, access))
    for command in ("DUPFD", "DUPFD_CLOEXEC", "GETFD", "SETFD", "GETFL", "SETFL"):
        calls.add_rule(ALLOW, "fcntl", Arg(1, EQ, getattr(fcntl, f"F_{command}")))
    # A database locks its file. A real lock on a library's file could signal to another worker.
    for command in ("SETLK", "SETLKW"):
        calls.add_rule(ERRNO(0), "fcntl", Arg(1, EQ, getattr(fcntl, f"F_{command}")))
    calls.add_rule(ERRNO(0), "flock")
    # An event loop talks to itself over a pair of stream sockets, which can reach nobody else.
    calls.add_rule(ALLOW, "socketpair", Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM))
    calls.add_rule(ALLOW, "ioctl", Arg(1, EQ, termios.FIONBIO))
    calls.add_rule(ALLOW, "prlimit64", Arg(0, EQ, 0), Arg(2, EQ, 0))  # reading its own limits
    calls.add_rule(ALLOW, "clone", Arg(0, MASKED_EQ, CLONE_THREAD, CLONE_THREAD))
    # A filter cannot see clone3's flags. This answer makes the C library fall back on clone.
    calls.add_rule(ERRNO(errno.ENOSYS), "clone3")
    return calls
