"""The fork server. It is started by exec, so neither it nor a child has ever held an answer.

It lives as long as its judge holds the control socket open, and leaves no child or file behind.
"""

import contextlib
import gc
import importlib
import json
import os
import signal
import socket
import subprocess
import sys
import warnings

import numpy.random  # noqa: F401

from ..limits import Limits
from ..messages import Setup
from .confine import Confinement, Scratch
from .service import Service


class Server:
    """Forks and ends workers at the request of the judge."""

    def __init__(self, control: socket.socket, setup: Setup) -> None:
        self.control = control
        self.setup = setup
        self.confinement = Confinement(setup)
        self.children: dict[int, Scratch] = {}
        self.vacant: list[Scratch] = []  # making Landlock's rules costs more than forking

    def serve(self) -> None:
        """Answer requests until the judge closes the socket."""
        while True:
            message, fds, _, _ = socket.recv_fds(self.control, bufsize=4096, maxfds=3)
            if not message:
                return
            request = json.loads(message)
            reply: int | tuple[int, str]
            if "end" in request:
                reply = self.end(request["end"])
            else:
                reply = self.fork(fds, request["preload"])
            self.control.sendall(json.dumps(reply).encode())

    def fork(self, fds: list[int], preload: list[str]) -> tuple[int, str]:
        """Fork a worker that holds these descriptors. Return its id and its scratch folder."""
        _preload(preload)
        scratch = self.vacant.pop() if self.vacant else self.confinement.new_scratch()
        pid = os.fork()
        if pid == 0:
            try:
                self._be_child(fds, scratch)
            finally:
                os._exit(1)
        self.children[pid] = scratch
        for fd in fds:
            os.close(fd)
        return pid, scratch.path

    def _be_child(self, fds: list[int], scratch: Scratch) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        self.control.close()
        for other in (*self.children.values(), *self.vacant):
            other.close_rules()
        sys.path[:] = self.setup.import_path
        Service(fds, scratch.path).serve(lambda: self._confine(scratch))

    def _confine(self, scratch: Scratch) -> None:
        """Put up the guards, and only then let the submitted files be imported."""
        self.confinement.apply(scratch)
        sys.path.insert(0, scratch.path)

    def end(self, pid: int) -> int:
        """Kill a worker, and return its exit code. Its scratch folder is reused or removed."""
        os.kill(pid, signal.SIGKILL)
        _, status = os.waitpid(pid, 0)
        scratch = self.children.pop(pid)
        if self.confinement.mode == "sandbox" and not os.listdir(scratch.path):
            self.vacant.append(scratch)
        else:
            _demolish(scratch)
        return os.waitstatus_to_exitcode(status)

    def clear_up(self) -> None:
        """Kill all workers, and remove all scratch folders."""
        for pid in list(self.children):
            self.end(pid)
        _demolish(Scratch(self.confinement.home, None))


def main(control_fd: int) -> None:
    """Read the setup from standard input, and serve the judge until it hangs up."""
    warnings.simplefilter("ignore")
    gc.set_threshold(20_000)
    mode, limits, *paths = json.loads(sys.stdin.buffer.read())
    setup = Setup(mode, Limits(*limits), *paths)
    server = Server(socket.socket(fileno=control_fd), setup)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        with contextlib.suppress(ConnectionError):
            server.serve()
    finally:
        server.clear_up()
    os._exit(0)


def _preload(modules: list[str]) -> None:
    """Import heavy libraries once here, so that no student pays for them."""
    for name in modules:
        if name not in sys.modules:
            with contextlib.suppress(Exception):
                importlib.import_module(name)
    # A collection in a child would otherwise touch, and so copy, every page that it inherited.
    gc.freeze()


def _demolish(scratch: Scratch) -> None:
    scratch.close_rules()
    try:
        os.rmdir(scratch.path)
    except OSError:
        # Unlike shutil.rmtree, these cope with folders that are locked or nested without end.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, scratch.path], stderr=subprocess.DEVNULL, check=False)
