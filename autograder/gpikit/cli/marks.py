from pathlib import Path

from .. import DEFAULT_ASSIGNMENT
from .options import Assignment, Grades, grades_folder
from .output import summarise


def marks(assignment: Assignment = DEFAULT_ASSIGNMENT, out: Grades = None) -> None:
    """Merge the marks that you entered in grades/marks.csv, without grading again."""
    from ..course.settings import load_homework
    from ..workflows.grade_class import merge_marks

    out = out or grades_folder(assignment)
    summarise(merge_marks(load_homework(Path(), assignment), out)[0], out)
