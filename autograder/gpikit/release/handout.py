"""The files that a student gets, and writing them as a folder and as a zip."""

import json
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

from gpikit_assignments import coursekit
from gpikit_assignments.coursekit.codec import encoded
from gpikit_assignments.coursekit.local import FORM_ONLY
from gpikit_assignments.coursekit.problems import PROBLEMS

from ..common.errors import KitError
from ..common.files import MB, Files, write_tree, write_whole
from ..course.homework import Homework
from ..course.lessons.notebook import Lesson, notebook_bytes
from ..course.variants.store import Store, Variant
from .filling import filled_file
from .public_data import PUBLIC_DATA_FILE, public_data

TEMPLATES = Path(__file__).parent / "handout_files"
CACHES = {"__pycache__", ".pytest_cache", ".DS_Store"}
MOST_BYTES = 200 * MB  # of the problems in one handout
PROBLEM_FILES = f"coursekit/{PROBLEMS.name}/"


def support_files(lesson: Lesson) -> dict[str, bytes]:
    """Return the files beside the notebook. They are the same for all problems of one size."""
    homework = lesson.homework
    files = dict(homework.assignment.given.files)
    files |= _library_files(homework)
    files[PUBLIC_DATA_FILE] = public_data(lesson)
    files |= _files_from_templates(homework)
    return files


def _library_files(homework: Homework) -> dict[str, bytes]:
    """Return the package coursekit, with the assignment's figures as one of its modules."""
    files = {}
    for path in Path(coursekit.__file__).parent.glob("*.py"):
        files[f"coursekit/{path.name}"] = path.read_bytes()
    figures = homework.assignment.file("figures.py")
    if figures:
        source = figures.read_bytes()
        files["coursekit/figures.py"] = source.replace(b"from ..coursekit.", b"from .")
    return files


def _files_from_templates(homework: Homework) -> dict[str, bytes]:
    files = {}
    notebook = f"{homework.name}.ipynb"
    title = homework.assignment.title
    for name in ("README.md", "pytest.ini", "requirements.txt", "test_notebook.py"):
        files[name] = filled_file(TEMPLATES / f"{name}.in", notebook=notebook, title=title)
    own_requirements = homework.assignment.file("requirements.txt")
    if own_requirements:
        files["requirements.txt"] += own_requirements.read_bytes()
    for question in homework.autograded:
        message = FORM_ONLY if question.kind == "experiment" and not question.is_placed else None
        files[f"tests/{question.id}.py"] = filled_file(
            TEMPLATES / "otter_test.py.in", question=question.id, passed=repr(message)
        )
    return files


def own_files(lesson: Lesson, store: Store) -> dict[str, bytes]:
    """Return the notebook, and the problems that it may load."""
    files = {f"{lesson.homework.name}.ipynb": notebook_bytes(lesson.filled({}))}
    if lesson.table:
        # A notebook from an earlier handout may load from any table, so all of them go in.
        for key, table in store.tables.items():
            stored = table | {"asked": lesson.asked}
            files[f"{PROBLEM_FILES}{key}.json"] = json.dumps(stored).encode()
    for variant in _variants_to_load(lesson, store):
        _add_problem(files, variant, store)
        if sum(map(len, files.values())) > MOST_BYTES:
            raise KitError(
                f"The class's problems come to over {MOST_BYTES // MB} MB, which is too much to "
                "hand out. Let problem.py return a few numbers, and a module in given/ build the "
                "model."
            )
    return files


def _variants_to_load(lesson: Lesson, store: Store) -> Iterator[Variant]:
    """Yield the variants that the notebook may load, one at a time, as each may be large."""
    if lesson.has_problem and not lesson.inline:
        yield lesson.variant
    if not lesson.table:
        return
    codes = set()
    for table in store.tables.values():
        codes.add(table["shared"])
        codes.update(table["spares"], table["students"].values())
    for code in sorted(codes):
        variant = store.by_code(code)
        if variant:
            yield variant


def _add_problem(files: dict[str, bytes], variant: Variant, store: Store) -> None:
    """Add a problem's file, and those of its large arrays that no other problem has added."""
    problem = variant.problem
    large = {f"my_{key}": digest for key, digest in problem.large.items()}
    small = {name: value for name, value in problem.variables.items() if name not in large}
    variables = encoded({"VARIANT": variant.code, **small})
    stored = {"variables": variables, "large": large, "story": problem.story}
    files[f"{PROBLEM_FILES}{variant.code}.json"] = json.dumps(stored).encode()
    for name, packed in problem.large_files().items():
        if PROBLEM_FILES + name not in files:
            path = store.staff / "arrays" / name
            files[PROBLEM_FILES + name] = path.read_bytes() if path.exists() else packed()


def in_a_folder(homework: Homework, files: Files) -> Files:
    """Return the files under the assignment's name, so that two handouts can share a place."""
    return {f"{homework.name}/{name}": data for name, data in files.items()}


def write_handout(folder: Path, files: Files, archive: bytes, aside: Path) -> Path | None:
    """Write the folder and its zip.

    If someone has worked in the old folder, it moves under `aside`, and its new place is returned.
    """
    zip_path = folder.with_name(f"{folder.name}.zip")
    moved = _clear_away(folder, zip_path, aside)
    write_whole(zip_path, archive)
    # A folder that a full disk has cut short must not pass for a handout, or for someone's work.
    draft = folder.with_name(f".{folder.name}.part")
    shutil.rmtree(draft, ignore_errors=True)
    write_tree(draft, files)
    draft.rename(folder)
    return moved


def _clear_away(folder: Path, zip_path: Path, aside: Path) -> Path | None:
    """Delete an old handout folder, or move it aside and return where if it was worked in."""
    if not folder.exists():
        return None
    if _is_as_zipped(folder, zip_path):
        shutil.rmtree(folder)
        return None
    aside.mkdir(parents=True, exist_ok=True)
    number = len(list(aside.iterdir())) + 1
    return folder.rename(aside / f"{number}-{folder.name}")


def _is_as_zipped(folder: Path, zip_path: Path) -> bool:
    """Return whether the zip has every file of the folder, with the same contents."""
    paths = [path for path in folder.rglob("*") if path.is_file() and CACHES.isdisjoint(path.parts)]
    try:
        with zipfile.ZipFile(zip_path) as archive:
            top = _top_folder(archive)
            for path in paths:
                if archive.read(top + path.relative_to(folder).as_posix()) != path.read_bytes():
                    return False
    except (OSError, KeyError, zipfile.BadZipFile):
        return False
    return True


def _top_folder(archive: zipfile.ZipFile) -> str:
    """Return the folder that all entries lie in, with its slash. A handout of format 1 has none."""
    tops = {name.partition("/")[0] for name in archive.namelist()}
    return f"{tops.pop()}/" if len(tops) == 1 else ""
