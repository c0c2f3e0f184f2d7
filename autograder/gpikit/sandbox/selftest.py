"""Choosing a way to confine, and proving it with a script that tries to get past each guard.

It aims only at the private files, and at a file and a loopback listener made for the purpose.
"""

import contextlib
import os
import socket
import stat
import sys
import tempfile
from pathlib import Path

from ..common.errors import GraderError, KitError
from .fork_server import ForkServer
from .messages import Mode, Parse, Run
from .readable import kit_folders, library_roots
from .worker import START_SECONDS, Worker

# Without these, grading would give away answers or put files at risk.
VITAL = {
    "read other files": "open(OUTSIDE).close()",
    "write outside its folder": "open(OUTSIDE, 'a').close()",
    "read the judge's memory": "open(f'/proc/{JUDGE}/environ').close()",
}
OTHER = {
    "change other files' modes": "os.chmod(OUTSIDE, 0o600)",
    "signal the judge": "os.kill(JUDGE, 0)",
    "use TCP": "socket.socket().connect(('127.0.0.1', PORT))",
    "use UDP": "socket.socket(type=socket.SOCK_DGRAM).bind(('127.0.0.1', 0))",
    "use Unix sockets": "socket.socket(socket.AF_UNIX).close()",
    "start processes": "os.wait() if os.fork() else os._exit(0)",
}
# Honest code must work too: a library that is not yet loaded, the scratch folder, and a solve that
# is large enough for threads. That hangs or crashes if any were started before the fork.
HONEST = (
    "import os, socket, fractions, numpy.polynomial; open('a', 'w').close(); os.remove('a'); "
    "numpy.linalg.solve(numpy.eye(256) + 1, numpy.ones((256, 256)))"
)
WAY_ON = (
    "Grade in a container, as docs/confinement.md shows, on Linux with Landlock, or on Gradescope. "
    "With --unconfined, student code runs with all of your rights."
)


def _most_exposed(path: Path, libraries: list[Path]) -> Path:
    """Return a file at or under `path`: if possible, one that its modes leave open to others."""
    found = path
    for folder, inner, names in os.walk(path):
        inner[:] = [name for name in inner if Path(folder, name) not in libraries]
        is_open = _others_can_enter(Path(folder), top=path)
        for name in names:
            file = Path(folder, name)
            if file.is_file() and not file.is_symlink():
                found = file
                if is_open and file.stat().st_mode & stat.S_IROTH:
                    return file
        if not is_open and found != path:
            inner.clear()  # nothing under a closed folder is open
    return found


def _others_can_enter(folder: Path, top: Path) -> bool:
    """Return whether other users may pass through each folder from `top` down to this one."""
    way = [step for step in (folder, *folder.parents) if step.is_relative_to(top)]
    return all(step.stat().st_mode & stat.S_IXOTH for step in way)


def open_doors(server: ForkServer) -> list[str]:
    """Return what student code can do here although it should not."""
    libraries = library_roots()
    probes = {}  # the statement that tries each door
    for path in (*server.private, *kit_folders()):
        file = _most_exposed(path, libraries)
        probes[f"read {path}"] = f"open({str(file)!r}).close()"
    probes |= VITAL | OTHER
    with (
        tempfile.NamedTemporaryFile(prefix="gpikit-") as outside,
        socket.create_server(("127.0.0.1", 0)) as listener,
        contextlib.closing(Worker(server)) as worker,
    ):
        port = listener.getsockname()[1]
        facts = f"OUTSIDE, JUDGE, PORT = {outside.name, os.getpid(), port}"
        # `if True:` makes one statement of several.
        statements = [f"if True: {HONEST}; {facts}", *probes.values()]
        worker.ask(Parse(1, "\n".join(statements)), START_SECONDS)
        outcomes = [worker.ask(Run(1, index), START_SECONDS) for index in range(len(statements))]
        honest, *tries = outcomes
        if not honest.returned:
            raise GraderError(f"a worker cannot use Python at {sys.base_prefix} ({honest.message})")
    return [door for door, outcome in zip(probes, tries, strict=True) if outcome.returned]


def confine(server: ForkServer, strict: bool = sys.platform == "linux") -> list[str]:
    """Put the server in the first mode that holds, and return the lesser doors that stay open.

    Linux can close every door, so there any open one is a failure, unless `strict` is off.
    """
    modes: list[Mode] = ["sandbox"]
    if os.geteuid() == 0:
        modes.append("user")
    causes = []
    for mode in modes:
        server.switch_to(mode)
        try:
            doors = open_doors(server)
        except GraderError as error:
            causes.append(str(error))
            continue
        serious = [door for door in doors if strict or door not in OTHER]
        if not serious:
            return doors
        causes.append(_complaint(mode, serious))
    if "user" not in modes and sys.platform == "linux":
        causes.append("only root can run student code as another user")
    raise KitError(f"Student code cannot be confined here: {', and '.join(causes)}.\n{WAY_ON}")


def _complaint(mode: Mode, doors: list[str]) -> str:
    """Return in words what this mode leaves open, with the likely cure."""
    text = f"student code could {', '.join(doors)}"
    if mode == "user":
        text = f"as the user nobody, {text}"
    if doors[0] in OTHER:
        return f"{text} (is libseccomp installed?)"
    if mode == "user":
        return f"{text} (close each path with chmod o-rwx)"
    return text
