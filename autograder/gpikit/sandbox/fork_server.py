"""The judge's handle on its fork server."""

import contextlib
import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..common.errors import GraderError
from ..common.unique import unique
from .limits import Limits
from .messages import Mode, Setup
from .readable import hidden_paths, kit_folders, library_roots, python_folders

ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    # On macOS NumPy computes with Accelerate, whose threads do not survive a fork.
    "VECLIB_MAXIMUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "1",  # or each thread would reserve 64 MB of the memory limit
    "MPLBACKEND": "agg",
    "PATH": os.defpath,
    "PYTHONBREAKPOINT": "0",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
}
# To find the interpreter's own libraries, and Matplotlib's font cache.
INHERITED = ("HOME", "LD_LIBRARY_PATH", "TMPDIR")
START = """
import sys
sys.path += sys.argv[2:]
from gpikit.sandbox.child.server import main
fd, sys.argv = int(sys.argv[1]), [""]
main(fd)
"""


class ForkServer:
    """A process that forks workers. It starts when it is first needed, and again if it has died.

    Its workers are kept from the `private` paths even if those lie among the libraries.
    """

    def __init__(self, mode: Mode, limits: Limits, private: Iterable[Path]) -> None:
        self.mode = mode
        self.limits = limits
        self.private = [path.resolve() for path in private]
        self.process: subprocess.Popen[bytes] | None = None
        self.twin: ForkServer | None = None

    def for_libraries(self) -> "ForkServer":
        """Return a second server, for workers that need heavy libraries.

        A library that a server has imported slows down each later fork. With one server, a class
        in which every tenth notebook uses pandas, SciPy and Matplotlib takes 6% more CPU time.
        """
        if not self.twin:
            self.twin = ForkServer(self.mode, self.limits, self.private)
        return self.twin

    def switch_to(self, mode: Mode) -> None:
        """Confine all later workers in this mode."""
        if mode != self.mode:
            self.close()
            self.mode = mode

    def start(self) -> None:
        """Start the process, unless it is running."""
        if self.process and self.process.poll() is None:
            return
        self.control, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", START, str(theirs.fileno()), *_import_path()],
                env=_environment(),
                cwd="/",
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                # Out of reach of Ctrl-C, so that it is there to clear up afterwards.
                start_new_session=True,
            )
        setup = Setup(
            mode=self.mode,
            limits=self.limits,
            libraries=_texts(library_roots()),
            hidden=_texts(hidden_paths(self.private)),
            import_path=_texts(python_folders()),
        )
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError), self.process.stdin as pipe:
            pipe.write(json.dumps(setup).encode())

    def fork(self, lines: Sequence[socket.socket], preload: Sequence[str]) -> tuple[int, Path]:
        """Fork a child that holds these sockets, and return its process id and scratch folder."""
        self.start()
        pid, scratch = self._ask({"preload": preload}, [line.fileno() for line in lines])
        return pid, Path(scratch)

    def end(self, pid: int) -> int:
        """Kill a child, if it still lives, and return its exit code."""
        return int(self._ask({"end": pid}, []))

    def _ask(self, request: dict[str, Any], fds: list[int]) -> Any:
        try:
            socket.send_fds(self.control, [json.dumps(request).encode()], fds)
            return json.loads(self.control.recv(4096))
        except (OSError, ValueError) as error:
            self.close()
            raise GraderError("the process that starts workers has died") from error
        except BaseException:
            self.close()  # its answer would be taken for the next request's
            raise

    def close(self) -> None:
        """End the process and its twin, and wait until they have cleared up."""
        if self.twin:
            self.twin.close()
            self.twin = None
        if self.process:
            self.control.close()
            self.process.wait()
            self.process = None
            del self.control


def _import_path() -> list[str]:
    """Return the folders in which the server finds the kit and the libraries, each once."""
    homes = [folder.parent for folder in kit_folders()] + python_folders()
    return _texts(unique(homes))


def _environment() -> dict[str, str]:
    inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
    return ENVIRONMENT | inherited


def _texts(paths: Iterable[Path]) -> list[str]:
    return [str(path) for path in paths]
