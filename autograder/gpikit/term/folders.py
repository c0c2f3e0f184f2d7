"""Which folder holds each homework's grades.

term/folders.json lists those that were named with --out. It is a stored format.
"""

import json
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ..common.errors import KitError
from ..common.files import write_whole
from ..course.assignments.loading import assignment_names
from ..course.builds.handouts import damaged, read_stored
from ..course.settings.schema import TERM
from ..ledger.folder import assignment_in

FORMAT = 1
FILE = f"{TERM}/folders.json"
USUAL = "grades"
_FOLDERS = TypeAdapter(list[str])


def usual_folder(course_folder: Path, name: str) -> Path:
    """Return where a homework's grades go by default: grades/, unless another has that."""
    first = course_folder / USUAL
    own = course_folder / f"{USUAL}-{name}"
    is_taken = assignment_in(first) not in (None, name)
    return own if own.exists() or is_taken else first


def is_the_terms_folder_taken(course_folder: Path) -> bool:
    """Return whether term/ is an instructor's own: a folder of grades, or an assignment."""
    return bool(assignment_in(course_folder / TERM)) or TERM in assignment_names(course_folder)


def require_the_terms_folder(course_folder: Path) -> None:
    """Raise KitError unless the files on all homeworks may be written."""
    if is_the_terms_folder_taken(course_folder):
        raise KitError(
            f"{TERM}/ holds grades or an assignment, so nothing on the whole term is written "
            "there. If it holds grades, give it another name."
        )


def graded_in(course_folder: Path) -> dict[str, list[str]]:
    """Return each graded homework's folders, as a command in the course folder would name them.

    A homework that has its usual folder has only that. See `Term.apart`.
    """
    found: dict[str, list[str]] = {}
    known = assignment_names(course_folder)
    for path in [course_folder / USUAL, *sorted(course_folder.glob(f"{USUAL}-*"))]:
        is_a_usual_folder = path.name == USUAL or path.name.removeprefix(f"{USUAL}-") in known
        name = assignment_in(path) if is_a_usual_folder else _assignment_if_readable(path)
        if name and path.name in (USUAL, f"{USUAL}-{name}"):
            found[name] = [path.name]
    in_usual_folders = set(found)
    for named, name in named_with_out(course_folder).items():
        if name and name not in in_usual_folders:
            found.setdefault(name, []).append(named)
    return found


def named_with_out(course_folder: Path) -> dict[str, str | None]:
    """Return each folder that was named with --out, with the homework that it now holds."""
    names = _named_folders(course_folder)
    return {named: _assignment_if_readable(course_folder / named) for named in names}


def _assignment_if_readable(folder: Path) -> str | None:
    """Return a folder's homework. A damaged backup or trial must not stop every command."""
    try:
        return assignment_in(folder)
    except KitError:
        return None


def remember(course_folder: Path, name: str, out: Path) -> None:
    """Note a folder that was named with --out, if it holds grades and is not the usual one."""
    place = out.resolve()
    named = _named_folders(course_folder)
    known = [usual_folder(course_folder, name), *(course_folder / each for each in named)]
    if TERM in assignment_names(course_folder):
        return  # any file in its folder would count as an edit
    if assignment_in(out) != name or place in [path.resolve() for path in known]:
        return
    # A relative path still leads there once the course is moved or copied.
    home = course_folder.resolve()
    named.append(str(place.relative_to(home) if place.is_relative_to(home) else out))
    stored = {"format": FORMAT, "folders": named}
    write_whole(course_folder / FILE, json.dumps(stored, indent=1).encode())


def _named_folders(course_folder: Path) -> list[str]:
    path = course_folder / FILE
    if not path.exists():
        return []
    try:
        return _FOLDERS.validate_python(read_stored(path, FORMAT).get("folders"))
    except ValidationError:
        raise damaged(path) from None
