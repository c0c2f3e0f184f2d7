"""Finding the student's own files in the handout folder."""

import contextlib
import hashlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from .cells import read_cells
from .local import handout_data

HANDOUT = Path(__file__).resolve().parent.parent
LINK = re.compile(r"""\]\(<([^>]+)>|\]\(([^)\s]+)|src=["']([^"']+)""")
QUOTED = re.compile(r"""["']([^"'\n]{1,200}\.\w{1,8})["']""")
MOST_BYTES = 20 * 2**20  # that the grader puts beside a notebook


def on_colab() -> bool:
    """Return whether this runs on Google Colab."""
    return "google.colab" in sys.modules


def code_of(notebook: Path) -> list[str]:
    """Return the source of each code cell. A damaged file has none."""
    with contextlib.suppress(ValueError, KeyError, TypeError):
        cells = read_cells(notebook.read_bytes())
        return [cell["source"].strip() for cell in cells if cell.get("cell_type") == "code"]
    return []


def notebooks() -> list[Path]:
    """Return the copies of the homework, under any names, the one saved last first."""
    found = [path for path in HANDOUT.iterdir() if path.suffix.lower() == ".ipynb"]
    if not found:
        raise FileNotFoundError(f"There is no notebook in {HANDOUT}. Save yours there.")
    copies = [path for path in found if _is_the_homework(path)]
    return sorted(copies or found, key=lambda path: -path.stat().st_mtime)


def _is_the_homework(notebook: Path) -> bool:
    return any("import coursekit" in code for code in code_of(notebook))


def saved_notebook() -> str:
    """Return the name of the copy that was saved last."""
    return notebooks()[0].name


def helper_files() -> list[str]:
    """Return the modules that the student put beside the notebook, to be handed in with it."""
    ours = {"test_notebook.py", *given_files()}
    return sorted(path.name for path in HANDOUT.glob("*.py") if path.name not in ours)


def given_files() -> dict[str, str]:
    """Return the digest of each file that was handed out beside the notebook, by its name."""
    return dict(handout_data()["given"])


def altered_files() -> list[str]:
    """Return the given files that are no longer as they were handed out."""
    altered = []
    for name, digest in given_files().items():
        path = HANDOUT / name
        if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != digest:
            altered.append(name)
    return altered


def linked_files(notebook: Path) -> Iterator[tuple[str, bool]]:
    """Yield the pictures and data that it names, each with whether it can be packed."""
    for cell in read_cells(notebook.read_bytes()):
        is_code = cell.get("cell_type") == "code"
        if is_code:
            names = QUOTED.findall(cell["source"])
        else:
            names = ["".join(groups) for groups in LINK.findall(cell["source"])]
        for name in names:
            is_an_address = re.match(r"\w{2,}:|#", name)
            if is_an_address or name.endswith((".zip", ".ipynb")):
                continue
            inside = _path_inside_the_handout(name)
            if inside:
                yield inside, True
            elif not is_code:  # a string in code may only look like a file's name
                yield name, False


def _path_inside_the_handout(name: str) -> str:
    """Return where a linked file lies, or nothing if it cannot be packed."""
    with contextlib.suppress(OSError, ValueError):
        path = (HANDOUT / unquote(name)).resolve()
        if path.is_file() and path.is_relative_to(HANDOUT) and path.stat().st_size < MOST_BYTES:
            return path.relative_to(HANDOUT).as_posix()
    return ""
