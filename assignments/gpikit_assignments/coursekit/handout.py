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
from .rules import MOST_BYTES

HANDOUT = Path(__file__).resolve().parent.parent
LINK = re.compile(r"""\]\(<([^>]+)>|\]\(([^)\s]+)|src=["']([^"']+)""")
QUOTED = re.compile(r"""["']([^"'\n]{1,200}\.\w{1,8})["']""")


def on_colab() -> bool:
    """Return whether this runs on Google Colab."""
    return "google.colab" in sys.modules


def code_of(notebook: Path) -> list[str]:
    """Return the source of each code cell. A damaged file has none."""
    with contextlib.suppress(ValueError, KeyError, TypeError):
        cells = read_cells(notebook.read_bytes())
        return [cell["source"].strip() for cell in cells if cell.get("cell_type") == "code"]
    return []


def all_notebooks() -> list[Path]:
    """Return every notebook in the folder, or none if the folder has been moved."""
    return sorted(path for path in HANDOUT.glob("*") if path.suffix.lower() == ".ipynb")


def notebooks() -> list[Path]:
    """Return the copies of the homework, under any names."""
    found = all_notebooks()
    if not found:
        raise FileNotFoundError(f"There is no notebook in {HANDOUT}. Save yours there.")
    return [path for path in found if _is_the_homework(path)] or found


def _is_the_homework(notebook: Path) -> bool:
    return any("import coursekit" in code for code in code_of(notebook))


def helper_files(notebook: Path) -> list[str]:
    """Return the modules beside the notebook, and what their code or its own names in folders."""
    ours = {"test_notebook.py", *given_files()}
    paths = [path for path in sorted(HANDOUT.glob("*.py")) if path.name not in ours]
    code = "\n".join([*code_of(notebook), *map(_text_of, paths)])
    folders = _folders_in(HANDOUT)
    while named := [folder for folder in folders if _is_named(folder, code)]:
        for folder in named:
            folders.remove(folder)
            modules = sorted(folder.glob("*.py"))
            code += "\n".join(map(_text_of, modules))
            data = [path for path in sorted(folder.iterdir()) if _is_named_data(path, code)]
            paths += modules + data
            folders += _folders_in(folder)
    names = [path.relative_to(HANDOUT).as_posix() for path in paths]
    return [name for name in names if name not in ours and _reaches_the_grader(Path(name))]


def named_folders(notebook: Path) -> list[str]:
    """Return the folders beside the notebook that its code has at the start of a path."""
    code = "\n".join(code_of(notebook))
    names = [folder.name for folder in _folders_in(HANDOUT)]
    return [name for name in names if re.search(rf"""["'](\./)?{re.escape(name)}["'/]""", code)]


def _reaches_the_grader(name: Path) -> bool:
    """Return whether the grader keeps a file. It passes over hidden ones, and a handout's tests."""
    is_like_a_test = name.parent.name == "tests" and name.suffix == ".py"
    return not is_like_a_test and not any(part.startswith(".") for part in name.parts)


def _text_of(module: Path) -> str:
    return module.read_text("utf-8", errors="replace")


def _folders_in(parent: Path) -> list[Path]:
    """Return those that may hold a student's own files, as a Python or another handout does not."""
    folders = []
    for path in sorted(parent.iterdir()):
        is_hidden = path.name.startswith((".", "__"))
        is_the_kits = path in (HANDOUT / "coursekit", HANDOUT / "tests")
        if path.is_dir() and not is_hidden and not is_the_kits and not path.is_symlink():
            if not any((path / sign).exists() for sign in ("pyvenv.cfg", "coursekit")):
                folders.append(path)
    return folders


def _is_named(path: Path, code: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(path.name)}(?!\w)", code))


def _is_named_data(path: Path, code: str) -> bool:
    is_data = path.is_file() and path.suffix not in ("", ".py", ".ipynb", ".zip")
    return is_data and _is_named(path, code) and path.stat().st_size < MOST_BYTES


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
            inside = path.relative_to(HANDOUT)
            if _reaches_the_grader(inside):
                return inside.as_posix()
    return ""
