"""The commands that show the ledger, and that record a person's decisions in it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .. import DEFAULT_ASSIGNMENT
from ..common.errors import KitError
from .options import Assignment, Grades, place_of
from .output import say
from .settle import conclude

Student = Annotated[str, Argument(help="An id, an email address or a full name.")]
Attempt = Annotated[int, Argument(help="Its number, as `gpikit history STUDENT` shows it.")]


def history(
    student: Annotated[str | None, Argument(help="Without one, the steps are listed.")] = None,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
) -> None:
    """Show a student's attempts and marks, or the steps that can be undone."""
    from ..reports.history import of_student, steps
    from ..workflows.update import held

    place = place_of(assignment, out)
    with held(place) as update:
        if student:
            grades = update.replay()
            say("\n".join(of_student(grades, grades.the(student), place.commands)))
        else:
            say("\n".join(steps(update.ledger.log)))


def choose(
    student: Student,
    attempt: Attempt,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
) -> None:
    """Make one of a student's attempts the one that counts."""
    from ..workflows import decisions
    from ..workflows.writing import run

    place = place_of(assignment, out)
    conclude(run(place, lambda update: decisions.choose(update, student, attempt)))


def assign(
    attempt: Attempt,
    students: Annotated[list[str], Argument(help="Its owner, or all members of a group.")],
    new: Annotated[bool, Option("--new", help="They are not known yet.")] = False,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
) -> None:
    """Say whose an attempt is. Its marks go with it."""
    from ..workflows import decisions
    from ..workflows.writing import run

    place = place_of(assignment, out)
    conclude(run(place, lambda update: decisions.assign(update, attempt, students, new)))


def date(
    student: Annotated[str, Argument(help="A student, or `all` for each whose lateness waits.")],
    when: Annotated[
        str, Argument(help='A time such as "2027-01-31 23:15", "2 days", `on-time` or `as-stated`.')
    ],
    attempt: Annotated[
        int | None, Option(metavar="N", help="This attempt of theirs, not the one that counts.")
    ] = None,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
) -> None:
    """Say when work was handed in, where the system does not say so for sure."""
    from ..workflows import dating
    from ..workflows.writing import run

    place = place_of(assignment, out)
    conclude(run(place, lambda update: dating.date(update, student, when, attempt)))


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
    from ..workflows.writing import run

    if (student is None) == (attempt is None):
        raise KitError("Give either a student or --attempt N.")
    place = place_of(assignment, out)
    if attempt is None:
        conclude(run(place, lambda update: decisions.drop_student(update, student or "")))
    else:
        conclude(run(place, lambda update: decisions.drop_attempt(update, attempt)))


def undo(
    step: Annotated[
        int | None, Argument(help="From `gpikit history`. By default, the last that is in force.")
    ] = None,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
) -> None:
    """Take back a download, a roster, a sheet, a regrade or a decision."""
    from ..workflows import decisions

    number, undone, summary = decisions.undo(place_of(assignment, out), step)
    say(f"Step {number} is undone: {undone.command}")
    conclude(summary)


def merge(
    ledgers: Annotated[
        list[Path], Argument(metavar="LEDGER...", help="A ledger.sqlite, or a folder with one.")
    ],
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
) -> None:
    """Add the attempts, marks and decisions of other copies of this ledger."""
    from ..workflows import merge

    count, summary = merge.merge(place_of(assignment, out), ledgers)
    print(f"New steps: {count}. `gpikit history` lists them.")
    conclude(summary)
