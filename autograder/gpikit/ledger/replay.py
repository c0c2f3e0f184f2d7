"""From the facts and the settings to the grades. It reads no file, and adds nothing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from ..course.homework import Homework
from ..course.lateness import LateRule
from ..grading.verdict import Status
from ..submissions.identity import Register, Student
from .attempts import attempts_in
from .attention import add_flags
from .containers import weigh_containers
from .extensions import granted_in
from .facts import ADJUSTMENT, Drop, Mark, QuizMark, Roster
from .flags import Flag, FlagKind, flag
from .grades import Grades
from .keying import Keying
from .lateness import Circumstances, lateness
from .log import Log
from .marks import distinct
from .ordering import set_window
from .owners import Owners
from .results import attach_result, level_identical_work, note_variants
from .schemes import Scheme, schemes_of
from .standing import Standing
from .worksheets import last_rows, rows_by_student


def replay(log: Log, homework: Homework, keying: Keying, for_all: Sequence[Flag] = ()) -> Grades:
    """Return where each student stands. `for_all` are flags that concern the whole class."""
    rosters = _rosters(log)
    pinned = {row for roster in rosters if roster.pins_ids for row in roster.people}
    register = Register([roster.people for roster in rosters], pinned)
    attempts = attempts_in(log)
    in_force = [attempt for attempt in attempts.values() if attempt.in_force]
    owners = Owners(register, in_force, homework.name)
    weigh_containers(in_force, register)
    for attempt in attempts.values():
        set_window(attempt, homework.late)
        if not attempt.in_force:
            attempt.owners = [s for sender in attempt.senders for s in owners.of_person(sender)]
        attach_result(attempt, log, keying, homework)
        note_variants(attempt, log, keying, homework)
    level_identical_work(in_force, homework)
    schemes = schemes_of(homework, log.facts(Mark))
    standings = _standings(register.students, homework, schemes)
    grades = Grades(homework, log, keying, rosters, register, owners, attempts, standings, schemes)
    _deal_out_attempts(grades)
    for drop in log.facts(Drop):
        for standing in grades.concerned(drop.person) if drop.person else []:
            standing.dropped = True
    _deal_out_marks(grades)
    _deal_out_quiz_marks(grades)
    _date_attempts(grades)
    add_flags(grades, [*for_all, *filter(None, [keying.conflict])])
    return grades


def _rosters(log: Log) -> list[Roster]:
    """Return each roster once, the oldest first. Passing an old one again does not make it new."""
    rosters: dict[str, Roster] = {}
    for roster in log.facts(Roster):
        rosters.setdefault(roster.id, roster)
    return list(rosters.values())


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
    person = student.person
    base = person.id or "unknown"
    if base.casefold() in taken and person.ids:
        folder = person.place.rpartition("/")[2].strip(".")
        base = f"{folder or person.ids[0].kind}-{base}"
    id, number = base, 1
    while id.casefold() in taken:
        number += 1
        id = f"{base}-{number}"
    return id


def _deal_out_attempts(grades: Grades) -> None:
    for attempt in grades.all_attempts.values():
        for owner in attempt.owners:
            standing = grades.by_student[owner]
            (standing.attempts if attempt.in_force else standing.withdrawn).append(attempt)
        for suspect in attempt.suspects:
            grades.by_student[suspect].doubtful.append(attempt)


def _deal_out_marks(grades: Grades) -> None:
    in_force = distinct(grades.log.facts(Mark))
    for mark in in_force:
        standings = _whose(mark, grades)
        for standing in standings:
            standing.given[mark.question].append(mark)
        if not standings:
            grades.unowned_marks.append(mark)
    ids = {mark.id for mark in in_force}
    for mark in distinct(mark for mark in grades.log.ever(Mark) if mark.id not in ids):
        for standing in _whose(mark, grades):
            standing.undone[mark.question].append(mark)


def _whose(mark: Mark, grades: Grades) -> list[Standing]:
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
    for mark in {mark.id: mark for mark in grades.log.facts(QuizMark)}.values():
        standings = grades.concerned(mark.person) if mark.person else grades.owners_of(mark.attempt)
        # A quiz is one person's, so it does not follow an attempt that has become a group's.
        if len(standings) == 1:
            standings[0].quiz_marks.append(mark)


def _date_attempts(grades: Grades) -> None:
    rule = grades.homework.late
    every_attempt = list(grades.all_attempts.values())
    rows = rows_by_student(grades.rosters, grades.register, every_attempt, grades.log)
    granted = granted_in(grades.rosters, grades.register, rule) if rule else {}
    last = last_rows(grades.rosters, grades.register)
    extensions = _extensions(grades, rule) if rule else {}
    for standing in grades.standings:
        attempt = standing.attempt
        if not attempt or attempt.verdict.status is Status.NOT_ATTEMPTED:
            continue
        # Unreadable work that has been marked by hand is no less late for that.
        if not attempt.verdict.scored and standing.unmarked:
            continue
        dues = [due for owner in attempt.owners for due in extensions.get(owner, [])]
        own_rows = [row for owner in attempt.owners for row in rows.get(owner, [])]
        extension = rule.longest([*dues, rule.due]) if rule and dues else None
        was_shown = any(attempt in row.attempts for row in own_rows)
        is_shown = any(last[owner].handed_in for owner in attempt.owners if owner in last)
        case = Circumstances(
            attempt=attempt,
            others=standing.attempts,
            rows=own_rows,
            extension=extension,
            granted=[due for owner in attempt.owners for due in granted.get(owner, [])],
            was_removed=was_shown and not is_shown,
        )
        standing.lateness = lateness(case, rule)
        if standing.lateness.days and grades.unknown_extensions and not standing.lateness.waits:
            waits = flag(FlagKind.UNKNOWN_EXTENSION, name=grades.unknown_extensions[0])
            standing.lateness = replace(standing.lateness, waits=waits)


def _extensions(grades: Grades, rule: LateRule) -> dict[Student, list[datetime]]:
    extensions = defaultdict(list)
    for name, due in rule.extensions.items():
        found = grades.called(name)
        # A group's name fits all of its members, who share their work.
        if len({standing.attempt or standing for standing in found}) != 1:
            grades.unknown_extensions.append(name)
        for standing in found:
            extensions[standing.student].append(due)
    return extensions
