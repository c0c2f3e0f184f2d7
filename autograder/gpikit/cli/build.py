from pathlib import Path
from typing import TYPE_CHECKING

from .. import DEFAULT_ASSIGNMENT
from .options import Named

if TYPE_CHECKING:
    from ..course.homework import Homework


def build(assignment: Named = DEFAULT_ASSIGNMENT) -> None:
    """Write the handout and the staff's files into release/."""
    build_in(Path(), assignment)


def build_in(folder: Path, assignment: str) -> "Homework":
    from ..common.files import locked
    from ..course.settings import create_course, known_assignment, load_homework
    from ..release.build import build as write_release

    known_assignment(assignment)
    with locked(folder):
        created = create_course(folder)
    if created:
        print(
            f"Wrote {folder / 'course.toml'}, with a new secret. Keep it private, and back it up."
        )
    homework = load_homework(folder, assignment)
    if moved := write_release(homework):
        print(f"Someone had worked in the old handout folder. It is now {moved}.")
    release = folder / "release" / assignment
    print(
        f"Built {release}, worth {homework.points:g} points. "
        f"The model answer passes every check, the blank none."
    )
    print(f"Give students {release / 'handout.zip'}. Keep staff/ to yourself.")
    return homework
