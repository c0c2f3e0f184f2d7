"""The commands that show the ledger, and that record a person's decisions in it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..common.errors import KitError
from .acting import (
    WhichError,
    acting_on,
    graded_place,
    graded_places,
    name_given,
    tell_of_others,
    this_term,
)
from .options import Assignment, Grades
from .output import say
from .settle import conclude

if TYPE_CHECKING:
    from ..workflows.summary import Place

Student = Annotated[str, Argument(help="An id, an email address or a full name.")]
Attempt = Annotated[int, Argument(help="Its number, as `gpikit history STUDENT` shows it.")]


def history(
    student: Annotated[str | None, Argument(help="Without one, the steps are listed.")] = None,
    assignment: Assignment = None,
    out: Grades = None,
) -> None:
    """Show a student's attempts and marks, or the steps that can be undone."""
    from ..reports.staff.history import of_student, steps
    from ..workflows.update import held

    places = list(graded_places(assignment, out))
    is_known = False
    for place in places:
        with acting_on(place), held(place) as update:
            if not student:
                say("\n".join(steps(update.ledger.log)))
                continue
            grades = update.replay()
            # Only the last homework may complain that none of them has such a student.
            if grades.called(student) or (place is places[-1] and not is_known):
                say("\n".join(of_student(grades, grades.the(student), place.commands)))
                is_known = True
            else:
                print("It has no such student.")


def choose(
    student: Student,
    attempt: Attempt,
    assignment: Assignment = None,
    out: Grades = None,
) -> None:
    """Make one of a student's attempts the one that counts."""
    from ..workflows import decisions
    from ..workflows.writing import run

    with acting_on(graded_place(assignment, out)) as place:
        conclude(run(place, lambda update: decisions.choose(update, student, attempt)))


def assign(
    attempt: Attempt,
    students: Annotated[list[str], Argument(help="Its owner, or all members of a group.")],
    new: Annotated[bool, Option("--new", help="They are not known yet.")] = False,
    assignment: Assignment = None,
    out: Grades = None,
) -> None:
    """Say whose an attempt is. Its marks go with it."""
    from ..workflows import decisions
    from ..workflows.writing import run

    with acting_on(graded_place(assignment, out)) as place:
        conclude(run(place, lambda update: decisions.assign(update, attempt, students, new)))


def date(
    student: Annotated[str, Argument(help="A student, or `all` for each whose lateness waits.")],
    when: Annotated[
        str, Argument(help='A time such as "2027-01-31 23:15", "2 days", `on-time` or `as-stated`.')
    ],
    attempt: Annotated[
        int | None, Option(metavar="N", help="This attempt of theirs, not the one that counts.")
    ] = None,
    assignment: Assignment = None,
    out: Grades = None,
) -> None:
    """Say when work was handed in, where the system does not say so for sure."""
    from ..workflows import dating
    from ..workflows.writing import run

    with acting_on(graded_place(assignment, out)) as place:
        conclude(run(place, lambda update: dating.date(update, student, when, attempt)))


def drop(
    student: Annotated[str | None, Argument(help="An id, an email address or a full name.")] = None,
    attempt: Annotated[
        int | None, Option(metavar="N", help="Drop only this attempt or file.")
    ] = None,
    course: Annotated[bool, Option("--course", help="From every homework.")] = False,
    assignment: Assignment = None,
    out: Grades = None,
) -> None:
    """Leave a student, or one attempt, out of all results. The ledger keeps them."""
    from ..workflows import decisions
    from ..workflows.writing import run

    if (student is None) == (attempt is None):
        raise KitError("Give either a student or --attempt N.")
    if course and not student:
        raise KitError("--course goes with a student.")
    if course and student:
        place, id = _where_known(student, assignment, out)
        graded = this_term().graded.get(place.homework.name)
        if not graded or graded.out.resolve() != place.out.resolve():
            raise KitError(f"The other homeworks do not go by {place.out}, or it has no grades.")
        with acting_on(place):
            conclude(run(place, lambda update: decisions.drop_from_the_course(update, id)))
        return
    with acting_on(graded_place(assignment, out)) as place:
        if attempt is None:
            conclude(run(place, lambda update: decisions.drop_student(update, student or "")))
        else:
            conclude(run(place, lambda update: decisions.drop_attempt(update, attempt)))


def _where_known(student: str, assignment: str | None, out: Path | None) -> tuple["Place", str]:
    """Return a homework that has this student, and the id that they have there."""
    from ..term.students import Enrolment
    from ..workflows.term import Catching, place_of_graded

    catching = Catching(Path())
    if assignment or out or len(catching.term.graded) < 2:
        return graded_place(assignment, out), student
    tell_of_others(catching.everything())
    term = catching.term
    overviews = {name: term.said(name).overview for name in term.by_due_date(list(term.graded))}
    known = {name: overview for name, overview in overviews.items() if overview}
    enrolled = Enrolment(term, known).the(student)
    if enrolled:
        name, line = next(iter(enrolled.lines.items()))
        return place_of_graded(term, term.graded[name]), line.id
    # They may have been dropped already, and then no overview has them.
    leaving = [name for name in term.graded if term.said(name).leavers]
    return place_of_graded(term, term.graded[[*leaving, *term.graded][0]]), student


def undo(
    step: Annotated[
        int | None, Argument(help="From `gpikit history`. By default, the last that is in force.")
    ] = None,
    assignment: Assignment = None,
    out: Grades = None,
) -> None:
    """Take back a download, a roster, a sheet, a regrade or a decision."""
    from ..workflows import decisions

    with acting_on(graded_place(assignment, out)) as place:
        number, undone, summary = decisions.undo(place, step)
        say(f"Step {number} is undone: {undone.command}")
        conclude(summary)


def merge(
    ledgers: Annotated[
        list[Path],
        Argument(metavar="LEDGER...", help="A course folder, a grades folder or a ledger."),
    ],
    assignment: Assignment = None,
    out: Grades = None,
) -> None:
    """Add the attempts, marks and decisions of other copies of the course."""
    from ..workflows import merge
    from ..workflows.term import place_in, place_of_graded

    by_homework = merge.ledgers_in(ledgers, only=name_given(assignment, out))
    if out and len(by_homework) > 1:
        raise WhichError(list(by_homework), ["--assignment"])
    term = this_term()
    places = []  # all are loaded first, so that one which cannot be stops the whole merge
    for name in term.by_due_date(list(by_homework)):
        is_where_it_is = not out and name in term.graded
        places.append(
            place_of_graded(term, term.graded[name])
            if is_where_it_is
            else place_in(term, name, out)
        )
    for place in places:
        # The homework before it may have taken grades/.
        if not out and place.homework.name not in term.graded:
            place = place_in(this_term(), place.homework.name)
        with acting_on(place):
            count, summary = merge.merge(place, by_homework[place.homework.name])
            print(f"New steps: {count}. `{place.commands.line('history')}` lists them.")
            conclude(summary)
