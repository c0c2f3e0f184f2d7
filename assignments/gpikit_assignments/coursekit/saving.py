"""Which file the open notebook is, and whether it holds all that is on the screen.

A kernel cannot see the screen. So it prints a code, and waits for a file whose outputs hold that
code. Only the open notebook can be that file, and only once it has been saved again.
"""

import contextlib
import secrets
import time
from pathlib import Path

from .cells import read_cells
from .handout import HANDOUT, all_notebooks, code_of, notebooks

PATIENCE = 60  # seconds to wait for a save
PAUSE = 0.25  # seconds between two looks at the folder
AFTER_A_MOVE = "If you have moved or renamed the folder, restart the kernel and run all cells."


class NotPackedError(Exception):
    """The work cannot be packed as it is. The message tells the student what to do."""


def notebook_to_pack(asked_for: str | None, is_in_an_editor: bool) -> Path:
    """Return the open notebook once it is saved."""
    if not HANDOUT.is_dir():
        raise NotPackedError(f"{HANDOUT} is no longer there. {AFTER_A_MOVE}")
    named = HANDOUT / asked_for if asked_for else None
    if named and not named.is_file():
        raise NotPackedError(f"There is no {asked_for} in {HANDOUT}.")
    if not is_in_an_editor:
        return _whole(named or _the_only_copy())
    path = _saved_next(named)
    if named and not path.samefile(named):
        raise NotPackedError(
            f"This notebook is {path.name}, and not {asked_for}. Run grader.export() with no name."
        )
    return path


def _saved_next(named: Path | None) -> Path:
    """Ask the student to save, and return the file that the editor then writes."""
    code = secrets.token_hex(3)
    before = _times_of_saving()
    print("Save any .py file that you have edited.")
    print(f"Save the notebook now (Ctrl-S or Cmd-S). Waiting for save {code}...", flush=True)
    for _ in range(int(PATIENCE / PAUSE)):
        time.sleep(PAUSE)
        saved = [path for path, at in _times_of_saving().items() if before.get(path) != at]
        saved = [path for path in saved if code_of(path)]  # the others may be half written
        with_the_code = [path for path in saved if f"for save {code}".encode() in path.read_bytes()]
        if with_the_code:
            return _the_only_one(with_the_code)
        # Some editors save no outputs. Then the student's word must do.
        if named and named in saved and not _has_outputs(named):
            return named
    raise NotPackedError(
        f"This notebook was not saved in {HANDOUT}. Save it there, and run this cell again. If you "
        'did save it, give its name, as in grader.export("homework.ipynb"). ' + AFTER_A_MOVE
    )


def _times_of_saving() -> dict[Path, int]:
    times = {}
    for path in all_notebooks():
        with contextlib.suppress(FileNotFoundError):  # an editor may save by renaming
            times[path] = path.stat().st_mtime_ns
    return times


def _has_outputs(notebook: Path) -> bool:
    return any(cell.get("outputs") for cell in read_cells(notebook.read_bytes()))


def _the_only_copy() -> Path:
    return _the_only_one(notebooks())


def _the_only_one(paths: list[Path]) -> Path:
    """Return one of these files if they are all the same, and otherwise ask."""
    if len({path.read_bytes() for path in paths}) > 1:
        names = sorted(path.name for path in paths)
        raise NotPackedError(
            f'Is this notebook {" or ".join(names)}? Say which, as in grader.export("{names[0]}").'
        )
    return paths[0]


def _whole(path: Path) -> Path:
    if not code_of(path):
        raise NotPackedError(
            f"{path.name} is empty or damaged on the disk. Save it, and run this cell again."
        )
    return path
