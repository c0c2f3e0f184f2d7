"""Files that an instructor starts from: a new assignment, and copies of the kit's texts."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from ..common.errors import KitError
from ..common.files import write_tree
from ..course.homework import Homework
from ..course.loading import NAME, assignment_names, built_in, built_in_names, question_files

TEMPLATES = Path(__file__).parent / "starter_files"
STAMP = re.compile(r"<# Copied from the kit's lesson (\w+)\.")


def start_assignment(course_folder: Path, name: str) -> list[Path]:
    if not NAME.fullmatch(name):
        raise KitError(f'"{name}" cannot name an assignment. Try one such as homework-2.')
    if name in assignment_names(course_folder) or (course_folder / name).exists():
        raise KitError(f"There is an assignment or a folder {name} already.")
    title = re.sub("[-_]+", " ", name).capitalize().encode()
    files = {
        path.relative_to(TEMPLATES).with_suffix("").as_posix(): path.read_bytes().replace(
            b"@TITLE@", title
        )
        for path in sorted(TEMPLATES.rglob("*.in"))
    }
    write_tree(course_folder / name, files)
    return [course_folder / name / file for file in files]


def _digest(lesson: Path) -> str:
    return hashlib.sha256(lesson.read_bytes()).hexdigest()[:8]


def copy_text(course_folder: Path, name: str, question: str | None) -> Path:
    """Copy the kit's lesson, or one of its questions, into the course folder."""
    if name not in built_in_names():
        raise KitError(f"Only these have texts to copy: {', '.join(built_in_names())}.")
    public, private = built_in(name).folders
    original = public / "lesson.md"
    if question:
        paths = {path.stem: path for path in question_files(private)}
        if question not in paths:
            raise KitError(f"Choose a question from: {', '.join(paths)}.")
        original = paths[question]
    file = f"questions/{original.name}" if question else "lesson.md"
    if (copy := course_folder / name / file).exists():
        raise KitError(f"{copy} is there already. To copy it again, move it away first.")
    text = original.read_text("utf-8")
    if question:
        # Its points are set in course.toml, and it keeps its place.
        text = re.sub(r"(?m)^((points|order): |(POINTS|ORDER) = ).*\n", "", text)
    else:
        text = f"<# Copied from the kit's lesson {_digest(original)}. Keep this line. #>\n{text}"
    write_tree(course_folder / name, {file: text.encode()})
    return copy


def outdated_copies(homework: Homework) -> Iterator[str]:
    if homework.name in built_in_names() and (own := homework.assignment.file("lesson.md")):
        original, stamp = (
            built_in(homework.name).folders[0] / "lesson.md",
            STAMP.search(own.read_text("utf-8")),
        )
        if stamp and stamp[1] != _digest(original):
            yield (
                f"The kit's lesson has changed since {own} was copied. Compare it with {original}, "
                f"and then put {_digest(original)} in its first line."
            )
