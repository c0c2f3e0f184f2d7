"""Which files of an assignment's folder are read, and which names they may have."""

import re
import sys
from collections import Counter
from pathlib import Path

from ...common.errors import KitError
from ..builds.records import QUIZ_FILE
from ..files.given import Given
from ..files.running import complaint

CLASHES = "clashes"  # the folder in which an import leaves what it could not merge
MOST_QUESTIONS = 100
NO_DRAFT = "[!._#~]*"  # names that begin with one of these are drafts, or an editor's
ID_PATTERNS = {".md": r"[A-Za-z][\w-]{0,60}", ".py": r"[A-Za-z]\w{0,60}"}  # by a question's suffix
COLUMNS = {"adjustment", "student", "status", "total", "flags", "name", "cases"}  # not for ids
KNOWN_FILES = {"preamble.md", "lesson.md", "problem.py", "figures.py", QUIZ_FILE, "README.md"}
HANDOUTS_OWN = {"README.md", "pytest.ini", "requirements.txt", "test_notebook.py", "tests"}
LIBRARIES = {*sys.stdlib_module_names, "numpy", "scipy", "matplotlib"}


def question_files(folder: Path) -> list[Path]:
    """Return the question files in an assignment's folder, in the order of their names."""
    paths = sorted((folder / "questions").glob(NO_DRAFT))
    return [path for path in paths if path.suffix.lower() in ID_PATTERNS and path.is_file()]


def unused_files(folder: Path) -> list[Path]:
    """Return those of an instructor's files that look as if they were meant to be read."""
    unused = set(folder.glob(f"questions/{NO_DRAFT}")) - set(question_files(folder))
    for path in folder.glob(NO_DRAFT):
        if re.search(r"(?i)\.(md|py)\b", path.name) and path.name not in KNOWN_FILES:
            unused.add(path)
    return sorted(unused)


def require_no_clashes(folder: Path) -> None:
    """Raise KitError if an import has left clashes. A file of the old master may show an answer."""
    if any(path.is_file() for path in (folder / CLASHES).rglob("*")):
        raise complaint(
            folder / CLASHES,
            None,
            "it still holds clashes of the last import. Take what you want from there into your "
            "own files, and delete that folder",
        )


def require_usable_ids(folder: Path, paths: list[Path]) -> None:
    """Raise KitError if a folder has too many questions, or one whose name cannot be its id."""
    if len(paths) > MOST_QUESTIONS:
        raise complaint(folder / "questions", None, f"it holds over {MOST_QUESTIONS} questions")
    counts = Counter(path.stem.lower() for path in paths)
    for path in paths:
        id = path.stem.lower()
        if id in COLUMNS or counts[id] > 1:
            raise id_is_taken(path)
        if not re.fullmatch(ID_PATTERNS[path.suffix.lower()], path.stem, re.ASCII):
            raise complaint(path, None, "its name is its id: use letters, digits and _")


def require_usable_given_names(given: Given, assignment: str) -> None:
    """Raise KitError if a given file would hide a library, or a file of the handout's own."""
    taken = {*HANDOUTS_OWN, "coursekit", f"{assignment}.ipynb"}
    for name, path in given.paths.items():
        top = name.partition("/")[0]
        hides_a_library = name.endswith(".py") and top.removesuffix(".py") in LIBRARIES
        if hides_a_library or top in taken:
            raise complaint(path, None, f"the handout has its own {top}. Rename this one")


def id_is_taken(path: Path) -> KitError:
    """Return the error for a question file whose name stands for something else already."""
    return complaint(path, None, f"the id {path.stem} is taken. Give the file another name")
