"""From the facts and the settings to the grades. It reads no file, and adds nothing."""

from collections import defaultdict
from collections.abc import Sequence

from ..course.homework import Homework
from ..course.lateness import LateRule
from ..submissions.identity import Register, Student
from ..submissions.upload import Upload
from .attempts import Attempt, attempts_in
from .attention import add_flags
from .facts import Drop, Mark, Roster
from .flags import Flag
from .grades import Grades
from .keying import Keying
from .lateness import lateness
from .log import Log
from .marks import distinct
from .owners import Owners
from .results import attach_result, level_identical_work, note_variants
from .standing import Standing


def replay(log: Log, homework: Homework, keying: Keying, for_all: Sequence[Flag] = ()) -> Grades:
    """Return where each student stands. `for_all` are flags that concern the whole class."""
    rosters = _rosters(log)
    pinned = {row for roster in rosters if roster.pins_ids for row in roster.people}
    register = Register([roster.people for roster in rosters], pinned)
    attempts = attempts_in(log)
    in_force = [attempt for attempt in attempts.values() if attempt.in_force]
    owners = Owners(register, in_force, homework.name)
    for attempt in attempts.values():
        if not attempt.in_force:
            attempt.owners = [s for sender in attempt.senders for s in owners.of_person(sender)]
        attach_result(attempt, log, keying, homework)
        note_variants(attempt, log, keying, homework)
    level_identical_work(in_force, homework)
    standings = _standings(register.students, homework)
    grades = Grades(homework, log, keying, rosters, register, owners, attempts, standings)
    _deal_out_attempts(grades)
    for drop in log.facts(Drop):
        for standing in grades.concerned(drop.person) if drop.person else []:
            standing.dropped = True
    _deal_out_marks(grades)
    if homework.late:
        _apply_late_rule(grades, homework.late)
    add_flags(grades, [*for_all, *filter(None, [keying.conflict])])
    return grades


def _rosters(log: Log) -> list[Roster]:
    """Return each roster once, the oldest first. Passing an old one again does not make it new."""
    rosters: dict[str, Roster] = {}
    for roster in log.facts(Roster):
        rosters.setdefault(roster.id, roster)
    return list(rosters.values())


def _standings(students: Sequence[Student], homework: Homework) -> dict[Student, Standing]:
    """Return a standing for each, under an id that nobody else has. Rosters get the first pick."""
    taken: set[str] = set()
    standings = {}
    for student in students:
        id = _free_id(student, taken)
        taken.add(id.casefold())
        standings[student] = Standing(id, student, homework)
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
    if mark.attempt in grades.all_attempts:
        return grades.owners_of(mark.attempt)
    # It came in a sheet from a copy that has more attempts, so only its row says whose it is.
    named = grades.called(mark.student)
    return named if len(named) == 1 else []


def _apply_late_rule(grades: Grades, rule: LateRule) -> None:
    dues = {}
    for name, due in rule.extensions.items():
        if len(found := grades.called(name)) != 1:
            grades.unknown_extensions.append(name)
        for standing in found:
            dues[standing.attempt or standing] = due  # a group shares its extension
    steps: dict[str, int] = {}
    seen = defaultdict(list)
    for number, step in enumerate(grades.log.in_force):
        for fact in step.facts:
            if isinstance(fact, Upload):
                steps.setdefault(fact.id, number)
            for row in fact.people if isinstance(fact, Roster) else ():
                seen[row].append(number)
    for standing in grades.standings:
        attempt: Attempt | None = standing.attempt
        if attempt and attempt.is_work:
            rows = (row for row in standing.student.rows if row.handed_in)
            stated = sorted((step, row.handed_in) for row in rows for step in seen[row])
            due = dues.get(attempt, rule.due)
            standing.lateness = lateness(rule, due, attempt, standing.attempts, stated, steps)
            if standing.lateness.days and grades.unknown_extensions:
                name = grades.unknown_extensions[0]
                hold = f"is the extension for {name} theirs? No one student has that id"
                standing.lateness = standing.lateness._replace(hold=hold)
