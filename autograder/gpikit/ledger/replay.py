"""From the facts and the settings to the grades. It reads no file, and adds nothing."""

from collections.abc import Mapping, Sequence

from ..course.homework import Homework
from ..lms.people import Person
from ..submissions.identity import Register, Student
from .attempts import attempts_in
from .attention import add_flags
from .circumstances import date_attempts
from .containers import weigh_containers
from .facts import ADJUSTMENT, Drop, Mark, QuizMark, Roster
from .flags import Flag
from .grades import Grades
from .keying import Keying
from .log import Log
from .marks import distinct
from .ordering import set_window
from .owners import Owners
from .quiz import unreplaced
from .results import attach_result, level_identical_work, note_variants
from .schemes import Scheme, schemes_of
from .standing import Standing


def replay(log: Log, homework: Homework, keying: Keying, for_all: Sequence[Flag] = ()) -> Grades:
    """Return where each student stands. `for_all` are flags that concern the whole class."""
    rosters = _rosters(log)
    register = _register(rosters)
    attempts = attempts_in(log)
    in_force = [attempt for attempt in attempts.values() if attempt.in_force]
    owners = Owners(register, in_force, homework.name)
    weigh_containers(in_force, register)
    for attempt in attempts.values():
        set_window(attempt, homework.late)
        if not attempt.in_force:
            for sender in attempt.senders:
                attempt.owners += owners.of_person(sender)
        attach_result(attempt, log, keying, homework)
        note_variants(attempt, log, keying, homework)
    level_identical_work(in_force, homework)
    schemes = schemes_of(homework, log.facts(Mark))
    grades = Grades(
        homework=homework,
        log=log,
        keying=keying,
        rosters=rosters,
        register=register,
        owners=owners,
        all_attempts=attempts,
        by_student=_standings(register.students, homework, schemes),
        schemes=schemes,
    )
    _deal_out_attempts(grades)
    _drop_students(grades)
    _deal_out_marks(grades)
    _deal_out_quiz_marks(grades)
    date_attempts(grades)
    class_flags = list(for_all)
    if keying.conflict:
        class_flags.append(keying.conflict)
    add_flags(grades, class_flags)
    return grades


def _rosters(log: Log) -> list[Roster]:
    """Return each roster once, the oldest first. Passing an old one again does not make it new."""
    rosters: dict[str, Roster] = {}
    for roster in log.facts(Roster):
        rosters.setdefault(roster.id, roster)
    return list(rosters.values())


def _register(rosters: Sequence[Roster]) -> Register:
    """Return a register of all whom the rosters list."""
    pinned: set[Person] = set()
    for roster in rosters:
        if roster.pins_ids:
            pinned.update(roster.people)
    return Register([roster.people for roster in rosters], pinned)


def _standings(
    students: Sequence[Student], homework: Homework, schemes: Mapping[str, Scheme]
) -> dict[Student, Standing]:
    """Return a standing for each, under an id that nobody else has. Rosters get the first pick."""
    taken: set[str] = set()
    standings = {}
    for student in students:
        id = _free_id(student, taken)
        taken.add(id.casefold())
        standings[student] = Standing(id, student, homework, schemes)
    return standings


def _free_id(student: Student, taken: set[str]) -> str:
    """Return the student's id, with their folder or a number added if it is taken."""
    person = student.person
    base = person.id or "unknown"
    if base.casefold() in taken and person.ids:
        folder = person.place.rpartition("/")[2].strip(".")
        base = f"{folder or person.ids[0].kind}-{base}"
    id = base
    number = 1
    while id.casefold() in taken:
        number += 1
        id = f"{base}-{number}"
    return id


def _deal_out_attempts(grades: Grades) -> None:
    for attempt in grades.all_attempts.values():
        for owner in attempt.owners:
            standing = grades.by_student[owner]
            if attempt.in_force:
                standing.attempts.append(attempt)
            else:
                standing.withdrawn.append(attempt)
        for suspect in attempt.suspects:
            grades.by_student[suspect].doubtful.append(attempt)


def _drop_students(grades: Grades) -> None:
    for drop in grades.log.facts(Drop):
        if drop.person:
            for standing in grades.concerned(drop.person):
                standing.dropped = True


def _deal_out_marks(grades: Grades) -> None:
    in_force = distinct(grades.log.facts(Mark))
    for mark in in_force:
        standings = _whose(mark, grades)
        for standing in standings:
            standing.given[mark.question].append(mark)
        if not standings:
            grades.unowned_marks.append(mark)
    ids = {mark.id for mark in in_force}
    undone = [mark for mark in grades.log.ever(Mark) if mark.id not in ids]
    for mark in distinct(undone):
        for standing in _whose(mark, grades):
            standing.undone[mark.question].append(mark)


def _whose(mark: Mark, grades: Grades) -> list[Standing]:
    """Return the students whom a mark is for. That may be nobody in this ledger."""
    if mark.person:
        return grades.concerned(mark.person)
    attempt = grades.attempts.get(mark.attempt)
    if mark.question == ADJUSTMENT and attempt and attempt.is_assigned:
        # It stays with the student whom it was given to, if they still have work of their own.
        named = grades.now_called(mark.student)
        if len(named) == 1 and named[0].attempts and mark.student != grades.homework.name:
            return named
    if mark.attempt in grades.all_attempts:
        return grades.owners_of(mark.attempt)
    # It came in a sheet from a copy that has more attempts, so only its row says whose it is.
    named = grades.called(mark.student)
    return named if len(named) == 1 else []


def _deal_out_quiz_marks(grades: Grades) -> None:
    by_id = {mark.id: mark for mark in grades.log.facts(QuizMark)}  # several steps may hold one
    in_force = {mark.id for mark in unreplaced(list(by_id.values()))}
    for mark in by_id.values():
        standings = grades.concerned(mark.person)
        if len(standings) == 1:
            standings[0].quiz_marks.append(mark)
            if mark.id in in_force:
                standings[0].quiz_heads.append(mark)
        elif mark.id in in_force and mark.word != "erase":
            grades.unowned_quiz_marks.append(mark)
