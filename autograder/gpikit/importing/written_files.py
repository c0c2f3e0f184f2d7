"""Finding which of a master's files it writes itself, by running it and watching.

A master that has been run leaves its results beside it. Such a file holds an answer, and its name
may reach the code through any variable or argument.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from gpikit_assignments.coursekit.cells import Interpreter, inert_modules

from ..common.errors import KitError
from ..common.files import write_tree
from .belongings import Belongings
from .master import Master, Role, Test

SECONDS = 900  # more than any notebook that a class could be graded on


def keep_back_written_files(master: Master, belongings: Belongings) -> set[Test]:
    """Take each file that the master makes anew out of those that students get.

    Return the tests that read a given file after the master has added to it. Only inside the
    notebook would they see what the student's code has made of it.
    """
    data = {name for name in belongings.given if not name.endswith(".py")}
    if not data - master.attachments.keys():
        return set()
    steps: list[tuple[str, Test | None]] = []
    for piece in master.pieces:
        if piece.role in (Role.CODE, Role.ANSWER):
            steps.append((piece.source, None))
        steps += [(test.source, test) for test in piece.tests]
    files = belongings.hidden | belongings.given

    opened: set[str] = set()
    changed: set[str] = set()
    readers = set()
    for step, name, how in _openings(master, [source for source, _ in steps], files):
        _, test = steps[step]
        if name in data and name not in opened and how == "replaces":
            del belongings.given[name]
            belongings.keep_the_folder_of(name)
            what = f"The master writes {name} itself, so it may hold an answer."
            master.note(
                0, f"{what} Students do not get it.", "If they need it, put it into given/."
            )
        elif name in belongings.given and how != "reads":
            changed.add(name)
        elif name in changed and test:
            readers.add(test)
        opened.add(name)
    return readers


def _openings(master: Master, sources: list[str], files: dict[str, bytes]) -> list[Any]:
    """Run the code beside copies of the files. Return each opening's step, file and manner."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, record = Path(scratch, "notebook"), Path(scratch, "record.json")
        write_tree(folder, files)
        try:
            subprocess.run(
                [sys.executable, "-P", "-m", __name__, str(record)],
                input=json.dumps(sources).encode(),
                cwd=folder,
                env=os.environ | {"MPLBACKEND": "agg"},
                capture_output=True,
                timeout=SECONDS,
                check=True,
            )
            return list(json.loads(record.read_bytes()))
        except (subprocess.SubprocessError, OSError):
            raise KitError(
                f"{master.path} ends Python, or runs for over {SECONDS // 60} minutes. "
                "Nothing was written."
            ) from None


def _watch(sources: list[str]) -> list[tuple[int, str, str]]:
    """Run the code in this process. A statement that fails is passed over."""
    home = Path.cwd()
    openings = []
    step = 0

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            path = Path(os.fsdecode(arguments[0])).resolve()
            if path.is_relative_to(home):
                openings.append((step, path.relative_to(home).as_posix(), _manner(arguments[2])))

    sys.path.insert(0, str(home))
    sys.addaudithook(note)
    interpreter = Interpreter()
    with inert_modules(own_problem=lambda *_: {}):
        for step, source in enumerate(sources):
            try:
                statements = interpreter.parse(step, source)
            except SyntaxError:
                continue
            for statement in statements:
                interpreter.run(step, statement)
    return list(openings)


def _manner(flags: int) -> str:
    if flags & os.O_TRUNC:
        return "replaces"
    return "changes" if flags & (os.O_WRONLY | os.O_RDWR) else "reads"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(_watch(json.load(sys.stdin))))
    os._exit(0)  # a thread of the master's must not keep this process alive
