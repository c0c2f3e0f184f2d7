"""Files that an instructor starts from: a new assignment, and copies of the kit's texts."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from ..common.errors import KitError
from ..common.files import write_tree
from ..course.assignments.file_names import question_files
from ..course.assignments.loading import NAME, assignment_names, built_in, built_in_names
from ..course.homework import Homework
from ..course.settings.schema import TERM
from .filling import filled_file

TEMPLATES = Path(__file__).parent / "starter_files"
STAMP = re.compile(r"<# Copied from the kit's lesson (\w+)\.")
POINTS_OR_ORDER = re.compile(r"(?m)^((points|order): |(POINTS|ORDER) = ).*\n")


def start_assignment(course_folder: Path, name: str) -> list[Path]:
    """Write the files of a small example assignment, and return their paths."""
    require_a_free_name(course_folder, name)
    files = {}
    for template in sorted(TEMPLATES.rglob("*.in")):
        file = template.relative_to(TEMPLATES).with_suffix("").as_posix()
        files[file] = filled_file(template, title=title_of(name))
    write_tree(course_folder / name, files)
    return [course_folder / name / file for file in files]


def require_a_free_name(course_folder: Path, name: str) -> None:
    """Raise KitError unless a new assignment can have this name."""
    if not NAME.fullmatch(name) or name == TERM:
        raise KitError(f'"{name}" cannot name an assignment. Try one such as homework-2.')
    if name in assignment_names(course_folder) or (course_folder / name).exists():
        raise KitError(f"There is an assignment or a folder {name} already.")


def title_of(name: str) -> str:
    """Return the title that an assignment of this name starts with."""
    return re.sub("[-_]+", " ", name).capitalize()


def _digest(lesson: Path) -> str:
    return hashlib.sha256(lesson.read_bytes()).hexdigest()[:8]


def copy_text(course_folder: Path, name: str, question: str | None) -> Path:
    """Copy the kit's lesson, or one of its questions, into the course folder. Return the copy."""
    if name not in built_in_names():
        raise KitError(f"Only these have texts to copy: {', '.join(built_in_names())}.")
    file, text = _question_to_copy(name, question) if question else _lesson_to_copy(name)
    copy = course_folder / name / file
    if copy.exists():
        raise KitError(f"{copy} is there already. To copy it again, move it away first.")
    write_tree(course_folder / name, {file: text.encode()})
    return copy


def _question_to_copy(name: str, question: str) -> tuple[str, str]:
    """Return the name and the text that a copy of one of the kit's questions gets."""
    _, private = built_in(name).folders
    paths = {path.stem: path for path in question_files(private)}
    if question not in paths:
        raise KitError(f"Choose a question from: {', '.join(paths)}.")
    original = paths[question]
    # Its points are set in course.toml, and it keeps its place.
    return f"questions/{original.name}", POINTS_OR_ORDER.sub("", original.read_text("utf-8"))


def _lesson_to_copy(name: str) -> tuple[str, str]:
    """Return the name and the text that a copy of the kit's lesson gets."""
    original = _kits_lesson(name)
    stamp = f"<# Copied from the kit's lesson {_digest(original)}. Keep this line. #>"
    return "lesson.md", f"{stamp}\n{original.read_text('utf-8')}"


def _kits_lesson(name: str) -> Path:
    public, _ = built_in(name).folders
    return public / "lesson.md"


def outdated_copies(homework: Homework) -> Iterator[str]:
    """Yield a note if the kit's lesson has changed since the course copied it."""
    own = homework.assignment.file("lesson.md")
    if own is None or homework.name not in built_in_names():
        return
    original = _kits_lesson(homework.name)
    stamp = STAMP.search(own.read_text("utf-8"))
    if stamp and stamp[1] != _digest(original):
        yield (
            f"The kit's lesson has changed since {own} was copied. Compare it with {original}, "
            f"and then put {_digest(original)} in its first line."
        )
