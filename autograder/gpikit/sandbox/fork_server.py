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
from .limits import Limits
from .messages import Mode, Setup
from .readable import hidden_paths, kit_folders, library_roots, python_folders

ENVIRONMENT = {
    **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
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
    """Started when it is first needed, and again if it has died.

    Its workers are kept from the `private` paths even if those lie among the libraries.
    """

    def __init__(self, mode: Mode, limits: Limits, private: Iterable[Path]) -> None:
        self.mode, self.limits, self.private = mode, limits, [p.resolve() for p in private]
        self.process: subprocess.Popen[bytes] | None = None
        self.twin: ForkServer | None = None

    def for_libraries(self) -> "ForkServer":
        """Heavy libraries get a server of their own, as they slow down each later fork."""
        self.twin = self.twin or ForkServer(self.mode, self.limits, self.private)
        return self.twin

    def switch_to(self, mode: Mode) -> None:
        if mode != self.mode:
            self.close()
            self.mode = mode

    def start(self) -> None:
        if self.process and self.process.poll() is None:
            return
        self.control, theirs = socket.socketpair()
        homes = dict.fromkeys(map(str, [*(f.parent for f in kit_folders()), *python_folders()]))
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", START, str(theirs.fileno()), *homes],
                env=ENVIRONMENT
                | {name: os.environ[name] for name in INHERITED if name in os.environ},
                cwd="/",
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                # Out of reach of Ctrl-C, so that it is there to clear up afterwards.
                start_new_session=True,
            )
        paths = library_roots(), hidden_paths(self.private), python_folders()
        setup = Setup(self.mode, self.limits, *([str(path) for path in each] for each in paths))
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError), self.process.stdin as pipe:
            pipe.write(json.dumps(setup).encode())

    def fork(self, lines: Sequence[socket.socket], preload: Sequence[str]) -> tuple[int, Path]:
        """The new child's process id and scratch folder."""
        self.start()
        pid, scratch = self._ask({"preload": preload}, [line.fileno() for line in lines])
        return pid, Path(scratch)

    def end(self, pid: int) -> int:
        """Kill a child, if it still lives, and give its exit code."""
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
        if self.twin:
            self.twin.close()
            self.twin = None
        if self.process:
            self.control.close()
            self.process.wait()
            self.process = None
            del self.control
