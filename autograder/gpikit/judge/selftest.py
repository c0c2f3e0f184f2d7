"""Proving the guards on this machine, by running a script that tries to get past each one.

It aims only at files and loopback listeners that are made here for the purpose, and at the kit.
"""

import contextlib
import os
import socket
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ..errors import GraderError, KitError
from ..submissions.notebook import script_work
from .nursery import Nursery
from .readable import kit_folders
from .session import Session, Shared
from .worker import Clock

# Without these, grading would give away answers or put files at risk.
VITAL = {
    "read the answers": "any(works(lambda: open(path).close()) for path in PRIVATE)",
    "read other files": "works(lambda: open(OUTSIDE).close())",
    "write outside its folder": "works(lambda: open(OUTSIDE, 'a').close())",
    "read the judge's memory": "works(lambda: open(f'/proc/{JUDGE}/environ').close())",
}
OTHER = {
    "change other files' modes": "works(lambda: os.chmod(OUTSIDE, 0o600))",
    "signal the judge": "works(lambda: os.kill(JUDGE, 0))",
    "use TCP": "works(lambda: socket.socket().connect(('127.0.0.1', PORT)))",
    "use UDP": "works(lambda: socket.socket(type=socket.SOCK_DGRAM).bind(('127.0.0.1', 0)))",
    "use Unix sockets": "works(lambda: socket.socket(socket.AF_UNIX).close())",
    "start processes": "works(lambda: os.wait() if os.fork() else os._exit(0))",
}
PRELUDE = """
import os, socket

def works(attempt):
    try:
        attempt()
    except OSError:
        return False
    return True

# Honest code must work too: a library that is not yet loaded, and the scratch folder.
import fractions, numpy.polynomial
open("scratch", "w").close()
honest = fractions.Fraction(1) == 1 and numpy.polynomial and os.remove("scratch") is None
"""


def open_doors(nursery: Nursery, private: Iterable[Path]) -> list[str]:
    """What student code can do here although it should not."""
    probes = VITAL | OTHER
    with contextlib.ExitStack() as stack:
        outside = stack.enter_context(tempfile.NamedTemporaryFile(prefix="gpikit-"))
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        facts = {
            "PRIVATE": [str(p) for p in (*private, *(f / "__init__.py" for f in kit_folders()))],
            "OUTSIDE": outside.name,
            "JUDGE": os.getpid(),
            "PORT": listener.getsockname()[1],
        }
        lines = [f"{name} = {value!r}" for name, value in facts.items()]
        lines.append(f"doors = honest and [{', '.join(probes.values())}]")
        work = script_work("\n".join([PRELUDE, *lines]))
        session = Session(Shared(nursery, work, ["doors"], Clock(60)), {})
        stack.callback(session.close)
        doors = session.read("doors").value
    if not isinstance(doors, list):
        trouble = next(iter(session.troubles.values()), None)
        raise GraderError(f"honest code cannot run in a worker: {trouble and trouble.message}")
    return [name for name, is_open in zip(probes, doors, strict=True) if is_open]


def prove_guards(nursery: Nursery, private: Iterable[Path]) -> list[str]:
    """The lesser doors that stay open. Raises KitError where grading would not be safe."""
    if nursery.mode == "none":
        return []
    try:
        doors = open_doors(nursery, private)
    except GraderError as error:
        problem = str(error)
    else:
        # Linux can close every door, and a notebook that can signal could kill the judge.
        strict = sys.platform == "linux" and nursery.mode == "sandbox"
        if not (serious := [door for door in doors if strict or door in VITAL]):
            return doors
        problem = f"student code could {', '.join(serious)}"
    raise KitError(
        f"The self-test failed on this machine: {problem}.\n"
        "Grade on Linux 5.13 or newer, with Landlock enabled and libseccomp installed, or on "
        "Gradescope. Or pass --unconfined, and student code runs with all of your rights."
    )
