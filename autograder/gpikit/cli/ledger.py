"""The commands that show the ledger, and that record a person's decisions in it."""

from typing import Annotated

from typer import Argument, Option

from .. import DEFAULT_ASSIGNMENT
from ..common.errors import KitError
from .options import Assignment, Grades, homework_and_grades, updating
from .output import summarise

Student = Annotated[str, Argument(help="An id, an email address or a full name.")]
Attempt = Annotated[int, Argument(help="Its number, as `gpikit history STUDENT` shows it.")]


def history(
    student: Annotated[str | None, Argument(help="Without one, the steps are listed.")] = None,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
) -> None:
    """Show a student's attempts and marks, or the steps that can be undone."""
    from ..ledger.grades_folder import opened
    from ..ledger.standing import Class
    from ..reports.history import of_student, steps

    homework, out = homework_and_grades(assignment, out)
    with opened(out, homework) as ledger:
        course = Class(homework, ledger)
        print("\n".join(of_student(course, course.the(student)) if student else steps(course)))


def choose(
    student: Student,
    attempt: Attempt,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
) -> None:
    """Make one of a student's attempts the one that counts."""
    from ..workflows import decisions

    with updating(assignment, out) as update:
        decisions.choose(update.course(), student, attempt)


def assign(
    attempt: Attempt,
    students: Annotated[list[str], Argument(help="Its owner, or all members of a group.")],
    new: Annotated[bool, Option("--new", help="They are not known yet.")] = False,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
) -> None:
    """Say whose an attempt is. Its marks go with it."""
    from ..workflows import decisions

    with updating(assignment, out) as update:
        decisions.assign(update.course(), attempt, students, new)


def drop(
    student: Annotated[str | None, Argument(help="An id, an email address or a full name.")] = None,
    attempt: Annotated[
        int | None, Option(metavar="N", help="Drop only this attempt or file.")
    ] = None,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
) -> None:
    """Leave a student, or one attempt, out of all results. The ledger keeps them."""
    from ..workflows import decisions

    if (student is None) == (attempt is None):
        raise KitError("Give either a student or --attempt N.")
    with updating(assignment, out) as update:
        if attempt is None:
            decisions.drop_student(update.course(), student or "")
        else:
            decisions.drop_attempt(update.course(), attempt)


def undo(
    step: Annotated[
        int | None, Argument(help="From `gpikit history`. By default, the last that is in force.")
    ] = None,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
) -> None:
    """Take back a download, a roster, a sheet or a decision."""
    from ..workflows import decisions

    homework, out = homework_and_grades(assignment, out)
    undone, summary = decisions.undo(homework, out, step)
    print(f"Step {undone.id} is undone: {undone.command}")
    summarise(summary, out)
