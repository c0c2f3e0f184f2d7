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
import tempfile
import warnings
from typing import Any, NoReturn

import numpy.random  # noqa: F401

from ..limits import Limits
from . import child
from .confine import Confinement


def main(control_fd: int) -> None:
    warnings.simplefilter("ignore")
    control = socket.socket(fileno=control_fd)
    settings = json.loads(sys.stdin.buffer.read())
    confinement = Confinement(settings["mode"], settings["readable"], settings["listable"])
    limits = Limits(*settings["limits"])
    children: dict[int, str] = {}  # the scratch folder of each
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        while (received := socket.recv_fds(control, 4096, 2))[0]:
            request, fds = json.loads(received[0]), received[1]
            reply: Any
            if "end" in request:
                reply = _end(request["end"], children.pop(request["end"]))
            else:
                _preload(request["preload"])
                scratch = os.path.realpath(tempfile.mkdtemp(prefix="gpikit-"))
                pid = os.fork()
                if pid == 0:
                    control.close()
                    _become_child(fds, scratch, confinement, limits, settings["path"])
                children[pid] = scratch
                reply = [pid, scratch]
            for fd in fds:
                os.close(fd)
            control.sendall(json.dumps(reply).encode())
    except ConnectionError:
        pass
    finally:
        for pid, scratch in children.items():
            _end(pid, scratch)
    os._exit(0)


def _become_child(
    fds: list[int], scratch: str, confinement: Confinement, limits: Limits, path: list[str]
) -> NoReturn:
    try:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        sys.path[:] = [scratch, *path]
        child.Child(fds, scratch, limits).serve(lambda: confinement.apply(scratch, limits))
    finally:
        os._exit(1)


def _preload(modules: list[str]) -> None:
    """Heavy libraries are imported once here, so that no student pays for them."""
    for name in modules:
        if name not in sys.modules:
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
    # A collection in a child would otherwise touch, and so copy, every page that it inherited.
    gc.freeze()


def _end(pid: int, scratch: str) -> int:
    os.kill(pid, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    try:
        os.rmdir(scratch)
    except OSError:
        # Unlike shutil.rmtree, these cope with folders that are locked or nested without end.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, scratch], stderr=subprocess.DEVNULL, check=False)
    return status
