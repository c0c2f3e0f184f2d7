"""The commands that show the ledger, and that record a person's decisions in it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .. import DEFAULT_ASSIGNMENT
from ..common.errors import KitError
from .options import Assignment, Grades, homework_and_grades, updating
from .output import print_list, say, summarise

Student = Annotated[str, Argument(help="An id, an email address or a full name.")]
Attempt = Annotated[int, Argument(help="Its number, as `gpikit history STUDENT` shows it.")]


def history(
    student: Annotated[str | None, Argument(help="Without one, the steps are listed.")] = None,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
) -> None:
    """Show a student's attempts and marks, or the steps that can be undone."""
    from ..ledger.grades_folder import opened
    from ..reports.history import of_student, steps
    from ..workflows.update import Update

    homework, out = homework_and_grades(assignment, out)
    with opened(out, homework) as ledger:
        if student:
            grades = Update(homework, out, ledger).grades
            say("\n".join(of_student(grades, grades.the(student))))
        else:
            say("\n".join(steps(ledger.log)))


def choose(
    student: Student,
    attempt: Attempt,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
) -> None:
    """Make one of a student's attempts the one that counts."""
    from ..workflows import decisions

    with updating(assignment, out) as update:
        decisions.choose(update, student, attempt)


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
        decisions.assign(update, attempt, students, new)


def date(
    student: Annotated[str, Argument(help="A student, or `all` for each whose lateness waits.")],
    when: Annotated[
        str, Argument(help='A time such as "2027-01-31 23:15", or `on-time`, or `as-stated`.')
    ],
    attempt: Annotated[
        int | None, Option(metavar="N", help="This attempt of theirs, not the one that counts.")
    ] = None,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
) -> None:
    """Say when work was handed in, where the system does not say so for sure."""
    from ..workflows import dating

    with updating(assignment, out) as update:
        dated, left = dating.date(update, student, when, attempt)
        print(f"Attempts dated: {dated}.")
        print_list("No time is stated for these, so give one, or `on-time`", left)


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
            decisions.drop_student(update, student or "")
        else:
            decisions.drop_attempt(update, attempt)


def undo(
    step: Annotated[
        int | None, Argument(help="From `gpikit history`. By default, the last that is in force.")
    ] = None,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
) -> None:
    """Take back a download, a roster, a sheet, a regrade or a decision."""
    from ..workflows import decisions

    homework, out = homework_and_grades(assignment, out)
    number, undone, summary = decisions.undo(homework, out, step)
    say(f"Step {number} is undone: {undone.command}")
    summarise(summary, out)


def merge(
    ledgers: Annotated[
        list[Path], Argument(metavar="LEDGER...", help="A ledger.sqlite, or a folder with one.")
    ],
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
) -> None:
    """Add the attempts, marks and decisions of other copies of this ledger."""
    from ..workflows import merge

    homework, out = homework_and_grades(assignment, out)
    count, summary = merge.merge(homework, out, ledgers)
    print(f"New steps: {count}. `gpikit history` lists them.")
    summarise(summary, out)
