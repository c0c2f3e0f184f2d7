from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .. import DEFAULT_ASSIGNMENT
from ..common.errors import KitError
from .options import Assignment, Grades, grades_folder


def gradebook(
    export: Annotated[
        Path, Argument(help="Your Canvas gradebook export or Moodle grading worksheet.")
    ],
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
    column: Annotated[str | None, Option(metavar="TITLE", help="The column to fill.")] = None,
    scale: Annotated[
        bool, Option("--scale", help="Scale the marks to the column's points.")
    ] = False,
) -> None:
    """Write a copy of your gradebook with the marks filled in, ready to import."""
    from ..common.files import write_whole
    from ..course.settings import load_homework
    from ..reports.gradebook import fill_gradebook
    from ..workflows.grade_class import merge_marks

    homework, out = load_homework(Path(), assignment), out or grades_folder(assignment)
    target = out / "gradebook.csv"
    if export.resolve() == target.resolve():
        raise KitError(f"{target} is where the filled copy goes. Move your export elsewhere.")
    filled = fill_gradebook(export, homework, merge_marks(homework, out)[1], column, scale)
    write_whole(target, filled.data)
    print(f'Marks filled in under "{filled.column}": {filled.count}. Import {target}.')
    for reason, students in filled.untouched.items():
        print(f"Left as they were, {reason}: {'; '.join(students)}")
